//! Pushing and popping, and the mistakes in them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use super::Flaw;
use super::waiting::{Locked, Monitor, Need, State};
use crate::adapter::Item;
use crate::queue::{GaveUp, PopError, PushError, Queue, Refusal, Wait};
use crate::sync::{Arc, lock};

/// A queue on a mutex and condition variables that makes one mistake.
pub struct Flawed<T: Item> {
    pub(super) monitor: Arc<Monitor<T>>,
    capacity: usize,
    late_length: AtomicUsize,
}

impl<T: Item> Flawed<T> {
    pub(super) fn new(capacity: usize, flaw: Option<Flaw>) -> Self {
        let capacity = match flaw {
            Some(Flaw::OneTooMany) => capacity + 1,
            Some(Flaw::RoundedCapacity) => capacity.next_power_of_two(),
            _ => capacity,
        };
        Self { monitor: Arc::new(Monitor::new(flaw)), capacity, late_length: AtomicUsize::new(0) }
    }

    fn has(&self, flaw: Flaw) -> bool {
        self.monitor.has(flaw)
    }

    fn wait_for(&self, timeout: Duration) -> Wait<'static> {
        let now = Instant::now();
        match now.checked_add(timeout) {
            None if self.has(Flaw::MaxTimeoutPanics) => Wait::Until(now + timeout),
            None if self.has(Flaw::MaxTimeoutExpires) => Wait::Until(now),
            deadline => deadline.map_or(Wait::Forever, Wait::Until),
        }
    }

    fn store(&self, mut state: Locked<'_, T>, item: T) {
        if self.has(Flaw::PublishedEarly) {
            // The default item stands for whatever an unwritten slot holds.
            let slot = state.popped + state.items.len();
            state.items.push_back(T::default());
            self.monitor.announce(state, Need::Item);
            let mut state = lock(&self.monitor.state);
            if let Some(place) = slot.checked_sub(state.popped) {
                state.items[place] = item;
            }
        } else {
            state.items.push_back(item);
            self.monitor.announce(state, Need::Item);
        }
        if self.has(Flaw::LateLength) {
            self.late_length.fetch_add(1, SeqCst);
        }
    }

    fn take<'a>(&'a self, mut state: Locked<'a, T>) -> Option<T> {
        let item = if self.has(Flaw::PeekThenRemove) {
            let copy = state.items.front()?.clone();
            drop(state);
            state = lock(&self.monitor.state);
            state.items.pop_front();
            copy
        } else if self.has(Flaw::SwapRemove) {
            state.items.swap_remove_back(0)?
        } else {
            state.items.pop_front()?
        };
        state.popped += 1;
        self.monitor.announce(state, Need::Room);
        if self.has(Flaw::LateLength) {
            self.late_length.fetch_sub(1, SeqCst);
        }
        Some(item)
    }
}

impl<T: Item> Queue<T> for Flawed<T> {
    fn push_with(&self, item: T, wait: Wait<'_>) -> Result<(), PushError<T>> {
        let _on_stop = Monitor::listen(&self.monitor, Need::Room, wait);
        let has_room = |state: &State<T>| state.items.len() < self.capacity;
        let ready = |state: &State<T>| self.is_closed() || has_room(state);
        let state = match self.monitor.wait_until(Need::Room, wait, ready) {
            Ok(state) => state,
            Err(why) => {
                if why == GaveUp::TimedOut && self.has(Flaw::DoubleDrop) {
                    drop_bitwise_copy(&item);
                }
                return Err(Refusal::from(why).of(item));
            }
        };
        if wait.is_stopped() && !self.has(Flaw::PushAfterStop) {
            self.monitor.announce(state, Need::Room);
            return Err(Refusal::Stopped.of(item));
        }
        if self.is_closed() && !(self.has(Flaw::PushAfterClose) && has_room(&state)) {
            return Err(Refusal::Closed.of(item));
        }
        self.store(state, item);
        Ok(())
    }

    fn pop_with(&self, wait: Wait<'_>) -> Result<T, PopError> {
        let _on_stop = Monitor::listen(&self.monitor, Need::Item, wait);
        let ready = |state: &State<T>| self.is_closed() || !state.items.is_empty();
        let state = self.monitor.wait_until(Need::Item, wait, ready)?;
        if self.has(Flaw::ClosedBeforeDrained) && self.is_closed() {
            return Err(PopError::Closed);
        }
        self.take(state).ok_or(PopError::Closed)
    }

    fn push_timeout(&self, item: T, timeout: Duration) -> Result<(), PushError<T>> {
        self.push_with(item, self.wait_for(timeout))
    }

    fn pop_timeout(&self, timeout: Duration) -> Result<T, PopError> {
        self.pop_with(self.wait_for(timeout))
    }

    fn close(&self) {
        self.monitor.close(&[Need::Item, Need::Room]);
    }

    fn is_closed(&self) -> bool {
        self.monitor.is_closed()
    }

    fn len(&self) -> usize {
        match self.has(Flaw::LateLength) {
            true => self.late_length.load(SeqCst),
            false => lock(&self.monitor.state).items.len(),
        }
    }

    fn wait_empty(&self, wait: Wait<'_>) -> bool {
        let _on_stop = Monitor::listen(&self.monitor, Need::Empty, wait);
        self.monitor.wait_until(Need::Empty, wait, |state| state.items.is_empty()).is_ok()
    }
}

impl<T: Item> Drop for Flawed<T> {
    fn drop(&mut self) {
        if self.has(Flaw::Leak) {
            lock(&self.monitor.state).items.drain(..).for_each(std::mem::forget);
        }
    }
}

/// Runs the destructor of an item that lives on, if it is one of the checker's probes. Only they
/// count their drops, and any other item might free its memory twice.
fn drop_bitwise_copy<T>(item: &T) {
    let name = std::any::type_name::<T>();
    if name.starts_with("stress_scenarios::") && name.ends_with("::Probe") {
        // SAFETY: a probe is plain numbers and owns nothing. Its destructor only counts.
        drop(unsafe { std::ptr::read(item) });
    }
}
