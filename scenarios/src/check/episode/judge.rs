//! What the threads of an episode did, held against the contract.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;
use std::time::Instant;

use stress_impls::adapter::{PopError, Refusal, Rule};
use stress_impls::stop::StopToken;

use super::{Ending, Episode, LANE, Report};
use crate::check::call::{How, Side};
use crate::check::hand::{Answer, GARBAGE};
use crate::check::probe::{Id, is_alive};
use crate::check::watch::{SEATS, WATCH};
use crate::history::{self, Event, Operation, Time};
use crate::subject::Claims;

/// A thread logs no more failed calls in a row than this. A history stays valid without them.
const MOST_FAILURES: usize = 8;

/// One thread's timestamped calls, if the episode is recorded.
pub(super) struct Log {
    epoch: Option<Instant>,
    side: Side,
    thread: u32,
    failures: usize,
    operations: Vec<Operation>,
}

impl Log {
    pub(super) fn new(episode: &Episode, epoch: Instant, side: Side, at: usize) -> Self {
        let (epoch, thread) = (episode.recorded.then_some(epoch), at as u32);
        Self { epoch, side, thread, failures: 0, operations: Vec::new() }
    }

    fn record<R>(&mut self, call: impl FnOnce() -> R, event: impl FnOnce(&R) -> Event) -> R {
        let Some(epoch) = self.epoch else { return call() };
        let now = || {
            fence(SeqCst);
            let now = epoch.elapsed().as_nanos() as Time;
            fence(SeqCst);
            now
        };
        let (began, answer, ended) = (now(), call(), now());
        self.operations.push(Operation {
            thread: self.thread,
            began,
            ended,
            event: event(&answer),
        });
        answer
    }

    /// Logs a push of `id`, or a pop.
    pub(super) fn call(&mut self, id: Id, call: impl FnOnce() -> Answer) -> Answer {
        let side = self.side;
        let answer = self.record(call, |answer| event(side, id, *answer));
        let failed = matches!(answer, Answer::NotNow | Answer::TimedOut);
        self.failures = if failed { self.failures + 1 } else { 0 };
        if self.failures > MOST_FAILURES {
            self.operations.pop();
        }
        answer
    }

    /// Logs a close, or the drop of a handle.
    pub(super) fn close(&mut self, call: impl FnOnce()) {
        self.record(call, |()| Event::Close);
    }
}

fn event(side: Side, id: Id, answer: Answer) -> Event {
    let (refusal, error) = match answer {
        Answer::Moved(id) => {
            return side.pick(Event::Push(id as u64, Ok(())), Event::Pop(Ok(id as u64)));
        }
        Answer::NotNow => (Refusal::Full, PopError::Empty),
        Answer::TimedOut => (Refusal::TimedOut, PopError::TimedOut),
        Answer::Closed => (Refusal::Closed, PopError::Closed),
        Answer::Stopped => (Refusal::Stopped, PopError::Stopped),
    };
    side.pick(Event::Push(id as u64, Err(refusal)), Event::Pop(Err(error)))
}

/// Judges a finished episode, and drops its handles.
pub(super) fn judge(episode: &Episode, claims: &Claims, mut reports: Vec<Report>) {
    let moved = |side| {
        let of_side = reports.iter().filter(|report| report.side == side);
        let mut ids: Vec<_> = of_side.flat_map(|report| &report.moved).copied().collect();
        ids.sort_unstable();
        ids
    };
    let (accepted, delivered) = (moved(Side::Producer), moved(Side::Consumer));
    check_delivery(&accepted, &delivered);
    reports.iter().filter(|report| report.side == Side::Consumer).for_each(check_order);

    let closed = matches!(episode.ending, Ending::Close | Ending::Drop);
    if !closed || claims.exemption(Rule::CloseDrains).is_none() {
        let mut left = accepted;
        left.retain(|id| delivered.binary_search(id).is_err());
        check_leftovers(left, episode.capacity, &mut reports);
    }
    if episode.recorded {
        check_history(episode, &reports);
    }
}

