//! The background thread, and how it is woken.
//!
//! The alarm holds a moment for each shard that is no later than the top of its heap. A client
//! that puts a new deadline on top brings that moment forward, and wakes the expirer only if it
//! would sleep past it. The expirer clears a shard's moment before it purges the shard and brings
//! it forward afterwards, so a deadline that arrives in between is kept.

use std::sync::TryLockError;
use std::time::{Duration, Instant};

use super::shard::Shard;
use super::{Moment, SHARDS, Shared};
use crate::sync::{Condvar, Mutex, MutexGuard, lock, thread, wait};

const NEVER: Moment = Moment::MAX;
/// How soon a shard that was locked is tried again.
const RETRY: Duration = Duration::from_micros(50);
/// A round that removes this many keys is part of a mass expiry.
const LONG_ROUND: usize = 2048;

/// The expirer's two judgements. Only planted faults have any but [`Sound`]'s.
pub(crate) trait Habits: 'static {
    /// Whether a heap entry still stands for its key's deadline.
    fn is_current(timer: Moment, key: Option<Moment>) -> bool {
        key == Some(timer)
    }

    /// While it sleeps until `nearest`, deadlines before the answer wake it.
    fn wake_before(nearest: Moment) -> Option<Moment> {
        Some(nearest)
    }
}

pub(super) struct Sound;

impl Habits for Sound {}

pub(super) struct Alarm {
    state: Mutex<State>,
    bell: Condvar,
}

struct State {
    nearest: [Moment; SHARDS],
    /// `None` while the expirer is awake, or already woken.
    wake_before: Option<Moment>,
    stopped: bool,
    wake_ups: u64,
}

impl Default for Alarm {
    fn default() -> Self {
        let state =
            State { nearest: [NEVER; SHARDS], wake_before: None, stopped: false, wake_ups: 0 };
        Self { state: Mutex::new(state), bell: Condvar::new() }
    }
}

impl Alarm {
    pub(super) fn bring_forward(&self, shard: usize, deadline: Moment) {
        let mut state = lock(&self.state);
        state.nearest[shard] = state.nearest[shard].min(deadline);
        if state.wake_before.take_if(|planned| deadline < *planned).is_some() {
            drop(state);
            self.bell.notify_one();
        }
    }

    pub(super) fn stop(&self) {
        lock(&self.state).stopped = true;
        self.bell.notify_one();
    }

    pub(super) fn wake_ups(&self) -> u64 {
        lock(&self.state).wake_ups
    }

    /// Sleeps until some shards are due, and lists them. Returns false once stopped.
    fn wait_for_due<H: Habits>(&self, epoch: Instant, due: &mut Vec<usize>) -> bool {
        let mut state = lock(&self.state);
        while !state.stopped {
            let (now, nearest) = (epoch.elapsed(), *state.nearest.iter().min().unwrap_or(&NEVER));
            if nearest <= now {
                due.extend((0..SHARDS).filter(|&shard| state.nearest[shard] <= now));
                due.iter().for_each(|&shard| state.nearest[shard] = NEVER);
                return true;
            }
            state.wake_before = H::wake_before(nearest);
            state = wait(&self.bell, state, epoch.checked_add(nearest));
            state.wake_before = None;
            state.wake_ups += 1;
        }
        false
    }
}

/// Takes one batch from each due shard in turn, so that no client waits for more than one batch.
pub(super) fn run<H: Habits>(shared: &Shared) {
    let (mut due, mut expired) = (Vec::new(), Vec::new());
    while shared.alarm.wait_for_due::<H>(shared.epoch, &mut due) {
        let (now, mut removed) = (shared.epoch.elapsed(), 0);
        for index in due.drain(..) {
            // A client that lost its core inside one shard must not hold up the others' keys.
            let next = try_lock(&shared.shards[index]).map_or(now + RETRY, |mut shard| {
                shard.purge::<H>(now, &mut expired);
                shard.nearest().unwrap_or(NEVER)
            });
            shared.alarm.bring_forward(index, next);
            removed += expired.len();
            // Values are freed here, outside the lock.
            expired.drain(..).for_each(|(timer, _)| shared.report(&timer.key, timer.deadline));
        }
        if removed >= LONG_ROUND {
            // Better to give up the core now than to lose it while holding a lock.
            thread::yield_now();
        }
    }
}

fn try_lock(shard: &Mutex<Shard>) -> Option<MutexGuard<'_, Shard>> {
    match shard.try_lock() {
        Ok(shard) => Some(shard),
        // Loom has no clock to retry by.
        Err(TryLockError::WouldBlock) if !cfg!(stress_loom) => None,
        Err(other) => {
            drop(other);
            Some(lock(shard))
        }
    }
}
