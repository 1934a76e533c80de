//! Sleeping and waking, and the mistakes in them.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use crossbeam_utils::CachePadded;

use super::Flaw;
use crate::queue::{GaveUp, Wait};
use crate::stop::Registration;
use crate::sync::thread::{self, Thread};
use crate::sync::{self, Arc, Condvar, Mutex, MutexGuard, lock};

/// What a thread can wait for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Room,
    Item,
    Empty,
}

pub(super) struct State<T> {
    pub(super) items: VecDeque<T>,
    /// How many items have left, which gives each slot a lasting number.
    pub(super) popped: usize,
    waiters: [Vec<Thread>; 3],
}

pub(super) type Locked<'a, T> = MutexGuard<'a, State<T>>;

/// The state of a queue, and the means to wait for it to change.
pub(super) struct Monitor<T> {
    flaw: Option<Flaw>,
    pub(super) state: CachePadded<Mutex<State<T>>>,
    closed: CachePadded<AtomicBool>,
    condvars: [CachePadded<Condvar>; 3],
    other_lock: Mutex<()>,
}

impl<T: Send + 'static> Monitor<T> {
    pub(super) fn new(flaw: Option<Flaw>) -> Self {
        let state = State { items: VecDeque::new(), popped: 0, waiters: Default::default() };
        Self {
            flaw,
            state: Mutex::new(state).into(),
            closed: Default::default(),
            condvars: Default::default(),
            other_lock: Mutex::new(()),
        }
    }

    pub(super) fn has(&self, flaw: Flaw) -> bool {
        self.flaw == Some(flaw)
    }

    fn condvar(&self, need: Need) -> &Condvar {
        let shared = self.has(Flaw::OneCondvar) && need == Need::Room;
        &self.condvars[if shared { Need::Item } else { need } as usize]
    }

    /// Has a stop request wake this waiter. It must be dropped with the queue unlocked.
    pub(super) fn listen(this: &Arc<Self>, need: Need, wait: Wait<'_>) -> Option<Registration> {
        if this.has(Flaw::StopCannotWake) {
            return None;
        }
        wait.on_stop(|| {
            let this = this.clone();
            move || {
                drop(lock(&this.state));
                this.condvar(need).notify_all();
            }
        })
    }

    /// Returns once `ready`, with the lock held.
    pub(super) fn wait_until(
        &self,
        need: Need,
        mut wait: Wait<'_>,
        ready: impl Fn(&State<T>) -> bool,
    ) -> Result<Locked<'_, T>, GaveUp> {
        let timeout = wait.deadline().map(|end| end.saturating_duration_since(Instant::now()));
        let mut state = self.enter(need, wait)?;
        while !ready(&state) {
            wait.may_go_on()?;
            state.waiters[need as usize].push(thread::current());
            state = self.sleep(need, state, wait.deadline());
            let expired = sync::is_past(wait.deadline());
            if !(expired && self.has(Flaw::WaiterLeftBehind)) {
                let (waiters, me) = (&mut state.waiters[need as usize], thread::current().id());
                let place = waiters.iter().rposition(|waiter| waiter.id() == me);
                waiters.swap_remove(place.expect("only a waiter takes itself off the list"));
            }
            match (self.flaw, timeout) {
                (Some(Flaw::IfForWhile), _) if need == Need::Item && wait.may_go_on().is_ok() => {
                    break;
                }
                (Some(Flaw::SwallowedWakeUp), _) => wait.may_go_on()?,
                (Some(Flaw::TimeoutRestarts), Some(all)) if !expired => wait = Wait::at_most(all),
                _ => {}
            }
        }
        Ok(state)
    }

    fn enter(&self, need: Need, wait: Wait<'_>) -> Result<Locked<'_, T>, GaveUp> {
        match (self.flaw, need, wait) {
            (Some(Flaw::FalseFull), Need::Room, Wait::Never)
            | (Some(Flaw::FalseEmpty), Need::Item, Wait::Never) => {
                self.state.try_lock().or(Err(GaveUp::WouldBlock))
            }
            _ => Ok(lock(&self.state)),
        }
    }

    fn sleep<'a>(
        &'a self,
        need: Need,
        state: Locked<'a, T>,
        end: Option<Instant>,
    ) -> Locked<'a, T> {
        match self.flaw {
            Some(Flaw::BusyWait) => drop(state),
            Some(Flaw::OtherLock) => {
                drop(state);
                drop(sync::wait(self.condvar(need), lock(&self.other_lock), end));
            }
            _ => return sync::wait(self.condvar(need), state, end),
        }
        lock(&self.state)
    }

    /// Unlocks, and tells those who wait that `need` is met.
    pub(super) fn announce(&self, state: Locked<'_, T>, need: Need) {
        let waited_for = |need: Need| !state.waiters[need as usize].is_empty();
        let skipped = self.has(Flaw::EdgeNotify) && need == Need::Item && state.items.len() > 1;
        let wake = waited_for(need) && !skipped;
        let emptied = state.items.is_empty() && waited_for(Need::Empty);
        drop(state);
        if emptied && !self.has(Flaw::EmptyUnannounced) {
            self.condvar(Need::Empty).notify_all();
        }
        match self.flaw {
            _ if !wake => {}
            // Waking everyone is sound, and is the kind of queue in which these two are found.
            Some(Flaw::TimeoutRestarts | Flaw::IfForWhile) => self.condvar(need).notify_all(),
            _ => self.condvar(need).notify_one(),
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }

    /// Closes, and wakes those who wait for these `needs`.
    pub(super) fn close(&self, needs: &[Need]) {
        let held = (!self.has(Flaw::FlagOutsideMutex)).then(|| lock(&self.state));
        self.closed.store(true, SeqCst);
        drop(held);
        for &need in needs {
            match self.flaw {
                Some(Flaw::CloseForgetsProducers) if need == Need::Room => {}
                Some(Flaw::CloseNotifiesOne) => self.condvar(need).notify_one(),
                _ => self.condvar(need).notify_all(),
            }
        }
    }
}
