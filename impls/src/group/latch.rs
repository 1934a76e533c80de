//! Something that happens once, and the futures that wait for it.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use slab::Slab;

use super::node::Node;
use crate::sync::atomic::{AtomicBool, Ordering};
use crate::sync::{Mutex, lock};

/// Opening takes all the wakers at once, so a woken future never needs the lock again.
#[derive(Default)]
pub(super) struct Latch {
    /// Set under `wakers`' lock; read without it.
    open: AtomicBool,
    wakers: Mutex<Slab<Waker>>,
}

impl Latch {
    pub(super) fn open(&self) {
        let mut wakers = lock(&self.wakers);
        self.open.store(true, Ordering::Release);
        let waiting = std::mem::take(&mut *wakers);
        drop(wakers);
        waiting.into_iter().for_each(|(_, waker)| waker.wake());
    }

    fn is_open(&self) -> bool {
        self.open.load(Ordering::Acquire)
    }
}

/// Resolves when one of a group's latches opens.
pub(super) struct Opened {
    pub(super) node: Arc<Node>,
    latch: fn(&Node) -> &Latch,
    slot: Option<usize>,
}

impl Opened {
    pub(super) fn new(node: Arc<Node>, latch: fn(&Node) -> &Latch) -> Self {
        Self { node, latch, slot: None }
    }

    /// Leaves `waker`, or none, in place of the last one. Returns false if the latch is open.
    fn register(&mut self, waker: Option<&Waker>) -> bool {
        let latch = (self.latch)(&self.node);
        if latch.is_open() {
            return false;
        }
        let waker = waker.cloned();
        let mut wakers = lock(&latch.wakers);
        if latch.is_open() {
            return false;
        }
        let replaced = self.slot.map(|slot| wakers.remove(slot));
        self.slot = waker.map(|waker| wakers.insert(waker));
        // Dropping a waker can drop a task, whose futures may need this lock.
        drop(wakers);
        drop(replaced);
        true
    }
}

impl Future for Opened {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        if self.register(Some(context.waker())) { Poll::Pending } else { Poll::Ready(()) }
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        if self.slot.is_some() {
            self.register(None);
        }
    }
}
