//! The [`Queue`] contract and the queues that keep it.
//!
//! ```
//! use stress_impls::queue::{PopError, Queue, Ring};
//!
//! let queue = Ring::new(1);
//! queue.push("first")?;
//! assert_eq!(queue.try_push("second").unwrap_err().item, "second");
//! queue.close();
//! assert_eq!(queue.pop(), Ok("first"));
//! assert_eq!(queue.pop(), Err(PopError::Closed));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bell;
#[cfg(feature = "crossbeam")]
mod crossbeam;
mod emulated;
mod error;
mod gate;
mod mutex;
mod ring;
mod wait;

use std::time::{Duration, Instant};

#[cfg(feature = "crossbeam")]
pub use crossbeam::CrossbeamQueue;
pub use emulated::Emulated;
pub use error::{NotClosed, PopError, PushError, Refusal};
pub use mutex::{MutexQueue, Notify};
pub use ring::Ring;
#[cfg(feature = "peers")]
pub use ring::ceiling::Ceiling;
pub(crate) use wait::GaveUp;
pub use wait::Wait;

use crate::stop::StopToken;

/// A bounded FIFO queue for many producers and many consumers.
///
/// It holds exactly its capacity, delivers each item once, and loses no wake-up. A call that can
/// succeed does, however late; the one exception is a push after its stop request.
pub trait Queue<T>: Send + Sync {
    /// Adds `item`, waiting for room as `wait` says. A refused item comes back in the error.
    fn push_with(&self, item: T, wait: Wait<'_>) -> Result<(), PushError<T>>;

    /// Takes the oldest item, waiting for one as `wait` says.
    fn pop_with(&self, wait: Wait<'_>) -> Result<T, PopError>;

    /// Refuses all later pushes and wakes every waiter. What is queued can still be popped.
    fn close(&self);

    /// Whether [`close`](Self::close) was called.
    fn is_closed(&self) -> bool;

    /// How many items are queued.
    fn len(&self) -> usize;

    /// Waits until the queue is empty, and says whether it was before `wait` ran out.
    fn wait_empty(&self, wait: Wait<'_>) -> bool;

    /// Whether nothing is queued.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Pushes, waiting for room for as long as it takes.
    #[inline]
    fn push(&self, item: T) -> Result<(), PushError<T>> {
        self.push_with(item, Wait::Forever)
    }

    /// Pushes only if there is room now.
    #[inline]
    fn try_push(&self, item: T) -> Result<(), PushError<T>> {
        self.push_with(item, Wait::Never)
    }

    /// Pushes, waiting at most `timeout`. `Duration::MAX` means for ever.
    fn push_timeout(&self, item: T, timeout: Duration) -> Result<(), PushError<T>> {
        self.push_with(item, Wait::at_most(timeout))
    }

    /// Pushes, waiting until `deadline` at the latest.
    fn push_deadline(&self, item: T, deadline: Instant) -> Result<(), PushError<T>> {
        self.push_with(item, Wait::Until(deadline))
    }

    /// Pushes unless a stop is requested first.
    fn push_until_stopped(&self, item: T, stop: &StopToken) -> Result<(), PushError<T>> {
        self.push_with(item, Wait::UntilStopped(stop))
    }

    /// Pops, waiting for an item for as long as it takes.
    #[inline]
    fn pop(&self) -> Result<T, PopError> {
        self.pop_with(Wait::Forever)
    }

    /// Pops only if there is an item now.
    #[inline]
    fn try_pop(&self) -> Result<T, PopError> {
        self.pop_with(Wait::Never)
    }

    /// Pops, waiting at most `timeout`. `Duration::MAX` means for ever.
    fn pop_timeout(&self, timeout: Duration) -> Result<T, PopError> {
        self.pop_with(Wait::at_most(timeout))
    }

    /// Pops, waiting until `deadline` at the latest.
    fn pop_deadline(&self, deadline: Instant) -> Result<T, PopError> {
        self.pop_with(Wait::Until(deadline))
    }

    /// Pops, waiting until a stop is requested. What is queued is handed out even after that.
    fn pop_until_stopped(&self, stop: &StopToken) -> Result<T, PopError> {
        self.pop_with(Wait::UntilStopped(stop))
    }

    /// Takes what is left in a closed queue.
    fn drain(&self) -> Result<Vec<T>, NotClosed> {
        Ok(leftovers(self)?.collect())
    }

    /// Drops what is left in a closed queue, and says how many items that was.
    fn discard(&self) -> Result<usize, NotClosed> {
        Ok(leftovers(self)?.count())
    }
}

fn leftovers<T>(queue: &(impl Queue<T> + ?Sized)) -> Result<impl Iterator<Item = T>, NotClosed> {
    // A blocking pop, since a push that beat the close may still be on its way in.
    let rest = std::iter::from_fn(|| queue.pop().ok());
    queue.is_closed().then_some(rest).ok_or(NotClosed)
}

impl<T> Queue<T> for Box<dyn Queue<T>> {
    #[inline]
    fn push_with(&self, item: T, wait: Wait<'_>) -> Result<(), PushError<T>> {
        (**self).push_with(item, wait)
    }

    #[inline]
    fn pop_with(&self, wait: Wait<'_>) -> Result<T, PopError> {
        (**self).pop_with(wait)
    }

    fn close(&self) {
        (**self).close();
    }

    fn is_closed(&self) -> bool {
        (**self).is_closed()
    }

    fn len(&self) -> usize {
        (**self).len()
    }

    fn wait_empty(&self, wait: Wait<'_>) -> bool {
        (**self).wait_empty(wait)
    }

    fn drain(&self) -> Result<Vec<T>, NotClosed> {
        (**self).drain()
    }

    fn discard(&self) -> Result<usize, NotClosed> {
        (**self).discard()
    }
}
