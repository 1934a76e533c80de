//! A blocked thread, as the system sees it.

use std::sync::OnceLock;
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use stress_impls::adapter::Rule;

use crate::check::watch::WATCH;
use crate::os::{Activity, Thread, ThreadState};
use crate::threads::spawn;

/// The pause between two looks at the waiter.
pub(super) const LOOK: Duration = Duration::from_micros(500);
/// More than this in one call is no short spin.
const MOST_CPU: Duration = Duration::from_millis(30);
const MOST_NAPS: u64 = 100;
const MOST_SWITCHES: u64 = 2000;
/// A waiter that could go on, and still sleeps at this many looks, was not woken.
const SLEEPY_LOOKS: usize = 40;

/// A thread in a call, as seen from outside.
pub(super) struct Waiter<'scope, R> {
    pub(super) handle: ScopedJoinHandle<'scope, R>,
    thread: &'scope OnceLock<Option<Thread>>,
}

impl<R> Waiter<'_, R> {
    /// Its state after a pause. `None` once it has left, or where the system does not say.
    pub(super) fn look(&self, pause: Duration) -> Option<ThreadState> {
        thread::sleep(pause);
        WATCH.beat();
        let state = self.thread.wait().and_then(Thread::state);
        state.filter(|_| !self.handle.is_finished())
    }

    /// Watches until it sleeps soundly, and says what it used if that was too much.
    pub(super) fn falls_asleep(&self) -> Option<String> {
        let (mut last, mut still) = (self.look(LOOK)?, 0);
        for _ in 0..if WATCH.wants(Rule::IdleCpu) { 4000 } else { 10 } {
            let now = self.look(LOOK)?;
            still = if now == last && now.activity == Activity::Asleep { still + 1 } else { 0 };
            if still == 3 {
                break;
            } else if now.cpu > MOST_CPU || now.naps > MOST_NAPS || now.switches() > MOST_SWITCHES {
                let (cpu, switches) = (now.cpu, now.switches());
                return Some(format!("used {cpu:?} of CPU and {switches} context switches"));
            }
            last = now;
        }
        None
    }

    pub(super) fn sleeps_on(&self) -> bool {
        let first = self.look(Duration::ZERO).filter(|state| state.activity == Activity::Asleep);
        first.is_some() && (0..SLEEPY_LOOKS).all(|_| self.look(LOOK) == first)
    }
}

/// Runs `call` on a thread of its own while `watch` looks on.
pub(super) fn watching<R: Send, W>(
    call: impl FnOnce() -> R + Send,
    watch: impl FnOnce(&Waiter<'_, R>) -> W,
) -> (R, W) {
    let thread = &OnceLock::new();
    thread::scope(|scope| {
        let handle = spawn(scope, move || {
            thread.get_or_init(Thread::current);
            call()
        });
        let waiter = Waiter { handle, thread };
        let seen = watch(&waiter);
        (waiter.handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), seen)
    })
}
