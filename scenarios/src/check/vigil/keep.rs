//! Keeping each kind of vigil.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use stress_impls::adapter::Rule;
use stress_impls::queue::Wait;
use stress_impls::stop::{StopSource, StopToken};

use super::Release;
use super::waiter::{LOOK, Waiter, watching};
use crate::check::call::How;
use crate::check::hand::{Answer, Hand, WholeQueue};
use crate::check::watch::{Blame, Seat, WATCH};
use crate::os::{self, Activity};

const TEASED_TIMEOUT: Duration = Duration::from_millis(18);

/// A rule that seems broken, and what was seen.
pub(super) type Suspicion = Option<(Rule, String)>;

pub(super) fn try_once(hand: &mut Hand) -> bool {
    matches!(hand.call(How::Try, 0, &StopToken::default()), Answer::Moved(_))
}

pub(super) fn rests(mut hand: Hand, other: Hand, how: How, release: Release) -> Suspicion {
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

pub(super) fn awaits_empty(queue: &WholeQueue, hand: Hand, mut consumer: Hand) -> Suspicion {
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
pub(super) fn teased(mut hand: Hand, mut other: Hand) -> Suspicion {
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
pub(super) fn expires(mut hand: Hand, other: Hand, how: How) -> Suspicion {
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
