//! Either end of a queue behind one type, with the checks that every single call must pass.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use stress_impls::adapter::{PopError, Popped, Pushed, Queue, Refusal, Refused, Rule};
use stress_impls::stop::StopToken;

use super::call::{How, Side};
use super::probe::{IDS, Id, Probe};
use super::watch::{Seat, WATCH};
use crate::Subject;
use crate::subject::{Call, Claims, Receiver, Sender};

/// What came of a push or pop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Moved(Id),
    /// Full, or empty.
    NotNow,
    TimedOut,
    Closed,
    Stopped,
}

/// The number of a popped item that nobody made.
pub(super) const GARBAGE: Id = IDS - 1;

/// Whether a workload runs on the bare channel or on the whole [`Queue`] that a service gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Layer {
    Bare,
    Whole,
}

pub(super) type WholeQueue = Arc<dyn Queue<Probe>>;

/// A fresh queue.
pub(super) struct Channel {
    /// The producer's hand, then the consumer's.
    pub(super) hands: [Hand; 2],
    pub(super) whole: Option<WholeQueue>,
}

impl Layer {
    pub(super) fn claims(self, subject: &Subject) -> Claims {
        match self {
            Self::Bare => subject.claims.clone(),
            Self::Whole => subject.claims.of_whole_queue(),
        }
    }

    pub(super) fn open(self, subject: &Subject, capacity: usize) -> Channel {
        let whole =
            (self == Self::Whole).then(|| WholeQueue::from(subject.probes.whole_queue(capacity)));
        let (sender, receiver) = match &whole {
            Some(queue) => (Box::new(queue.clone()) as _, Box::new(queue.clone()) as _),
            None => subject.probes.channel(capacity),
        };
        WATCH.inside.store(0, std::sync::atomic::Ordering::Relaxed);
        let hands =
            [End::Sender(sender), End::Receiver(receiver)].map(|end| Hand { end, index: 0 });
        Channel { hands, whole }
    }

    /// How much of its capacity a queue really takes. Workloads go by this, so that a queue which is
    /// too small is not blamed for a hang as well.
    pub(super) fn room(self, subject: &Subject, capacity: usize) -> usize {
        let Channel { hands: [mut producer, _consumer], .. } = self.open(subject, capacity);
        let End::Sender(sender) = &mut producer.end else { unreachable!("the producer is first") };
        (0..capacity).take_while(|_| sender.push(Probe::default(), Call::Now).is_ok()).count()
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Bare { "channel" } else { "whole queue" })
    }
}

enum End {
    Sender(Box<dyn Sender<Probe>>),
    Receiver(Box<dyn Receiver<Probe>>),
}

/// One thread's handle.
pub(super) struct Hand {
    end: End,
    index: usize,
}

impl Hand {
    pub(super) fn side(&self) -> Side {
        if matches!(self.end, End::Sender(_)) { Side::Producer } else { Side::Consumer }
    }

