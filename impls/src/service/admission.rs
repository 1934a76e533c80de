//! Whether a frame gets into the queue.

use std::fmt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use crossbeam_utils::CachePadded;

use super::{Core, Frame, Policy};
use crate::queue::{PushError, Queue, Refusal, Wait};

/// Why a frame was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Rejection {
    /// It is larger than [`Config::max_frame`](super::Config::max_frame).
    #[error("the frame is too large")]
    TooLarge,
    /// The queue is full, and the policy lets this caller wait no further.
    #[error("the service is busy")]
    Busy,
    /// The queue was still full when the caller's time was up.
    #[error("timed out waiting for room")]
    TimedOut,
    /// The input is closed.
    #[error("the service is closed")]
    Closed,
    /// The caller's stop was requested.
    #[error("a stop was requested")]
    Stopped,
}

/// A failed submit.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct SubmitError<F> {
    /// The frame, which is the caller's again.
    pub frame: F,
    /// Why it was refused.
    pub reason: Rejection,
}

impl<F> fmt::Debug for SubmitError<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SubmitError({:?})", self.reason)
    }
}

impl<F> From<PushError<F>> for SubmitError<F> {
    fn from(PushError { item, reason }: PushError<F>) -> Self {
        let reason = match reason {
            Refusal::Full => Rejection::Busy,
            Refusal::TimedOut => Rejection::TimedOut,
            Refusal::Closed => Rejection::Closed,
            Refusal::Stopped => Rejection::Stopped,
        };
        Self { frame: item, reason }
    }
}

/// The P waiting places.
#[derive(Default)]
pub(super) struct Admission(CachePadded<AtomicUsize>);

impl Admission {
    pub(super) fn waiting(&self) -> usize {
        self.0.load(SeqCst)
    }
}

impl<F: Frame, Q: Queue<F>> Core<F, Q> {
    #[inline]
    pub(super) fn submit(&self, frame: F, wait: Wait<'_>) -> Result<(), SubmitError<F>> {
        self.ledger.on_page(|page| page.submit(|| self.admit(frame, wait), |error| error.reason))
    }

    #[inline]
    fn admit(&self, frame: F, wait: Wait<'_>) -> Result<(), SubmitError<F>> {
        if frame.size() > self.config.max_frame {
            return Err(SubmitError { frame, reason: Rejection::TooLarge });
        }
        if wait.is_stopped() {
            return Err(SubmitError { frame, reason: Rejection::Stopped });
        }
        match self.queue.try_push(frame) {
            Err(full) if full.reason == Refusal::Full => Ok(self.overflow(full, wait)?),
            answer => Ok(answer?),
        }
    }

    /// Only a caller that found the queue full counts against P.
    fn overflow(&self, full: PushError<F>, wait: Wait<'_>) -> Result<(), PushError<F>> {
        let places = &self.admission.0;
        let one_more = |waiting| (waiting < self.config.max_waiting).then_some(waiting + 1);
        match self.config.policy {
            Policy::Block if places.fetch_update(SeqCst, SeqCst, one_more).is_ok() => {
                let answer = self.queue.push_with(full.item, wait);
                places.fetch_sub(1, SeqCst);
                answer
            }
            Policy::Block | Policy::Reject => Err(full),
            Policy::Close => {
                self.queue.close();
                Err(full)
            }
        }
    }
}
