//! Why a call on a queue did not succeed.

use std::fmt;

use super::GaveUp;

/// Why a push did not take its item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Refusal {
    /// The queue was full, and the call would not wait.
    #[error("the queue is full")]
    Full,
    /// The queue was still full at the deadline.
    #[error("timed out waiting for room")]
    TimedOut,
    /// The queue is closed.
    #[error("the queue is closed")]
    Closed,
    /// A stop was requested.
    #[error("a stop was requested")]
    Stopped,
}

impl Refusal {
    /// The error that hands `item` back for this reason.
    pub fn of<T>(self, item: T) -> PushError<T> {
        PushError { item, reason: self }
    }
}

/// A failed push.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct PushError<T> {
    /// The item, which is the caller's again.
    pub item: T,
    /// Why it was refused.
    pub reason: Refusal,
}

// By hand, so that `unwrap` and `?` work for items that are not `Debug`.
impl<T> fmt::Debug for PushError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PushError({:?})", self.reason)
    }
}

/// Why a pop returned no item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum PopError {
    /// The queue was empty, and the call would not wait.
    #[error("the queue is empty")]
    Empty,
    /// The queue was still empty at the deadline.
    #[error("timed out waiting for an item")]
    TimedOut,
    /// The queue is closed and empty.
    #[error("the queue is closed and empty")]
    Closed,
    /// The queue is empty and a stop was requested.
    #[error("a stop was requested")]
    Stopped,
}

/// Only a closed queue can be drained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the queue must be closed first")]
pub struct NotClosed;

impl From<GaveUp> for Refusal {
    fn from(why: GaveUp) -> Self {
        match why {
            GaveUp::WouldBlock => Self::Full,
            GaveUp::TimedOut => Self::TimedOut,
            GaveUp::Stopped => Self::Stopped,
        }
    }
}

impl From<GaveUp> for PopError {
    fn from(why: GaveUp) -> Self {
        match why {
            GaveUp::WouldBlock => Self::Empty,
            GaveUp::TimedOut => Self::TimedOut,
            GaveUp::Stopped => Self::Stopped,
        }
    }
}
