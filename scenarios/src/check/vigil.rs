//! Waiting itself: one thread is blocked, and another watches what the system says about it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use stress_impls::adapter::Rule;
use stress_impls::queue::Wait;
use stress_impls::stop::{StopSource, StopToken};

use super::call::{How, Side};
use super::hand::{Answer, Channel, Hand, Layer, WholeQueue};
use super::probe::audit_drops;
use super::waiter::{LOOK, Waiter, watching};
use super::watch::{Blame, Seat, WATCH};
use crate::Subject;
use crate::os::{self, Activity};
use crate::subject::Claims;

/// What rests on the system's statistics must be seen this many times in a row.
const STRIKES: usize = 3;
const TEASED_TIMEOUT: Duration = Duration::from_millis(18);

/// One waiter on a queue of capacity 1 that is full or empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vigil {
    pub(super) layer: Layer,
    side: Side,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    /// It must fall asleep, stay in its call, and wake when released.
    Rests(How, Release),
    /// It is woken in vain again and again, and must keep its deadline.
    Teased,
    /// It lets many timeouts of this many microseconds expire.
    Expires(u32),
    /// It waits for the queue to be empty.
    AwaitsEmpty,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Release {
    /// The other side pushes or pops.
    Serve,
    Close,
    Drop,
    Stop,
}

pub(super) const RESTS: &[Kind] = &[
    Kind::Rests(How::Block, Release::Serve),
    Kind::Rests(How::LONG, Release::Serve),
    Kind::Rests(How::Stoppable, Release::Stop),
    Kind::Rests(How::LONG, Release::Close),
    Kind::Rests(How::LONG, Release::Drop),
    Kind::AwaitsEmpty,
];
pub(super) const FOREVER: &[Kind] = &[Kind::Rests(How::Forever, Release::Serve)];
pub(super) const TEASED: &[Kind] = &[Kind::Teased];
pub(super) const EXPIRES: &[Kind] = &[Kind::Expires(2)];

type Suspicion = Option<(Rule, String)>;

impl Vigil {
    /// The vigils of these kinds, for both sides, the bare channel first.
    pub(super) fn nth(kinds: &[Kind], number: usize) -> Self {
        let kind = kinds[number / 2 % kinds.len()];
        let bare = kind != Kind::AwaitsEmpty && number / 2 / kinds.len() % 3 < 2;
        let layer = if bare { Layer::Bare } else { Layer::Whole };
        Self { layer, side: Side::BOTH[number % 2].other(), kind }
    }

    pub(super) fn fits(&self, claims: &Claims) -> bool {
        let Self { side, .. } = *self;
        let can_fill = side == Side::Consumer || claims.exemption(Rule::Capacity).is_none();
        let timed = How::LONG.is_offered(side, claims);
        can_fill
            && match self.kind {
                Kind::Rests(how, release) => {
                    let waits = !matches!(how, How::Try | How::Timed(_)) || how == How::LONG;
                    let can_release = match release {
                        Release::Serve => true,
                        Release::Close => side.other().can_close(claims),
                        Release::Drop => claims.disconnects,
                        Release::Stop => how == How::Stoppable,
                    };
                    waits && how.is_offered(side, claims) && can_release
                }
                Kind::Teased => timed && side.can_clone(claims),
                Kind::Expires(micros) => timed && micros < 1000,
                Kind::AwaitsEmpty => self.layer == Layer::Whole && side == Side::Producer,
            }
    }

    pub(super) fn run(&self, subject: &Subject) {
        let mut strikes = (0..STRIKES).map(|_| {
            let suspicion = self.once(subject);
            audit_drops([0]);
            suspicion.filter(|(rule, _)| WATCH.wants(*rule))
        });
        if let Some(Some((rule, message))) = strikes.try_fold(None, |_, strike| strike.map(Some)) {
            WATCH.violate(rule, message);
        }
    }

