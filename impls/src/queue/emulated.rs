//! The whole [`Queue`] contract on top of any adapter's non-blocking calls.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::SeqCst;

use crossbeam_utils::CachePadded;

use super::bell::Bell;
use super::gate::Gate;
use super::{PopError, PushError, Queue, Refusal, Wait};
use crate::adapter::Adapter;
use crate::sync::{Mutex, MutexGuard, lock};

/// Handles per side. Threads spread over them, so that they rarely queue for one.
const HANDLES: usize = 16;

/// A [`Queue`] whose items travel through `A`, while close, stop and all waiting are done here.
pub struct Emulated<A: Adapter<T>, T> {
    senders: Handles<A::Sender>,
    receivers: Handles<A::Receiver>,
    gate: Gate,
    /// Counted after each call, so it can be briefly out of range.
    len: AtomicIsize,
    capacity: usize,
    room: Bell,
    items: Bell,
    emptied: Bell,
}

struct Handles<H>(Vec<CachePadded<Mutex<H>>>);

impl<H> Handles<H> {
    fn new(first: H, clone: Option<fn(&H) -> H>) -> Self {
        let clones = clone.into_iter().cycle().take(HANDLES - 1);
        let mut all: Vec<_> = clones.map(|clone| clone(&first)).collect();
        all.push(first);
        Self(all.into_iter().map(|handle| Mutex::new(handle).into()).collect())
    }

    fn mine(&self) -> MutexGuard<'_, H> {
        thread_local! {
            static HOME: u64 =
                BuildHasherDefault::<DefaultHasher>::default().hash_one(std::thread::current().id());
        }
        lock(&self.0[HOME.with(|home| *home as usize) % self.0.len()])
    }
}

impl<A: Adapter<T>, T> Emulated<A, T> {
    /// Wraps a fresh channel of `adapter`'s for `capacity` items.
    pub fn new(adapter: &A, capacity: usize) -> Self {
        let (sender, receiver) = adapter.bounded(capacity);
        Self {
            senders: Handles::new(sender, A::CLONE_SENDER),
            receivers: Handles::new(receiver, A::CLONE_RECEIVER),
            gate: Gate::default(),
            len: AtomicIsize::new(0),
            capacity,
            room: Bell::default(),
            items: Bell::default(),
            emptied: Bell::default(),
        }
    }

    fn push_now(&self, item: T) -> Result<(), PushError<T>> {
        if !self.gate.enter() {
            return Err(Refusal::Closed.of(item));
        }
        let pushed = A::try_push(&mut self.senders.mine(), item);
        if pushed.is_ok() {
            self.len.fetch_add(1, SeqCst);
            self.items.ring_one();
        }
        self.gate.leave();
        pushed.map_err(|refused| refused.handed_back())
    }

    fn pop_now(&self) -> Option<Result<T, PopError>> {
        let sealed = self.gate.is_sealed();
        let Ok(item) = A::try_pop(&mut self.receivers.mine()) else {
            return sealed.then_some(Err(PopError::Closed));
        };
        if self.len.fetch_sub(1, SeqCst) <= 1 {
            self.emptied.ring_all();
        }
        self.room.ring_one();
        Some(Ok(item))
    }
}

impl<A: Adapter<T>, T> Queue<T> for Emulated<A, T> {
    fn push_with(&self, item: T, wait: Wait<'_>) -> Result<(), PushError<T>> {
        let (mut unsent, mut blocked) = (Some(item), false);
        let answer = self.room.wait_for(wait, || {
            if wait.is_stopped() {
                return Some(Err(Refusal::Stopped));
            }
            let Err(PushError { item, reason }) = self.push_now(unsent.take()?) else {
                return Some(Ok(()));
            };
            unsent = Some(item);
            blocked |= reason == Refusal::Full;
            (reason != Refusal::Full).then_some(Err(reason))
        });
        // A peer may say full while a pop is half done, which wastes a ring: make up for it.
        if blocked && self.len() < self.capacity {
            self.room.ring_one();
        }
        let answer = answer.unwrap_or_else(|why| Err(why.into()));
        answer.map_err(|reason| reason.of(unsent.expect("a refused item is kept")))
    }

    fn pop_with(&self, wait: Wait<'_>) -> Result<T, PopError> {
        let mut attempts = 0;
        let answer = self.items.wait_for(wait, || {
            attempts += 1;
            self.pop_now()
        });
        // Likewise empty while a push is half done.
        if attempts > 1 && !self.is_empty() {
            self.items.ring_one();
        }
        answer?
    }

    fn close(&self) {
        self.gate.close();
        self.gate.wait_sealed();
        self.room.ring_all();
        self.items.ring_all();
    }

    fn is_closed(&self) -> bool {
        self.gate.is_closed()
    }

    fn len(&self) -> usize {
        usize::try_from(self.len.load(SeqCst)).unwrap_or(0).min(self.capacity)
    }

    fn wait_empty(&self, wait: Wait<'_>) -> bool {
        self.emptied.wait_for(wait, || self.is_empty().then_some(())).is_ok()
    }
}
