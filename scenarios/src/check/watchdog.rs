//! Tells a hang from a slow or paused machine, by what the threads do and never by the clock alone.

use std::collections::BTreeMap;
use std::time::Duration;

use stress_impls::adapter::Rule;

use super::watch::{Blame, WATCH};
use crate::os::{Activity, Thread, ThreadState};
use crate::record::Violation;

/// The pause between two looks. Time is counted in these, so a paused process ages by one.
pub(super) const TICK: Duration = Duration::from_millis(2);
/// A thread that ran for this long, or this often, did not merely wait for a core.
const FAIR_CPU: Duration = Duration::from_millis(50);
const FAIR_TURNS: u64 = 100;
/// Where threads cannot be seen, or one never gets a core, patience lasts this many times as long.
const BLIND_FACTOR: u32 = 10;
/// A hang that will not be reported is given up this many times as soon.
const HASTE: u32 = 20;

type Look = BTreeMap<Thread, ThreadState>;

pub(super) struct Watchdog {
    /// Threads from before the hunt, which may well wait for something that is no lock.
    bystanders: Vec<Thread>,
    myself: Option<Thread>,
    /// Rules that are known to be broken already.
    seen: Vec<Rule>,
    progress: u64,
    stalled: Duration,
    /// The first and the latest look at this stall.
    first: Look,
    latest: Look,
}

impl Watchdog {
    /// Call it on the thread that will watch, before the hunt's threads start.
    pub(super) fn new(seen: Vec<Rule>) -> Self {
        Self {
            bystanders: Thread::all(),
            myself: Thread::current(),
            seen,
            progress: 0,
            stalled: Duration::ZERO,
            first: Look::new(),
            latest: Look::new(),
        }
    }

    /// Takes one look, a [`TICK`] after the last.
    pub(super) fn tick(&mut self) -> Option<Violation> {
        if self.moved() {
            return None;
        }
        self.stalled += TICK;
        let others = Thread::all().into_iter().filter(|thread| Some(*thread) != self.myself);
        let look: Look = others.filter_map(|thread| Some((thread, thread.state()?))).collect();
        let evidence = self.evidence(&look);
        if self.first.is_empty() {
            self.first.clone_from(&look);
        }
        self.latest = look;
        evidence.filter(|_| !self.moved()).map(|evidence| WATCH.hang(evidence))
    }

    fn moved(&mut self) -> bool {
        let moved = std::mem::replace(&mut self.progress, WATCH.progress()) != self.progress;
        if moved {
            (self.stalled, self.first, self.latest) = Default::default();
        }
        moved
    }

    fn evidence(&self, look: &Look) -> Option<&'static str> {
        let Blame { rule, patience, .. } = WATCH.blamed();
        let is_old_news = self.seen.contains(&rule) && !WATCH.wants(rule);
        let patience = if is_old_news { patience / HASTE } else { patience };
        if self.is_deadlock(look) {
            Some("every thread sleeps, with no timer set")
        } else if self.stalled >= patience && (is_old_news || self.all_had_their_chance(look)) {
            Some("every thread sleeps or has run for long in vain")
        } else {
            (self.stalled >= patience * BLIND_FACTOR).then_some("it stayed so for a long time")
        }
    }

    /// Threads that slept at two looks and were not switched in between all slept at one instant.
    /// If none of them has a timer either, nobody is left to wake any.
    fn is_deadlock(&self, look: &Look) -> bool {
        let for_ever =
            |thread: &Thread| self.bystanders.contains(thread) || thread.sleeps_untimed();
        !look.is_empty()
            && *look == self.latest
            && look.values().all(|state| state.activity == Activity::Asleep)
            && !WATCH.any_call_is_timed()
            && look.keys().all(for_ever)
            // One that woke meanwhile may have been seen in a later, harmless wait.
            && look.iter().all(|(thread, state)| thread.state() == Some(*state))
    }

    fn all_had_their_chance(&self, look: &Look) -> bool {
        let had_it = |(thread, now): (&Thread, &ThreadState)| {
            self.first.get(thread).is_some_and(|then| {
                (now.activity == Activity::Asleep && self.latest.get(thread) == Some(now))
                    || now.cpu >= then.cpu + FAIR_CPU
                    || now.switches() >= then.switches() + FAIR_TURNS
            })
        };
        !look.is_empty() && look.iter().all(had_it)
    }
}
