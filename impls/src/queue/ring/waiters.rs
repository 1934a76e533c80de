//! The line of sleepers on one side of the ring.
//!
//! One rule keeps wake-ups from being lost: **while anyone sleeps in the line, either the side's
//! alarm is set or someone awake is on duty.** Duty falls to the call that takes the alarm down,
//! which hands it to the first sleeper by waking it. That sleeper is now a *scout*. However its
//! call ends, the last scout sets the alarm again or, if the ring lets another call through, wakes
//! the next sleeper. While a scout is out the alarm stays down, so the other side runs without
//! system calls.

use std::collections::VecDeque;

use crate::sync::thread::Thread;
use crate::sync::{Mutex, MutexGuard, lock};

/// Sets the side's alarm, or returns false because a waiter could go on.
pub(super) trait Arm: Fn() -> bool {}
impl<F: Fn() -> bool> Arm for F {}

#[derive(Default)]
pub(super) struct Waiters(Mutex<Line>);

#[derive(Default)]
struct Line {
    /// In order of ticket, so the longest waiter is woken first.
    sleepers: VecDeque<(u64, Thread)>,
    next_ticket: u64,
    /// Waiters that were woken and have neither left nor gone back to sleep.
    scouts: usize,
}

impl Line {
    fn find(&self, ticket: u64) -> Result<usize, usize> {
        self.sleepers.binary_search_by_key(&ticket, |(ticket, _)| *ticket)
    }

    /// Takes the holder of `ticket` out of the sleepers, or else out of the scouts.
    fn withdraw(&mut self, ticket: u64) {
        match self.find(ticket) {
            Ok(index) => _ = self.sleepers.remove(index),
            Err(_) => self.scouts -= 1,
        }
    }
}

/// Restores the rule, for a caller that may be the last one on duty.
fn hand_over(mut line: MutexGuard<'_, Line>, arm: impl Arm) {
    if line.scouts > 0 || line.sleepers.is_empty() || arm() {
        return;
    }
    let first = line.sleepers.pop_front();
    line.scouts += 1;
    drop(line);
    if let Some((_, thread)) = first {
        thread.unpark();
    }
}

impl Waiters {
    /// Answers the alarm that the caller took down.
    pub(super) fn answer_alarm(&self, arm: impl Arm) {
        hand_over(lock(&self.0), arm);
    }

    pub(super) fn wake_all(&self) {
        let mut line = lock(&self.0);
        let sleepers = std::mem::take(&mut line.sleepers);
        line.scouts += sleepers.len();
        drop(line);
        sleepers.into_iter().for_each(|(_, thread)| thread.unpark());
    }
}

/// One call's place in the line, from its first sleep until it returns.
pub(super) struct Place<'a, A: Arm> {
    waiters: &'a Waiters,
    arm: A,
    /// Whoever holds a ticket is either a sleeper or a scout.
    ticket: Option<u64>,
}

impl<'a, A: Arm> Place<'a, A> {
    pub(super) fn new(waiters: &'a Waiters, arm: A) -> Self {
        Self { waiters, arm, ticket: None }
    }

    /// Joins the sleepers, or returns false because the call could go on after all.
    pub(super) fn lie_down(&mut self, thread: Thread) -> bool {
        let mut line = lock(&self.waiters.0);
        if !(self.arm)() {
            return false;
        }
        let ticket = match self.ticket {
            Some(ticket) => {
                line.withdraw(ticket);
                ticket
            }
            None => {
                line.next_ticket += 1;
                line.next_ticket
            }
        };
        self.ticket = Some(ticket);
        let (Ok(index) | Err(index)) = line.find(ticket);
        line.sleepers.insert(index, (ticket, thread));
        true
    }

    pub(super) fn is_asleep(&self) -> bool {
        self.ticket.is_some_and(|ticket| lock(&self.waiters.0).find(ticket).is_ok())
    }
}

impl<A: Arm> Drop for Place<'_, A> {
    #[inline]
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            let mut line = lock(&self.waiters.0);
            line.withdraw(ticket);
            hand_over(line, &self.arm);
        }
    }
}
