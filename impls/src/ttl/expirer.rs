//! The background thread, and how it is woken.
//!
//! The alarm holds a moment for each shard that is no later than the top of its heap. A client
//! that puts a new deadline on top brings that moment forward, and wakes the expirer only if it
//! would sleep past it. The expirer clears a shard's moment before it purges the shard and brings
//! it forward afterwards, so a deadline that arrives in between is kept.

use std::time::Instant;

use super::{Moment, SHARDS, Shared};
use crate::sync::{Condvar, Mutex, lock, thread, wait};

const NEVER: Moment = Moment::MAX;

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
        let (now, mut backlog) = (shared.epoch.elapsed(), false);
        for index in due.drain(..) {
            let mut shard = lock(&shared.shards[index]);
            shard.purge::<H>(now, &mut expired);
            let nearest = shard.nearest().unwrap_or(NEVER);
            drop(shard);
            shared.alarm.bring_forward(index, nearest);
            backlog |= nearest <= now;
            // Values are freed here, outside the lock.
            expired.drain(..).for_each(|(timer, _)| shared.report(&timer.key, timer.deadline));
        }
        if backlog {
            // Better to give up the core now than to lose it while holding a lock.
            thread::yield_now();
        }
    }
}
