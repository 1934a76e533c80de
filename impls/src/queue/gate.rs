//! A close that pushes already under way can finish behind.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

const CLOSED: usize = 1;
const INSIDE: usize = 2;

/// A closed bit and a count of callers inside. Closed with nobody inside, it is sealed for good.
#[derive(Default)]
pub(super) struct Gate(AtomicUsize);

impl Gate {
    /// Lets the caller in unless the gate is closed.
    pub(super) fn enter(&self) -> bool {
        let admit = |state| (state & CLOSED == 0).then_some(state + INSIDE);
        self.0.fetch_update(SeqCst, SeqCst, admit).is_ok()
    }

    pub(super) fn leave(&self) {
        self.0.fetch_sub(INSIDE, SeqCst);
    }

    pub(super) fn close(&self) {
        self.0.fetch_or(CLOSED, SeqCst);
    }

    /// Waits for those still inside a closed gate, who must all be on their way out.
    pub(super) fn wait_sealed(&self) {
        crate::sync::wait_out(|| self.is_sealed().then_some(()));
    }

    pub(super) fn is_closed(&self) -> bool {
        self.0.load(SeqCst) & CLOSED != 0
    }

    pub(super) fn is_sealed(&self) -> bool {
        self.0.load(SeqCst) == CLOSED
    }
}
