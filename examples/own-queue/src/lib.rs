//! A small bounded queue that knows nothing of stress. It stands for yours.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

/// Why a call did nothing.
#[derive(Debug, PartialEq, Eq)]
pub enum Error {
    /// It would have had to wait longer.
    Busy,
    /// The mailbox is closed.
    Closed,
}

/// A bounded FIFO queue for any number of threads.
pub struct Mailbox<T> {
    capacity: usize,
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    items: VecDeque<T>,
    closed: bool,
}

impl<T> Mailbox<T> {
    /// An empty mailbox for `capacity` items.
    pub fn new(capacity: usize) -> Self {
        let state = Mutex::new(State { items: VecDeque::new(), closed: false });
        Self { capacity, state, changed: Condvar::new() }
    }

    /// Adds `item`, waiting at most `patience` for room.
    pub fn put(&self, item: T, patience: Duration) -> Result<(), (Error, T)> {
        let full = |state: &mut State<T>| !state.closed && state.items.len() == self.capacity;
        let (mut state, waited) =
            self.changed.wait_timeout_while(self.state.lock().unwrap(), patience, full).unwrap();
        if state.closed {
            return Err((Error::Closed, item));
        } else if waited.timed_out() {
            return Err((Error::Busy, item));
        }
        state.items.push_back(item);
        self.changed.notify_all();
        Ok(())
    }

    /// Takes the oldest item, waiting at most `patience` for one.
    pub fn take(&self, patience: Duration) -> Result<T, Error> {
        let empty = |state: &mut State<T>| !state.closed && state.items.is_empty();
        let (mut state, _) =
            self.changed.wait_timeout_while(self.state.lock().unwrap(), patience, empty).unwrap();
        let item = state.items.pop_front();
        let item = item.ok_or(if state.closed { Error::Closed } else { Error::Busy })?;
        self.changed.notify_all();
        Ok(item)
    }

    /// Refuses all later items. Those inside can still be taken.
    pub fn close(&self) {
        self.state.lock().unwrap().closed = true;
        self.changed.notify_all();
    }
}