    fn once(&self, subject: &Subject) -> Suspicion {
        let Channel { hands: [mut producer, consumer], whole } = self.layer.open(subject, 1);
        WATCH.blame(Blame::OPEN);
        if self.side == Side::Producer {
            // One that takes no item, or a second, breaks a rule that others check.
            (try_once(&mut producer) && !try_once(&mut producer)).then_some(())?;
            WATCH.inside.store(1, Relaxed);
        }
        let (waiter, other) = match self.side {
            Side::Producer => (producer, consumer),
            Side::Consumer => (consumer, producer),
        };
        match self.kind {
            Kind::Rests(how, release) => rests(waiter, other, how, release),
            Kind::Teased => teased(waiter, other),
            Kind::Expires(micros) => {
                os::with_sharp_timers(|| expires(waiter, other, How::Timed(micros)))
            }
            Kind::AwaitsEmpty => awaits_empty(&whole?, waiter, other),
        }
    }
}

impl fmt::Display for Vigil {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { layer, side, kind } = *self;
        write!(f, "{} {layer} of capacity 1; a {side} ", side.pick("a full", "an empty"))?;
        match kind {
            Kind::Rests(how, release) => {
                let until = match release {
                    Release::Serve => side.pick("a pop", "a push"),
                    Release::Close => "a close",
                    Release::Drop => "the other side is dropped",
                    Release::Stop => "the stop request",
                };
                write!(f, "waits in {} until {until}", how.written(side))
            }
            Kind::Teased => write!(f, "in a timed call is woken, but another always comes first"),
            Kind::Expires(micros) => write!(f, "repeats {}", How::Timed(micros).written(side)),
            Kind::AwaitsEmpty => write!(f, "waits in wait_empty until a pop"),
        }
    }
}

fn try_once(hand: &mut Hand) -> bool {
    matches!(hand.call(How::Try, 0, &StopToken::default()), Answer::Moved(_))
}

fn rests(mut hand: Hand, other: Hand, how: How, release: Release) -> Suspicion {
    let (stop, side, mut other) = (StopSource::new(), hand.side(), Some(other));
    let call = how.written(side);
    let watch = |waiter: &Waiter<'_, Answer>| {
        let restless = waiter.falls_asleep();
        let blame = match release {
            Release::Serve => Blame::OPEN,
            Release::Close => Blame::CLOSED,
            Release::Drop => Blame::DROPPED,
            Release::Stop => Blame::STOPPED,
        };
        // With no other thread at work, a waiter that sleeps on needs less patience.
        WATCH.blame(Blame { patience: blame.patience / 4, ..blame });
        match release {
            Release::Serve => {
                // A queue may say full or empty while the waiter is on its way in.
                while !other.as_mut().is_some_and(try_once) && !waiter.handle.is_finished() {
                    thread::sleep(LOOK);
                }
                WATCH.inside.store(side.pick(0, 1), Relaxed);
            }
            Release::Close => _ = other.as_mut().map(Hand::close),
            Release::Drop => _ = other.take().map(Hand::let_go),
            Release::Stop => _ = stop.request_stop(),
        }
        let restless = restless.map(|used| (Rule::IdleCpu, format!("a blocked {call} {used}")));
        let late = || (blame.rule, format!("{call} slept on {}", blame.when));
        restless.or_else(|| waiter.sleeps_on().then(late))
    };
    watching(|| hand.call(how, 0, &stop.token()), watch).1
}

fn awaits_empty(queue: &WholeQueue, hand: Hand, mut consumer: Hand) -> Suspicion {
    let seat = hand.seat();
    let wait = || seat.during(&"wait_empty", false, || queue.wait_empty(Wait::Forever));
    let (_, (restless, early)) = watching(wait, |waiter| {
        let seen = (waiter.falls_asleep(), waiter.handle.is_finished());
        WATCH.blame(Blame::EMPTIED);
        WATCH.inside.store(0, Relaxed);
        consumer.call(How::Block, 0, &StopToken::default());
        seen
    });
    let early = early.then(|| (Rule::Drain, "wait_empty returned with an item queued".into()));
    early.or(restless.map(|used| (Rule::IdleCpu, format!("a blocked wait_empty {used}"))))
}

