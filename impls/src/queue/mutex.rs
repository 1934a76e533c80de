//! The textbook queue: one mutex, and a condition variable for each thing to wait for.

use std::collections::VecDeque;

use super::{GaveUp, PopError, PushError, Queue, Refusal, Wait};
use crate::sync::{self, Arc, Condvar, Mutex, MutexGuard, lock};

/// Whom a push or pop wakes, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notify {
    /// One waiter, after unlocking.
    One,
    /// One waiter, before unlocking.
    OneWhileLocked,
    /// Every waiter, after unlocking: the thundering herd.
    All,
}

/// A [`Queue`] on a mutex and condition variables.
pub struct MutexQueue<T> {
    shared: Arc<Shared<T>>,
    capacity: usize,
    notify: Notify,
}

/// What a thread can wait for. Indexes `conditions` and `waiting`.
#[derive(Clone, Copy)]
enum Condition {
    Room,
    Item,
    Empty,
}

struct Shared<T> {
    state: Mutex<State<T>>,
    conditions: [Condvar; 3],
}

struct State<T> {
    items: VecDeque<T>,
    closed: bool,
    /// A notify costs a system call even when nobody waits, so waiters are counted.
    waiting: [usize; 3],
}

type Locked<'a, T> = MutexGuard<'a, State<T>>;

impl<T: Send + 'static> MutexQueue<T> {
    /// A queue for `capacity` items that wakes one waiter at a time.
    ///
    /// # Panics
    /// If `capacity` is zero.
    pub fn new(capacity: usize) -> Self {
        Self::with_notify(capacity, Notify::One)
    }

    /// As [`new`](Self::new), with another way of waking.
    pub fn with_notify(capacity: usize, notify: Notify) -> Self {
        assert!(capacity > 0, "a queue needs a capacity of at least 1");
        let state = State { items: VecDeque::new(), closed: false, waiting: [0; 3] };
        let shared = Shared { state: Mutex::new(state), conditions: Default::default() };
        Self { shared: Arc::new(shared), capacity, notify }
    }

    /// Waits until `ready`, then hands the lock to `then`, which learns whether the wait ran out.
    fn when<R>(
        &self,
        condition: Condition,
        wait: Wait<'_>,
        ready: impl Fn(&State<T>) -> bool,
        then: impl FnOnce(Locked<'_, T>, Result<(), GaveUp>) -> R,
    ) -> R {
        let index = condition as usize;
        // Declared before the guard, so dropped after it: the callback takes the lock.
        let mut on_stop = None;
        let mut state = lock(&self.shared.state);
        while !ready(&state) {
            if let Err(why) = wait.may_go_on() {
                return then(state, Err(why));
            }
            if on_stop.is_none() && matches!(wait, Wait::UntilStopped(_)) {
                drop(state);
                let shared = self.shared.clone();
                on_stop = wait.on_stop(|| {
                    move || {
                        // Taking the lock waits for a waiter between its check and its sleep.
                        drop(lock(&shared.state));
                        shared.conditions[index].notify_all();
                    }
                });
                state = lock(&self.shared.state);
                continue;
            }
            state.waiting[index] += 1;
            state = sync::wait(&self.shared.conditions[index], state, wait.deadline());
            state.waiting[index] -= 1;
        }
        then(state, Ok(()))
    }

    fn unlock_and_notify(&self, state: Locked<'_, T>, condition: Condition) {
        if state.waiting[condition as usize] == 0 {
            return;
        }
        let _held = (self.notify == Notify::OneWhileLocked).then_some(state);
        let condvar = &self.shared.conditions[condition as usize];
        match self.notify {
            Notify::One | Notify::OneWhileLocked => condvar.notify_one(),
            Notify::All => condvar.notify_all(),
        }
    }
}

impl<T: Send + 'static> Queue<T> for MutexQueue<T> {
    fn push_with(&self, item: T, wait: Wait<'_>) -> Result<(), PushError<T>> {
        let ready = |state: &State<T>| state.closed || state.items.len() < self.capacity;
        self.when(Condition::Room, wait, ready, |mut state, waited| match waited {
            Err(why) => Err(Refusal::from(why).of(item)),
            Ok(()) if wait.is_stopped() => {
                // This thread may have been woken for the room that it now leaves unused.
                self.unlock_and_notify(state, Condition::Room);
                Err(Refusal::Stopped.of(item))
            }
            Ok(()) if state.closed => Err(Refusal::Closed.of(item)),
            Ok(()) => {
                state.items.push_back(item);
                self.unlock_and_notify(state, Condition::Item);
                Ok(())
            }
        })
    }

    fn pop_with(&self, wait: Wait<'_>) -> Result<T, PopError> {
        let ready = |state: &State<T>| state.closed || !state.items.is_empty();
        self.when(Condition::Item, wait, ready, |mut state, waited| {
            waited?;
            let item = state.items.pop_front().ok_or(PopError::Closed)?;
            if state.items.is_empty() && state.waiting[Condition::Empty as usize] > 0 {
                self.shared.conditions[Condition::Empty as usize].notify_all();
            }
            self.unlock_and_notify(state, Condition::Room);
            Ok(item)
        })
    }

    fn close(&self) {
        lock(&self.shared.state).closed = true;
        self.shared.conditions.iter().for_each(Condvar::notify_all);
    }

    fn is_closed(&self) -> bool {
        lock(&self.shared.state).closed
    }

    fn len(&self) -> usize {
        lock(&self.shared.state).items.len()
    }

    fn wait_empty(&self, wait: Wait<'_>) -> bool {
        let ready = |state: &State<T>| state.items.is_empty();
        self.when(Condition::Empty, wait, ready, |_, waited| waited.is_ok())
    }
}
