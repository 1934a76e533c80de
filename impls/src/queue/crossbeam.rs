//! `crossbeam_channel::bounded` with the close and stop that it lacks.
//!
//! A call tries the channel first and only then selects on it and on channels that disconnect at
//! close and stop. A send can be chosen just as the queue closes, so pushes pass a [`Gate`], and pop
//! says closed only after seeing the gate sealed and then the channel empty.

use std::sync::Mutex;
use std::time::Instant;

use crossbeam_channel::{
    Receiver, Sender, TrySendError, at, bounded, never, select, select_biased,
};

use super::bell::Bell;
use super::gate::Gate;
use super::{PopError, PushError, Queue, Refusal, Wait};
use crate::stop::Registration;

/// A [`Queue`] on crossbeam's bounded channel.
pub struct CrossbeamQueue<T> {
    sender: Sender<T>,
    receiver: Receiver<T>,
    gate: Gate,
    closed: Latch,
    sealed: Latch,
    emptied: Bell,
}

/// A channel that carries nothing and becomes ready for good when its sender is dropped.
struct Latch(Mutex<Option<Sender<()>>>, Receiver<()>);

impl Latch {
    fn new() -> Self {
        let (sender, receiver) = bounded(1);
        Self(Mutex::new(Some(sender)), receiver)
    }

    fn open(&self) {
        self.0.lock().expect("nothing panics under this lock").take();
    }
}

impl<T: Send> CrossbeamQueue<T> {
    /// A queue for `capacity` items.
    ///
    /// # Panics
    /// If `capacity` is zero.
    pub fn new(capacity: usize) -> Self {
        assert!(capacity > 0, "a queue needs a capacity of at least 1");
        let (sender, receiver) = bounded(capacity);
        let (closed, sealed) = (Latch::new(), Latch::new());
        Self { sender, receiver, gate: Gate::default(), closed, sealed, emptied: Bell::default() }
    }

    fn push_inside_gate(&self, mut item: T, wait: Wait<'_>) -> Result<(), PushError<T>> {
        loop {
            if wait.is_stopped() {
                return Err(Refusal::Stopped.of(item));
            }
            item = match self.sender.try_send(item) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Full(item) | TrySendError::Disconnected(item)) => item,
            };
            if self.gate.is_closed() {
                return Err(Refusal::Closed.of(item));
            }
            if let Err(why) = wait.may_go_on() {
                return Err(Refusal::from(why).of(item));
            }
            let (stopped, _on_stop) = stop_channel(wait);
            select_biased! {
                recv(stopped) -> _ => {}
                recv(self.closed.1) -> _ => {}
                send(self.sender, item) -> _ => return Ok(()),
                recv(deadline_channel(wait)) -> _ => {}
            }
        }
    }

    fn receive(&self, wait: Wait<'_>) -> Result<T, PopError> {
        loop {
            // Read first: either is a reason to leave only if the channel is empty afterwards.
            let (sealed, may_go_on) = (self.gate.is_sealed(), wait.may_go_on());
            if let Ok(item) = self.receiver.try_recv() {
                return Ok(item);
            }
            if sealed {
                return Err(PopError::Closed);
            }
            may_go_on?;
            let (stopped, _on_stop) = stop_channel(wait);
            select! {
                recv(self.receiver) -> item => return item.or(Err(PopError::Closed)),
                recv(self.sealed.1) -> _ => {}
                recv(stopped) -> _ => {}
                recv(deadline_channel(wait)) -> _ => {}
            }
        }
    }
}

/// A channel that disconnects when a stop request ends `wait`.
fn stop_channel(wait: Wait<'_>) -> (Receiver<()>, Option<Registration>) {
    let mut stopped = never();
    let on_stop = wait.on_stop(|| {
        let sender;
        (sender, stopped) = bounded(1);
        move || drop(sender)
    });
    // A token that can never stop drops its callback at once, which would read as a stop.
    match wait {
        Wait::UntilStopped(stop) if !stop.stop_possible() => (never(), None),
        _ => (stopped, on_stop),
    }
}

fn deadline_channel(wait: Wait<'_>) -> Receiver<Instant> {
    wait.deadline().map_or_else(never, at)
}

impl<T: Send> Queue<T> for CrossbeamQueue<T> {
    fn push_with(&self, item: T, wait: Wait<'_>) -> Result<(), PushError<T>> {
        if !self.gate.enter() {
            return Err(Refusal::Closed.of(item));
        }
        let pushed = self.push_inside_gate(item, wait);
        self.gate.leave();
        pushed
    }

    fn pop_with(&self, wait: Wait<'_>) -> Result<T, PopError> {
        let item = self.receive(wait)?;
        self.emptied.ring_all();
        Ok(item)
    }

    fn close(&self) {
        self.gate.close();
        self.closed.open();
        self.gate.wait_sealed();
        self.sealed.open();
    }

    fn is_closed(&self) -> bool {
        self.gate.is_closed()
    }

    fn len(&self) -> usize {
        self.receiver.len()
    }

    fn wait_empty(&self, wait: Wait<'_>) -> bool {
        self.emptied.wait_for(wait, || self.is_empty().then_some(())).is_ok()
    }
}