/// A late return proves nothing on a busy machine. Going back to sleep after the deadline does.
fn teased(mut hand: Hand, mut other: Hand) -> Suspicion {
    let (mut rival, side, seat) = (hand.another(1)?, hand.side(), hand.seat());
    let how = How::Timed(TEASED_TIMEOUT.as_micros() as u32);
    WATCH.blame(Blame::new(Rule::Deadline, "long after the deadline"));
    // On one core the waiter would run as soon as it is woken, and come first.
    let pinned = os::Pinned::new();
    let mut attempts = (0..4).map(|_| {
        let call = || {
            pinned.as_ref().map(|pinned| os::confine_to(&[pinned.other_core]));
            hand.call(how, 0, &StopToken::default())
        };
        let tease = || _ = try_once(&mut other) && try_once(&mut rival);
        watching(call, |waiter| outstays_deadline(waiter, seat, tease))
    });
    let (_, waited) =
        attempts.find(|(answer, waited)| *answer == Answer::TimedOut || waited.is_some())?;
    let (call, waited) = (how.written(side), waited?);
    let what = "was woken in vain and went back to sleep after its deadline, again and again";
    Some((Rule::Deadline, format!("{call} {what}; it still waited after {waited:.0?}")))
}

/// Teases the waiter. Says how long it had waited if it twice fell asleep anew after its deadline.
fn outstays_deadline(
    waiter: &Waiter<'_, Answer>,
    seat: &Seat,
    mut tease: impl FnMut(),
) -> Option<Duration> {
    let (mut seen_waiting, mut late_naps) = (None, BTreeSet::new());
    for _ in 0..100 {
        let state = waiter.look(if seen_waiting.is_some() { TEASED_TIMEOUT / 3 } else { LOOK })?;
        if state.activity == Activity::Asleep && seat.is_in_a_call() {
            // The call began before this, so its deadline is no later than a timeout from here.
            let waited = seen_waiting.get_or_insert_with(Instant::now).elapsed();
            late_naps.extend((waited > TEASED_TIMEOUT).then_some(state.naps));
            if late_naps.len() > 2 {
                return Some(waited);
            }
            tease();
            waiter.handle.thread().unpark();
        }
    }
    None
}

/// Memory that grows window after window is a leak, where a single step may be a buffer or a cache.
fn expires(mut hand: Hand, other: Hand, how: How) -> Suspicion {
    const WINDOW: Duration = Duration::from_millis(40);
    const CALLS: usize = 1200;
    let stop = StopToken::default();
    // Uses up the heap's free space, in which a leak would not show.
    let _ballast = std::hint::black_box(vec![vec![1u8; 200]; 4000]);
    let (before, mut calls) = (os::anonymous_memory()?, 0);
    let (mut size, mut grew, mut flat) = (before, 0, 0);
    WATCH.blame(Blame::new(Rule::Deadline, "long after the deadline"));
    while flat < 2 + grew.min(3) && (grew < 8 || size < before + (64 << 10)) {
        let end = Instant::now() + WINDOW;
        for _ in (0..CALLS).take_while(|_| Instant::now() < end) {
            hand.call(how, 0, &stop);
            WATCH.beat();
            calls += 1;
        }
        let now = os::anonymous_memory().filter(|_| WATCH.wants(Rule::WaiterMemory)).unwrap_or(0);
        (grew, flat) = if now > size { (grew + 1, 0) } else { (grew, flat + 1) };
        size = size.max(now);
    }
    if flat == 0 {
        let (call, grown) = (how.written(hand.side()), (size - before) >> 10);
        // Said at once: a second strike would only reuse the memory that this one frees.
        let message = format_args!("memory grew steadily, by {grown} KiB over {calls} × {call}");
        WATCH.violate(Rule::WaiterMemory, message);
    }
    // What expired calls left behind must not take the next waiter's wake-up.
    rests(hand, other, How::LONG, Release::Serve)
}
