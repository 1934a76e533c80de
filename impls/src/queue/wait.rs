//! How long a call may wait.

use std::time::{Duration, Instant};

use crate::stop::{Registration, StopToken};
use crate::sync::is_past;

/// How long a call may wait.
#[derive(Clone, Copy, Debug)]
pub enum Wait<'a> {
    /// Not at all.
    Never,
    /// For as long as it takes.
    Forever,
    /// Until this moment.
    Until(Instant),
    /// Until a stop is requested.
    UntilStopped(&'a StopToken),
}

/// Why a wait is over although what it waited for has not happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GaveUp {
    WouldBlock,
    TimedOut,
    Stopped,
}

impl Wait<'_> {
    /// Until `timeout` from now; for ever if the clock cannot count that far.
    pub fn at_most(timeout: Duration) -> Self {
        Instant::now().checked_add(timeout).map_or(Self::Forever, Self::Until)
    }

    /// Fails once the caller must not wait any longer.
    #[inline]
    pub(crate) fn may_go_on(self) -> Result<(), GaveUp> {
        match self {
            Self::Never => Err(GaveUp::WouldBlock),
            _ if is_past(self.deadline()) => Err(GaveUp::TimedOut),
            _ if self.is_stopped() => Err(GaveUp::Stopped),
            _ => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn is_stopped(self) -> bool {
        matches!(self, Self::UntilStopped(stop) if stop.stop_requested())
    }

    #[inline]
    pub(crate) fn deadline(self) -> Option<Instant> {
        match self {
            Self::Until(deadline) => Some(deadline),
            _ => None,
        }
    }

    /// If a stop request can end this wait, has the callback that `waker` builds run at the request.
    pub(crate) fn on_stop<F>(self, waker: impl FnOnce() -> F) -> Option<Registration>
    where
        F: FnOnce() + Send + 'static,
    {
        match self {
            Self::UntilStopped(stop) => Some(stop.on_stop(waker())),
            _ => None,
        }
    }
}
