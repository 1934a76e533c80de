//! The adapter for queues that keep the whole [`Queue`] contract themselves.

use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::queue::{MutexQueue, Notify, Ring};

/// A kind of [`Queue`], for any item type.
pub trait Family: Send + Sync + 'static {
    /// The queue for items of type `T`.
    type Of<T: Item>: Queue<T> + 'static;
    /// As [`Adapter::EXEMPT`].
    const EXEMPT: &'static [(Rule, &'static str)] = &[];
    /// Makes a queue for `capacity` items.
    fn with_capacity<T: Item>(&self, capacity: usize) -> Self::Of<T>;
}

/// The [`Adapter`] for a [`Family`]: it has every call, and nothing is emulated.
#[derive(Clone, Copy, Debug)]
pub struct Whole<F>(pub F);

type Handle<F, T> = Arc<<F as Family>::Of<T>>;

impl<F: Family, T: Item> Adapter<T> for Whole<F> {
    type Sender = Handle<F, T>;
    type Receiver = Handle<F, T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        let queue = Arc::new(self.0.with_capacity(capacity));
        (queue.clone(), queue)
    }

    #[inline]
    fn try_push(queue: &mut Self::Sender, item: T) -> Pushed<T> {
        Ok(queue.try_push(item)?)
    }

    #[inline]
    fn try_pop(queue: &mut Self::Receiver) -> Popped<T> {
        queue.try_pop()
    }

    const CLONE_SENDER: Query<Self::Sender, Self::Sender> = Some(Arc::clone);
    const CLONE_RECEIVER: Query<Self::Receiver, Self::Receiver> = Some(Arc::clone);
    const PUSH: Push<Self::Sender, T> = Some(|queue, item| Ok(queue.push(item)?));
    const POP: Pop<Self::Receiver, T> = Some(|queue| queue.pop());
    const PUSH_TIMEOUT: PushWith<Self::Sender, T, Duration> =
        Some(|queue, item, timeout| Ok(queue.push_timeout(item, timeout)?));
    const POP_TIMEOUT: PopWith<Self::Receiver, T, Duration> =
        Some(|queue, timeout| queue.pop_timeout(timeout));
    const PUSH_UNTIL_STOPPED: PushUntilStopped<Self::Sender, T> =
        Some(|queue, item, stop| Ok(queue.push_until_stopped(item, stop)?));
    const POP_UNTIL_STOPPED: PopUntilStopped<Self::Receiver, T> =
        Some(|queue, stop| queue.pop_until_stopped(stop));
    const SENDER_CLOSE: Close<Self::Sender> = Some(|queue| queue.close());
    const RECEIVER_CLOSE: Close<Self::Receiver> = Some(|queue| queue.close());
    const SENDER_LEN: Query<Self::Sender, usize> = Some(|queue| queue.len());
    const RECEIVER_LEN: Query<Self::Receiver, usize> = Some(|queue| queue.len());
    const IS_EMPTY: Query<Self::Receiver, bool> = Some(|queue| queue.is_empty());

    const DISCONNECTS: bool = false;
    const EXEMPT: &'static [(Rule, &'static str)] = F::EXEMPT;
    const EMULATED: &'static str = "";

    fn queue(&self, capacity: usize) -> Box<dyn Queue<T>> {
        Box::new(self.0.with_capacity(capacity))
    }
}

/// [`Ring`]s.
#[derive(Clone, Copy, Debug)]
pub struct Rings;

impl Family for Rings {
    type Of<T: Item> = Ring<T>;

    fn with_capacity<T: Item>(&self, capacity: usize) -> Ring<T> {
        Ring::new(capacity)
    }
}

/// [`MutexQueue`]s that wake in this way.
#[derive(Clone, Copy, Debug)]
pub struct Mutexes(pub Notify);

impl Family for Mutexes {
    type Of<T: Item> = MutexQueue<T>;

    fn with_capacity<T: Item>(&self, capacity: usize) -> MutexQueue<T> {
        MutexQueue::with_notify(capacity, self.0)
    }
}

/// [`MutexQueue`]s that ignore their capacity, to show what a bound is for.
#[derive(Clone, Copy, Debug)]
pub struct Unbounded;

impl Family for Unbounded {
    type Of<T: Item> = MutexQueue<T>;
    const EXEMPT: &'static [(Rule, &'static str)] =
        &[(Rule::Capacity, "it has no capacity"), (Rule::MemoryBound, "it has no capacity")];

    fn with_capacity<T: Item>(&self, _: usize) -> MutexQueue<T> {
        MutexQueue::new(usize::MAX)
    }
}