fn check_delivery(accepted: &[Id], delivered: &[Id]) {
    if let Some([id, _]) = delivered.windows(2).find(|pair| pair[0] == pair[1]) {
        WATCH.violate(Rule::ExactlyOnce, format_args!("item {id} was delivered twice"));
    }
    if let Some(id) = delivered.iter().find(|id| accepted.binary_search(id).is_err()) {
        WATCH.violate(Rule::ExactlyOnce, format_args!("item {id} came out, but was not accepted"));
    }
}

fn check_order(consumer: &Report) {
    let mut latest = [0; SEATS + 1];
    for &id in consumer.moved.iter().filter(|id| **id != GARBAGE) {
        let Some(before) = latest.get_mut(id / LANE) else { continue };
        if id < *before {
            let message =
                format_args!("one producer's item {before} came out before its item {id}");
            WATCH.violate(Rule::Order, message);
        }
        *before = id;
    }
}

/// What was accepted and not delivered must still be there, if a consumer's handle is.
fn check_leftovers(mut left: Vec<Id>, capacity: usize, reports: &mut [Report]) {
    let is_consumer = |report: &Report| report.side == Side::Consumer;
    let said_closed = reports.iter().any(|report| is_consumer(report) && report.saw_closed);
    let Some(Report { hand: Some(hand), log, .. }) =
        reports.iter_mut().find(|report| is_consumer(report))
    else {
        return;
    };
    if said_closed && let Some(id) = left.iter().find(|id| is_alive(**id)) {
        let message =
            format_args!("a pop said closed, but the accepted item {id} was still inside");
        return WATCH.violate(Rule::CloseDrains, message);
    }
    if left.len() <= capacity && left.iter().all(|id| is_alive(*id)) {
        hand.expect_len(left.len());
    }
    while let Answer::Moved(id) = log.call(0, || hand.call(How::Try, 0, &StopToken::default())) {
        let Ok(place) = left.binary_search(&id) else {
            let message =
                format_args!("item {id} came out although it should not have been inside");
            return WATCH.violate(Rule::ExactlyOnce, message);
        };
        left.remove(place);
    }
    if let Some(id) = left.first() {
        WATCH.violate(Rule::ExactlyOnce, format_args!("item {id} was accepted and never came out"));
    }
}

fn check_history(episode: &Episode, reports: &[Report]) {
    let all = reports.iter().flat_map(|report| &report.log.operations).copied();
    let (closes, mut calls): (Vec<_>, Vec<_>) = all.partition(|call| call.event == Event::Close);
    // Only the last of several drops closes the queue, and it is not known which one that was.
    calls.extend(closes.into_iter().reduce(|one, other| Operation {
        began: one.began.max(other.began),
        ended: one.ended.max(other.ended),
        ..one
    }));
    // A fair queue holds a free place for a waiting push, even one that is refused in the end.
    let gave_up =
        |call: &&Operation| matches!(call.event, Event::Push(_, Err(why)) if why != Refusal::Full);
    let holders: Vec<_> = calls.iter().filter(gave_up).copied().collect();
    calls.retain(|call| {
        let overlaps = |holder: &Operation| {
            holder.thread != call.thread && holder.began <= call.ended && call.began <= holder.ended
        };
        let found_no_room =
            matches!(call.event, Event::Push(_, Err(Refusal::Full | Refusal::TimedOut)));
        !(found_no_room && holders.iter().any(overlaps))
    });
    for violation in history::check(&calls, episode.capacity) {
        let shown = violation.operations.iter().map(|Operation { thread, began, ended, event }| {
            let who = match event {
                Event::Push(..) if *thread as usize == SEATS => "beforehand".to_owned(),
                Event::Push(..) => format!("producer {thread}"),
                Event::Pop(_) => format!("consumer {thread}"),
                Event::Close => format!("{} {thread}", episode.leading),
            };
            format!("\n{began} to {ended} ns, {who}: {event}")
        });
        WATCH.violate(violation.rule, violation.what.clone() + &shown.collect::<String>());
    }
}
