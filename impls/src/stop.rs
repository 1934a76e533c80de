//! Cooperative cancellation: a [`StopSource`] requests, [`StopToken`]s observe.
//!
//! ```
//! use std::time::Duration;
//! use stress_impls::stop::StopSource;
//!
//! let source = StopSource::new();
//! let token = source.token();
//! let sleeper = std::thread::spawn(move || token.sleep(Duration::MAX));
//! source.request_stop();
//! assert!(sleeper.join().unwrap().is_err());
//! ```

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use crate::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use crate::sync::thread::{self, ThreadId};
use crate::sync::{Arc, Condvar, Mutex, MutexGuard, is_past, lock, wait};

/// A wait was ended by a stop request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a stop was requested")]
pub struct Stopped;

#[derive(Default)]
struct Shared {
    /// Set under `listeners`' lock; read without it.
    requested: AtomicBool,
    sources: AtomicUsize,
    listeners: Mutex<Listeners>,
    /// Signals the request, and the end of each callback.
    changed: Condvar,
}

#[derive(Default)]
struct Listeners {
    callbacks: BTreeMap<u64, Box<dyn FnOnce() + Send>>,
    next_id: u64,
    running: Option<(u64, ThreadId)>,
    /// Threads waiting on `changed`. A notify costs a system call even when there are none.
    waiting: usize,
}

impl Shared {
    fn wait<'a>(
        &self,
        mut listeners: MutexGuard<'a, Listeners>,
        deadline: Option<Instant>,
    ) -> MutexGuard<'a, Listeners> {
        listeners.waiting += 1;
        listeners = wait(&self.changed, listeners, deadline);
        listeners.waiting -= 1;
        listeners
    }
}

/// The side that can request a stop. Clones share one state.
pub struct StopSource(Arc<Shared>);

impl StopSource {
    /// A source with no stop requested.
    pub fn new() -> Self {
        Self::sharing(Arc::new(Shared::default()))
    }

    fn sharing(shared: Arc<Shared>) -> Self {
        shared.sources.fetch_add(1, Ordering::Relaxed);
        Self(shared)
    }

    /// A token that observes this source.
    pub fn token(&self) -> StopToken {
        StopToken(Some(self.0.clone()))
    }

    /// Whether a stop was requested.
    pub fn stop_requested(&self) -> bool {
        self.0.requested.load(Ordering::Acquire)
    }

    /// Requests the stop and runs the callbacks on this thread. Returns false if it was
    /// requested before.
    ///
    /// # Panics
    /// If a callback does, once all the others have run.
    pub fn request_stop(&self) -> bool {
        let shared = &*self.0;
        let mut listeners = lock(&shared.listeners);
        if shared.requested.swap(true, Ordering::AcqRel) {
            return false;
        }
        let mut first_panic = None;
        loop {
            let next = listeners.callbacks.pop_first();
            listeners.running = next.as_ref().map(|(id, _)| (*id, thread::current().id()));
            let anyone_waits = listeners.waiting > 0;
            drop(listeners);
            if anyone_waits {
                shared.changed.notify_all();
            }
            let Some((_, callback)) = next else { break };
            first_panic = first_panic.or(catch_unwind(AssertUnwindSafe(callback)).err());
            listeners = lock(&shared.listeners);
        }
        if let Some(panic) = first_panic {
            resume_unwind(panic);
        }
        true
    }
}

impl Default for StopSource {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for StopSource {
    fn clone(&self) -> Self {
        Self::sharing(self.0.clone())
    }
}

impl Drop for StopSource {
    fn drop(&mut self) {
        // Release: whoever sees no source left also sees this one's request.
        self.0.sources.fetch_sub(1, Ordering::Release);
    }
}

/// The side that observes a stop request. The default token is never stopped.
#[derive(Clone, Default)]
pub struct StopToken(Option<Arc<Shared>>);

impl StopToken {
    /// Whether a stop was requested.
    #[inline]
    pub fn stop_requested(&self) -> bool {
        (self.0.as_ref()).is_some_and(|shared| shared.requested.load(Ordering::Acquire))
    }

    /// Whether a stop was requested, or a source is left that could request one.
    pub fn stop_possible(&self) -> bool {
        // Sources first: the last one may request and go between the two reads.
        (self.0.as_ref()).is_some_and(|shared| shared.sources.load(Ordering::Acquire) > 0)
            || self.stop_requested()
    }

    /// Runs `callback` on the requesting thread, or here and now if the stop came first.
    pub fn on_stop(&self, callback: impl FnOnce() + Send + 'static) -> Registration {
        let Some(shared) = &self.0 else {
            return Registration(None);
        };
        let mut listeners = lock(&shared.listeners);
        if self.stop_requested() {
            drop(listeners);
            callback();
            return Registration(None);
        }
        let id = listeners.next_id;
        listeners.next_id += 1;
        listeners.callbacks.insert(id, Box::new(callback));
        Registration(Some((shared.clone(), id)))
    }

    /// Sleeps for `duration`, or until a stop is requested. `Duration::MAX` means for ever.
    pub fn sleep(&self, duration: Duration) -> Result<(), Stopped> {
        let Some(shared) = &self.0 else {
            std::thread::sleep(duration);
            return Ok(());
        };
        let deadline = Instant::now().checked_add(duration);
        let mut listeners = lock(&shared.listeners);
        while !self.stop_requested() {
            if is_past(deadline) {
                return Ok(());
            }
            listeners = shared.wait(listeners, deadline);
        }
        Err(Stopped)
    }
}

impl fmt::Debug for StopToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StopToken").field(&self.stop_requested()).finish()
    }
}

/// Keeps a callback registered. Dropping it waits for a run in progress on another thread.
#[must_use = "dropping the registration removes the callback"]
pub struct Registration(Option<(Arc<Shared>, u64)>);

impl Drop for Registration {
    fn drop(&mut self) {
        let Some((shared, id)) = &self.0 else { return };
        let runs_elsewhere = |(running, on)| running == *id && on != thread::current().id();
        let mut listeners = lock(&shared.listeners);
        let never_ran = listeners.callbacks.remove(id);
        while listeners.running.is_some_and(runs_elsewhere) {
            listeners = shared.wait(listeners, None);
        }
        // What the callback captured may itself use the token when dropped.
        drop(listeners);
        drop(never_ran);
    }
}
