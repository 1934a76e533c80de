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
//! the alarm is set again at once, and the next call on the other side wakes the next sleeper.

use std::collections::VecDeque;

use super::slots::Alarm;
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

/// Whoever holds one is a sleeper, or was woken.
#[derive(Clone, Copy)]
struct Ticket {
    number: u64,
    scouts: bool,
}

#[derive(Default)]
pub(super) struct Waiters(Mutex<Line>);

#[derive(Default)]
struct Line {
    /// In order of ticket, so the longest waiter is woken first.
    sleepers: VecDeque<(u64, Sleeper)>,
    tickets: u64,
    /// Threads that were woken and have neither left nor gone back to sleep.
    scouts: usize,
}

impl Line {
    fn find(&self, number: u64) -> Result<usize, usize> {
        self.sleepers.binary_search_by_key(&number, |(number, _)| *number)
    }

    /// Takes the holder of `ticket` out of the sleepers, or else out of the scouts.
    /// A task's waker can run any code when dropped, so the caller drops it after unlocking.
    fn withdraw(&mut self, ticket: Ticket) -> Option<(u64, Sleeper)> {
        let asleep = self.find(ticket.number).ok();
        self.scouts -= usize::from(asleep.is_none() && ticket.scouts);
        self.sleepers.remove(asleep?)
    }
}

/// Restores the rule, for a caller that may be the last one on duty.
fn hand_over<T>(mut line: MutexGuard<'_, Line>, alarm: &Alarm<'_, T>) {
    if line.scouts > 0 || line.sleepers.is_empty() || alarm.set_if_blocked() {
        return;
    }
    let Some((_, first)) = line.sleepers.pop_front() else { return };
    if first.scouts() {
        line.scouts += 1;
    } else if !line.sleepers.is_empty() {
        alarm.set();
    }
    drop(line);
    first.wake();
}

impl Waiters {
    /// Answers the alarm that the caller took down.
    pub(super) fn answer<T>(&self, alarm: &Alarm<'_, T>) {
        hand_over(lock(&self.0), alarm);
    }

    pub(super) fn wake_all(&self) {
        let mut line = lock(&self.0);
        let sleepers = std::mem::take(&mut line.sleepers);
        line.scouts += sleepers.iter().filter(|(_, sleeper)| sleeper.scouts()).count();
        drop(line);
        sleepers.into_iter().for_each(|(_, sleeper)| sleeper.wake());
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

    /// Joins the sleepers, or returns false because the call could go on after all.
    pub(super) fn lie_down(&mut self, sleeper: Sleeper) -> bool {
        let mut line = lock(&self.waiters.0);
        if !self.alarm.set_if_blocked() {
            return false;
        }
        let _replaced = self.ticket.and_then(|ticket| line.withdraw(ticket));
        line.tickets += 1;
        let Ticket { number, .. } =
            *self.ticket.get_or_insert(Ticket { number: line.tickets, scouts: sleeper.scouts() });
        let (Ok(index) | Err(index)) = line.find(number);
        line.sleepers.insert(index, (number, sleeper));
        drop(line);
        true
    }

    pub(super) fn is_asleep(&self) -> bool {
        self.ticket.is_some_and(|ticket| lock(&self.waiters.0).find(ticket.number).is_ok())
    }
}

impl<T> Drop for Place<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            let mut line = lock(&self.waiters.0);
            let _unwoken = line.withdraw(ticket);
            hand_over(line, &self.alarm);
        }
    }
}
