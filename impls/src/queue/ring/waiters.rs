//! The line of sleepers on one side of the ring.
//!
//! One rule keeps wake-ups from being lost: **while anyone sleeps in the line, either the side's
//! alarm is set or someone awake is on duty.** Duty falls to the call that takes the alarm down,
//! which hands it to the first sleeper by waking it. That sleeper is now a *scout*. However its
//! call ends, the last scout sets the alarm again or, if the ring lets another call through, wakes
//! the next sleeper. While a scout is out the alarm stays down, so the other side runs without
//! system calls.
//!
//! A woken task has the same duty, but its owner may not poll it for a long time. So it is no scout:
//! the alarm is set again at once, and the next call on the other side wakes the next task. Threads
//! never wait behind a task: the first of each kind is woken together.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::slots::Alarm;
use super::turn;
use crate::sync::{Mutex, MutexGuard, Unparker, lock};

pub(super) enum Sleeper {
    Thread(Unparker),
    #[cfg(feature = "async")]
    Task(std::task::Waker),
}

impl Sleeper {
    fn scouts(&self) -> bool {
        matches!(self, Self::Thread(_))
    }

    fn wake(self) {
        match self {
            Self::Thread(thread) => thread.unpark(),
            #[cfg(feature = "async")]
            Self::Task(task) => task.wake(),
        }
    }
}

/// Whoever holds one is a sleeper, or was woken. The lowest is woken first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    /// The arrival plus the holder's handicap.
    rank: u64,
    arrival: u64,
    scouts: bool,
}

#[derive(Default)]
pub(super) struct Waiters {
    line: Mutex<Line>,
    /// Whether a scout was out at the last unlock. Only a hint.
    scouting: AtomicBool,
}

#[derive(Default)]
struct Line {
    /// The tasks, then the threads, each in order of ticket.
    sleepers: [VecDeque<(Ticket, Sleeper)>; 2],
    arrivals: u64,
    /// Threads that were woken and have neither left nor gone back to sleep.
    scouts: usize,
}

impl Line {
    fn issue(&mut self, sleeper: &Sleeper) -> Ticket {
        self.arrivals += 1;
        let (arrival, scouts) = (self.arrivals, sleeper.scouts());
        Ticket { rank: arrival + if scouts { turn::handicap() } else { 0 }, arrival, scouts }
    }

    fn find(&self, ticket: Ticket) -> Result<usize, usize> {
        self.sleepers[usize::from(ticket.scouts)]
            .binary_search_by_key(&ticket, |(ticket, _)| *ticket)
    }

    fn is_scout(&self, ticket: Ticket) -> bool {
        ticket.scouts && self.find(ticket).is_err()
    }

    /// Takes the holder of `ticket` out of the sleepers, or else out of the scouts.
    /// A task's waker can run any code when dropped, so the caller drops it after unlocking.
    fn withdraw(&mut self, ticket: Ticket) -> Option<(Ticket, Sleeper)> {
        self.scouts -= usize::from(self.is_scout(ticket));
        let index = self.find(ticket).ok()?;
        self.sleepers[usize::from(ticket.scouts)].remove(index)
    }
}

impl Waiters {
    #[inline]
    pub(super) fn seem_to_have_a_scout(&self) -> bool {
        self.scouting.load(Relaxed)
    }

    fn unlock(&self, line: MutexGuard<'_, Line>) {
        self.scouting.store(line.scouts > 0, Relaxed);
    }

    /// Restores the rule, for a caller that may be the last one on duty. `sets_alarm` is its one
    /// chance to do so without waking anyone.
    fn hand_over<T>(
        &self,
        mut line: MutexGuard<'_, Line>,
        alarm: &Alarm<'_, T>,
        sets_alarm: impl FnOnce() -> bool,
    ) {
        if line.scouts > 0 || line.sleepers.iter().all(VecDeque::is_empty) || sets_alarm() {
            return self.unlock(line);
        }
        let [task, thread] = line.sleepers.each_mut().map(VecDeque::pop_front);
        if thread.is_some() {
            line.scouts += 1;
        } else if !line.sleepers[0].is_empty() {
            alarm.set();
        }
        self.unlock(line);
        [thread, task].into_iter().flatten().for_each(|(_, sleeper)| sleeper.wake());
    }

    /// Answers the alarm that the caller took down. It wakes someone even if a running thread has
    /// used the chance already: setting the alarm again would bring every later call here too.
    pub(super) fn answer<T>(&self, alarm: &Alarm<'_, T>) {
        self.hand_over(lock(&self.line), alarm, || false);
    }

    pub(super) fn wake_all(&self) {
        let mut line = lock(&self.line);
        let sleepers = std::mem::take(&mut line.sleepers);
        line.scouts += sleepers[1].len();
        self.unlock(line);
        sleepers.into_iter().flatten().for_each(|(_, sleeper)| sleeper.wake());
    }
}

/// One call's place in the line, from its first sleep until it returns.
pub(super) struct Place<'a, T> {
    waiters: &'a Waiters,
    alarm: Alarm<'a, T>,
    ticket: Option<Ticket>,
}

impl<'a, T> Place<'a, T> {
    pub(super) fn new(waiters: &'a Waiters, alarm: Alarm<'a, T>) -> Self {
        Self { waiters, alarm, ticket: None }
    }

    pub(super) fn has_slept(&self) -> bool {
        self.ticket.is_some()
    }

    /// Joins the sleepers, or returns false because the call could go on and nobody else is on duty.
    pub(super) fn lie_down(&mut self, sleeper: Sleeper) -> bool {
        let mut line = lock(&self.waiters.line);
        let is_scout = self.ticket.is_some_and(|ticket| line.is_scout(ticket));
        // A close wakes only those who are in the line by then.
        let is_covered = line.scouts > usize::from(is_scout) && !self.alarm.ring_is_closed();
        if !is_covered && !self.alarm.set_if_blocked() {
            return false;
        }
        let _replaced = self.ticket.and_then(|ticket| line.withdraw(ticket));
        let ticket = *self.ticket.get_or_insert_with(|| line.issue(&sleeper));
        let (Ok(index) | Err(index)) = line.find(ticket);
        line.sleepers[usize::from(ticket.scouts)].insert(index, (ticket, sleeper));
        self.waiters.unlock(line);
        true
    }

    pub(super) fn is_asleep(&self) -> bool {
        self.ticket.is_some_and(|ticket| lock(&self.waiters.line).find(ticket).is_ok())
    }
}

impl<T> Drop for Place<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            let mut line = lock(&self.waiters.line);
            let _unwoken = line.withdraw(ticket);
            self.waiters.hand_over(line, &self.alarm, || self.alarm.set_if_blocked());
        }
    }
}
