//! A queue beside the `VecDeque` that says what each call must answer.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

use stress_impls::adapter::Rule;
use stress_impls::queue::Wait;
use stress_impls::stop::StopSource;

use super::Step;
use crate::Subject;
use crate::check::call::{How, Side};
use crate::check::hand::{Answer, Channel, Hand, Layer, WholeQueue};
use crate::check::probe::{Id, audit_drops};
use crate::check::watch::{Blame, WATCH};
use crate::subject::Claims;

type Judged = Result<(), (Rule, String)>;

pub(super) struct Model {
    claims: Claims,
    hands: [Option<Hand>; 2],
    whole: Option<WholeQueue>,
    stop: StopSource,
    capacity: usize,
    room: usize,
    queued: VecDeque<Id>,
    made: Id,
    closed: bool,
}

impl Model {
    pub(super) fn new(subject: &Subject, layer: Layer, capacity: usize) -> Self {
        let room = layer.room(subject, capacity);
        let Channel { hands, whole } = layer.open(subject, capacity);
        Self {
            claims: layer.claims(subject),
            hands: hands.map(Some),
            whole,
            stop: StopSource::new(),
            capacity,
            room,
            queued: VecDeque::new(),
            made: 0,
            closed: false,
        }
    }

    /// Drops the queue, and judges what became of its items.
    pub(super) fn finish(self) {
        let made = self.made;
        drop(self);
        audit_drops(0..made);
    }

    pub(super) fn take(&mut self, step: Step) -> Judged {
        WATCH.blame(if self.closed { Blame::CLOSED } else { Blame::OPEN });
        match step {
            Step::Call(side, how) => self.call(side, how)?,
            Step::Close(side) => {
                self.closed |= self.hands[side as usize].as_mut().is_some_and(Hand::close);
            }
            Step::Drop(side) if self.claims.disconnects => {
                self.hands[side as usize].take().into_iter().for_each(Hand::let_go);
                self.closed = true;
            }
            Step::Drop(_) => {}
            Step::Replace(side) => {
                let hand = &mut self.hands[side as usize];
                if let Some(clone) = hand.as_ref().and_then(|hand| hand.another(0)) {
                    *hand = Some(clone);
                }
            }
            Step::Stop => _ = self.stop.request_stop(),
            Step::Drain | Step::Discard => self.take_the_rest(step)?,
        }
        WATCH.inside.store(self.queued.len() as isize, Relaxed);
        self.compare_lengths()
    }

    fn compare_lengths(&self) -> Judged {
        let discards = self.closed && self.claims.exemption(Rule::CloseDrains).is_some();
        if discards
            || self.queued.len() > self.capacity
            || self.hands[Side::Consumer as usize].is_none()
        {
            return Ok(());
        }
        let queued = self.queued.len();
        self.hands.iter().flatten().for_each(|hand| hand.expect_len(queued));
        match self.whole.as_ref().map(|queue| queue.wait_empty(Wait::Never)) {
            Some(empty) if empty != (queued == 0) => {
                Err((Rule::Drain, format!("wait_empty said {empty} with {queued} queued")))
            }
            _ => Ok(()),
        }
    }

    fn call(&mut self, side: Side, how: How) -> Judged {
        let Some(hand) = &mut self.hands[side as usize] else { return Ok(()) };
        let stopped = how == How::Stoppable && self.stop.stop_requested();
        let must_wait = side.pick(self.queued.len() >= self.room, self.queued.is_empty());
        let how = match how {
            How::Try => how,
            How::Timed(_) if how != How::LONG && must_wait && !self.closed => {
                WATCH.blame(Blame::new(Rule::Deadline, "long after the deadline"));
                how
            }
            // A short timeout may fairly run out before the call has looked.
            How::Timed(_) if !must_wait || self.closed => How::LONG,
            _ if stopped => {
                WATCH.blame(Blame::STOPPED);
                how
            }
            _ if must_wait && !self.closed => return Ok(()),
            _ => how,
        };
        let answer = hand.call(how, self.made, &self.stop.token());
        self.made += side.pick(1, 0);
        let queued = self.queued.len();
        let broken = match side {
            Side::Producer => self.judge_push(answer, stopped),
            Side::Consumer => self.judge_pop(answer),
        };
        let (Some(rule), Some(hand)) = (broken, &self.hands[side as usize]) else { return Ok(()) };
        let state = if self.closed { "closed" } else { "open" };
        let message = format!(
            "{} said {} on the {state} queue, with {queued} of {} queued{}",
            how.name(side),
            hand.said(answer),
            self.capacity,
            if stopped { " and the stop requested" } else { "" },
        );
        // The model has followed the queue in these, so other rules can still be judged.
        if matches!((rule, answer), (Rule::Order | Rule::Capacity, Answer::Moved(_))) {
            WATCH.violate(rule, message);
            return Ok(());
        }
        Err((rule, message))
    }

    fn judge_push(&mut self, answer: Answer, stopped: bool) -> Option<Rule> {
        let queued = self.queued.len();
        match answer {
            Answer::Moved(_) if self.closed => Some(Rule::CloseRefuses),
            Answer::Moved(_) if stopped => Some(Rule::Stop),
            Answer::Moved(id) => {
                self.queued.push_back(id);
                (queued >= self.capacity).then_some(Rule::Capacity)
            }
            Answer::NotNow | Answer::TimedOut if queued >= self.capacity => None,
            Answer::NotNow | Answer::TimedOut if queued >= self.room => Some(Rule::Capacity),
            Answer::NotNow | Answer::TimedOut if self.closed => Some(Rule::HandBack),
            Answer::NotNow | Answer::TimedOut => Some(Rule::TrueFull),
            Answer::Closed => (!self.closed).then_some(Rule::HandBack),
            Answer::Stopped => None,
        }
    }

    fn judge_pop(&mut self, answer: Answer) -> Option<Rule> {
        let empty = self.queued.is_empty();
        match answer {
            Answer::Moved(id) => {
                let place = self.queued.iter().position(|queued| *queued == id);
                let Some(place) = place else { return Some(Rule::ExactlyOnce) };
                self.queued.remove(place);
                (place > 0).then_some(Rule::Order)
            }
            Answer::NotNow | Answer::TimedOut if !empty => Some(Rule::TrueEmpty),
            Answer::NotNow | Answer::TimedOut => self.closed.then_some(Rule::CloseDrains),
            Answer::Closed => (!empty || !self.closed).then_some(Rule::CloseDrains),
            Answer::Stopped => (!empty).then_some(Rule::Stop),
        }
    }

    fn take_the_rest(&mut self, step: Step) -> Judged {
        let Some(queue) = &self.whole else { return Ok(()) };
        let left: Option<Vec<_>> = self.closed.then(|| self.queued.drain(..).map(Some).collect());
        let (name, agrees) = if step == Step::Drain {
            let taken =
                queue.drain().ok().map(|items| items.iter().map(|item| item.id()).collect());
            ("drain", taken == left)
        } else {
            ("discard", queue.discard().ok() == left.as_ref().map(Vec::len))
        };
        match left {
            _ if agrees => Ok(()),
            Some(left) => {
                Err((Rule::Drain, format!("{name} did not take the {} left", left.len())))
            }
            None => Err((Rule::Drain, format!("{name} took from an open queue"))),
        }
    }
}