    pub(super) fn seat(&self) -> &'static Seat {
        WATCH.seat(self.side(), self.index)
    }

    /// A handle for thread `index` of this side, if the queue allows one.
    pub(super) fn another(&self, index: usize) -> Option<Self> {
        let end = match &self.end {
            End::Sender(sender) => End::Sender(sender.another()?),
            End::Receiver(receiver) => End::Receiver(receiver.another()?),
        };
        Some(Self { end, index })
    }

    /// Pushes item `id`, or pops.
    pub(super) fn call(&mut self, how: How, id: Id, stop: &StopToken) -> Answer {
        let (seat, name, call) = (self.seat(), how.name(self.side()), how.call(stop));
        let timed =
            if let Call::Timeout(timeout) = call { Some((Instant::now(), timeout)) } else { None };
        let answer = seat.during(name, matches!(how, How::Timed(_)), || match &mut self.end {
            End::Sender(sender) => pushed(sender.push(Probe::new(id), call), id, how),
            End::Receiver(receiver) => popped(receiver.pop(call)),
        });
        match (answer, timed) {
            (Answer::Moved(_), _) => seat.beat(),
            (Answer::Closed, _) => {}
            (Answer::NotNow, _) if how == How::Try => {}
            (Answer::TimedOut | Answer::NotNow, Some((began, timeout))) => {
                let took = began.elapsed();
                if took < timeout {
                    let call = how.written(self.side());
                    WATCH.violate(Rule::Deadline, format_args!("{call} gave up after {took:.1?}"));
                }
            }
            (Answer::Stopped, _) if how == How::Stoppable && stop.stop_requested() => {}
            (Answer::Stopped, _) => {
                WATCH.violate(Rule::Stop, format_args!("{name} said stopped, with no request"));
            }
            (Answer::TimedOut | Answer::NotNow, None) => WATCH.violate(
                self.side().pick(Rule::HandBack, Rule::TrueEmpty),
                format_args!("{name} said {}, which it never may", self.said(answer)),
            ),
        }
        answer
    }

    /// `answer` in the words of this side.
    pub(super) fn said(&self, answer: Answer) -> String {
        match answer {
            Answer::Moved(id) => format!("ok (item {id})"),
            Answer::NotNow => self.side().pick("full", "empty").into(),
            Answer::TimedOut => "timed out".into(),
            Answer::Closed => "closed".into(),
            Answer::Stopped => "stopped".into(),
        }
    }

    /// Closes the queue, and says whether this side can.
    pub(super) fn close(&mut self) -> bool {
        self.seat().during(&"close", false, || match &mut self.end {
            End::Sender(sender) => sender.close(),
            End::Receiver(receiver) => receiver.close(),
        })
    }

    pub(super) fn let_go(self) {
        self.seat().during(&"the drop of its handle", false, || drop(self));
    }

    pub(super) fn len(&self) -> Option<usize> {
        match &self.end {
            End::Sender(sender) => sender.len(),
            End::Receiver(receiver) => receiver.len(),
        }
    }

    /// Holds `len` and `is_empty` against the truth, while no other thread uses the queue.
    pub(super) fn expect_len(&self, queued: usize) {
        let side = self.side();
        if let Some(len) = self.len().filter(|len| *len != queued) {
            let message = format_args!("the {side}'s len said {len} with {queued} queued");
            WATCH.violate(Rule::Length, message);
        }
        if let End::Receiver(receiver) = &self.end
            && let Some(empty) = receiver.is_empty().filter(|empty| *empty != (queued == 0))
        {
            WATCH.violate(Rule::Length, format_args!("is_empty said {empty} with {queued} queued"));
        }
    }
}

fn pushed(answer: Pushed<Probe>, id: Id, how: How) -> Answer {
    let Err(Refused { item, reason }) = answer else { return Answer::Moved(id) };
    let must_come_back = how == How::Try && reason == Refusal::Full;
    if item.map_or(must_come_back, |item| item.id() != Some(id)) {
        let message = format_args!("a push that failed ({reason}) did not hand item {id} back");
        WATCH.violate(Rule::HandBack, message);
    }
    match reason {
        Refusal::Full => Answer::NotNow,
        Refusal::TimedOut => Answer::TimedOut,
        Refusal::Closed => Answer::Closed,
        Refusal::Stopped => Answer::Stopped,
    }
}

fn popped(answer: Popped<Probe>) -> Answer {
    match answer.map(|item| item.id()) {
        Ok(Some(id)) => Answer::Moved(id),
        Ok(None) => {
            WATCH.violate(Rule::ExactlyOnce, "a pop gave an item that is blank or damaged");
            Answer::Moved(GARBAGE)
        }
        Err(PopError::Empty) => Answer::NotNow,
        Err(PopError::TimedOut) => Answer::TimedOut,
        Err(PopError::Closed) => Answer::Closed,
        Err(PopError::Stopped) => Answer::Stopped,
    }
}
