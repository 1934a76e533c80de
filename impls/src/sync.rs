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
#[cfg(not(stress_loom))]
pub(crate) fn park(deadline: Option<Instant>) {
    match deadline {
        None => thread::park(),
        Some(end) => thread::park_timeout(end.saturating_duration_since(Instant::now())),
    }
}

/// Ends one thread's current or next [`park`].
#[cfg(not(stress_loom))]
pub(crate) struct Unparker(thread::Thread);

#[cfg(not(stress_loom))]
impl Unparker {
    pub(crate) fn current() -> Self {
        Self(thread::current())
    }

    pub(crate) fn unpark(&self) {
        self.0.unpark();
    }
}

#[cfg(stress_loom)]
pub(crate) use modelled::{Unparker, back_off, park};

/// loom's own `unpark` also wakes a thread that waits for a lock, so parking is modelled here.
#[cfg(stress_loom)]
mod modelled {
    use super::*;

    #[derive(Clone, Default)]
    pub(crate) struct Unparker(std::sync::Arc<(Mutex<bool>, Condvar)>);

    loom::thread_local!(static OWN: Unparker = Unparker::default());

    impl Unparker {
        pub(crate) fn current() -> Self {
            OWN.with(Self::clone)
        }

        pub(crate) fn unpark(&self) {
            *lock(&self.0.0) = true;
            self.0.1.notify_one();
        }
    }

    pub(crate) fn back_off(round: u32) {
        // Two spinners could take turns for ever, and a third round shows nothing new.
        (round == 2).then(loom::skip_branch);
        thread::yield_now();
    }

    pub(crate) fn park(_: Option<Instant>) {
        let own = Unparker::current();
        let mut unparked = lock(&own.0.0);
        while !std::mem::take(&mut *unparked) {
            unparked = wait(&own.0.1, unparked, None);
        }
    }
}

/// Whether `deadline` has passed. `None` never does.
pub(crate) fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

/// Waits for a thread that is a few instructions from done, but may have lost its core.
#[inline]
pub(crate) fn wait_out<R>(mut done: impl FnMut() -> Option<R>) -> R {
    let mut round = 0u32;
    loop {
        match done() {
            Some(result) => return result,
            None => back_off(round),
        }
        round = round.saturating_add(1);
    }
}

#[cfg(not(stress_loom))]
fn back_off(round: u32) {
    match round {
        ..6 => (0..1 << round).for_each(|_| hint::spin_loop()),
        6..10 => thread::yield_now(),
        // A yield does not give the core to a thread of lower priority; a sleep does.
        _ => thread::sleep(std::time::Duration::from_micros(10)),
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
