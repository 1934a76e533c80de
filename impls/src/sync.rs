//! The primitives that loom replaces when built with `--cfg stress_loom`.

use std::sync::PoisonError;
use std::time::Instant;

#[cfg(stress_loom)]
pub(crate) use loom::{cell::UnsafeCell, hint, sync::*, thread};
#[cfg(not(stress_loom))]
pub(crate) use std::{hint, sync::*, thread};

/// Locks, ignoring poison: no critical section in this crate leaves its state half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits once on `condvar`: until notified, woken spuriously or past `deadline`.
pub(crate) fn wait<'a, T>(
    condvar: &Condvar,
    guard: MutexGuard<'a, T>,
    deadline: Option<Instant>,
) -> MutexGuard<'a, T> {
    match deadline {
        None => condvar.wait(guard).unwrap_or_else(PoisonError::into_inner),
        Some(deadline) => {
            let left = deadline.saturating_duration_since(Instant::now());
            let woken = condvar.wait_timeout(guard, left);
            woken.unwrap_or_else(PoisonError::into_inner).0
        }
    }
}

/// Parks once: until unparked, woken spuriously or past `deadline`.
pub(crate) fn park(deadline: Option<Instant>) {
    match deadline {
        None => thread::park(),
        Some(end) => std::thread::park_timeout(end.saturating_duration_since(Instant::now())),
    }
}

/// Whether `deadline` has passed. `None` never does.
pub(crate) fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

/// Waits for a thread that is a few instructions from done, but may have lost its core.
pub(crate) fn wait_out<R>(mut done: impl FnMut() -> Option<R>) -> R {
    let backoff = crossbeam_utils::Backoff::new();
    loop {
        match done() {
            Some(result) => return result,
            None if cfg!(stress_loom) => thread::yield_now(),
            // A yield does not give the core to a thread of lower priority; a sleep does.
            None if backoff.is_completed() => {
                std::thread::sleep(std::time::Duration::from_micros(1))
            }
            None => backoff.snooze(),
        }
    }
}

/// `std`'s cell behind loom's interface.
#[cfg(not(stress_loom))]
pub(crate) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

#[cfg(not(stress_loom))]
impl<T> UnsafeCell<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(value.into())
    }

    pub(crate) fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
        access(self.0.get())
    }
}
