//! What the threads of a hunt tell its watchdog.

use std::fmt::Display;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU64};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::Duration;

use crossbeam_utils::CachePadded;
use crossbeam_utils::atomic::AtomicCell;
use stress_impls::adapter::Rule;

use super::call::Side;
use crate::record::Violation;

/// The most threads on one side of a queue.
pub(super) const SEATS: usize = 6;

/// One for the process, since a process holds one hunt and ends at its first finding.
pub(super) static WATCH: LazyLock<Watch> = LazyLock::new(Watch::default);

#[derive(Default)]
pub(super) struct Watch {
    seats: [[CachePadded<Seat>; SEATS]; 2],
    /// Pushes minus pops that have returned.
    pub(super) inside: CachePadded<AtomicIsize>,
    beats: AtomicU64,
    /// One bit for each rule whose violation ends the hunt.
    wanted: AtomicU64,
    blame: Mutex<Option<Blame>>,
    pub(super) found: OnceLock<Violation>,
}

/// What it means if nothing moves from now on.
#[derive(Clone, Copy)]
pub(super) struct Blame {
    pub(super) rule: Rule,
    /// Completes "nothing moves ...".
    pub(super) when: &'static str,
    /// For how long threads that run, or sleep on a timer, may get nowhere.
    pub(super) patience: Duration,
}

impl Blame {
    pub(super) const fn new(rule: Rule, when: &'static str) -> Self {
        Self { rule, when, patience: Duration::from_secs(1) }
    }

    pub(super) const OPEN: Self = Self::new(Rule::WakeUp, "although a call could succeed");
    pub(super) const CLOSED: Self = Self::new(Rule::CloseWakes, "after the close");
    pub(super) const DROPPED: Self = Self::new(Rule::CloseWakes, "after one side was dropped");
    pub(super) const STOPPED: Self = Self::new(Rule::Stop, "after the stop request");
    pub(super) const EMPTIED: Self = Self::new(Rule::Drain, "although the queue is empty");
}

/// A call in words. The second reference makes it one machine word, which needs no lock.
pub(super) type CallName = &'static &'static str;

/// What one thread is doing. Only that thread writes here, and with no fence that could hide a race.
#[derive(Default)]
pub(super) struct Seat {
    call: AtomicCell<Option<CallName>>,
    timed: AtomicBool,
    beats: AtomicU64,
}

impl Seat {
    pub(super) fn during<R>(&self, name: CallName, timed: bool, call: impl FnOnce() -> R) -> R {
        self.timed.store(timed, Relaxed);
        self.call.store(Some(name));
        let answer = call();
        self.call.store(None);
        self.timed.store(false, Relaxed);
        answer
    }

    /// Says that the thread got somewhere.
    pub(super) fn beat(&self) {
        self.beats.store(self.beats.load(Relaxed) + 1, Relaxed);
    }

    pub(super) fn is_in_a_call(&self) -> bool {
        self.call.load().is_some()
    }
}

impl Watch {
    pub(super) fn seat(&self, side: Side, index: usize) -> &Seat {
        &self.seats[side as usize][index]
    }

    pub(super) fn want(&self, rules: impl IntoIterator<Item = Rule>) {
        self.wanted.store(rules.into_iter().fold(0, |bits, rule| bits | 1 << rule as u32), Relaxed);
    }

    pub(super) fn wants(&self, rule: Rule) -> bool {
        self.wanted.load(Relaxed) & 1 << rule as u32 != 0
    }

    /// Keeps the first violation of a rule that is wanted.
    pub(super) fn violate(&self, rule: Rule, message: impl Display) {
        if self.wants(rule) {
            self.found.get_or_init(|| Violation::new(rule, message.to_string()));
        }
    }

    pub(super) fn blame(&self, blame: Blame) {
        *self.blame.lock().expect("nothing panics under this lock") = Some(blame);
    }

    pub(super) fn blamed(&self) -> Blame {
        self.blame.lock().expect("nothing panics under this lock").unwrap_or(Blame::OPEN)
    }

    /// Says that the thread which drives the workload got somewhere.
    pub(super) fn beat(&self) {
        self.beats.fetch_add(1, Relaxed);
    }

    /// A number that changes whenever any thread gets somewhere.
    pub(super) fn progress(&self) -> u64 {
        let seats = self.seats.as_flattened().iter();
        seats.map(|seat| &seat.beats).chain([&self.beats]).map(|beats| beats.load(Relaxed)).sum()
    }

    pub(super) fn any_call_is_timed(&self) -> bool {
        self.seats.as_flattened().iter().any(|seat| seat.timed.load(Relaxed))
    }

    /// Who is blocked on what.
    pub(super) fn hang(&self, evidence: &str) -> Violation {
        let Blame { rule, when, .. } = self.blamed();
        let seats = Side::BOTH.into_iter().flat_map(|side| (0..SEATS).map(move |at| (side, at)));
        let mut facts: Vec<_> = seats
            .filter_map(|(side, at)| {
                Some(format!("{side} {at} is in {}", self.seat(side, at).call.load()?))
            })
            .collect();
        if !facts.is_empty() {
            facts.push(format!("items pushed and not popped: {}", self.inside.load(SeqCst)));
        }
        facts.push(evidence.to_owned());
        Violation::new(rule, format!("nothing moves {when}: {}", facts.join("; ")))
    }
}
