//! Counting what became of each frame, without threads sharing a counter.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, fence};
use std::sync::{Arc, Mutex, MutexGuard};

use crossbeam_utils::CachePadded;
use thread_local::ThreadLocal;

use super::{Outcome, Rejection};
use crate::sync::wait_out;

/// What became of the frames offered to a service.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Frames that reached the queue.
    pub accepted: u64,
    /// Accepted frames whose job finished.
    pub processed: u64,
    /// Accepted frames whose job gave way to a stop request.
    pub cancelled: u64,
    /// Accepted frames whose job failed or panicked.
    pub failed: u64,
    /// Accepted frames still queued when the drain timeout ran out.
    pub dropped: u64,
    /// Frames refused as [`Rejection::TooLarge`].
    pub too_large: u64,
    /// Frames refused as [`Rejection::Busy`].
    pub busy: u64,
    /// Frames refused as [`Rejection::TimedOut`].
    pub timed_out: u64,
    /// Frames refused as [`Rejection::Closed`].
    pub closed: u64,
    /// Frames refused as [`Rejection::Stopped`].
    pub stopped: u64,
}

impl Counts {
    /// Accepted frames that have an outcome. After shutdown, that is all of them.
    pub fn settled(&self) -> u64 {
        self.processed + self.cancelled + self.failed + self.dropped
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    pages: ThreadLocal<CachePadded<Page>>,
    /// Lent to threads that are ending, and so can have no page of their own.
    spares: Mutex<Vec<Arc<Page>>>,
}

/// Destroyed before the state that `ThreadLocal` keeps for a thread, which panics if used after.
struct Alive;

impl Drop for Alive {
    fn drop(&mut self) {}
}

std::thread_local!(static ALIVE: Alive = {
    // Thread-locals are destroyed in reverse order of first use.
    // If that state is gone already, this first use panics and later ones work.
    _ = std::panic::catch_unwind(|| _ = ThreadLocal::<()>::new().get_or_default());
    Alive
});

/// One thread's counts. Only that thread writes them, so a load and a store make an increment.
#[derive(Default)]
pub(super) struct Page {
    submitting: AtomicBool,
    accepted: AtomicU64,
    dropped: AtomicU64,
    outcomes: [AtomicU64; 3],
    rejections: [AtomicU64; 5],
}

#[inline]
fn add(counter: &AtomicU64, amount: u64) {
    counter.store(counter.load(Relaxed) + amount, Release);
}

impl Page {
    /// Runs one submit and counts its answer.
    ///
    /// `submitting` needs no fence: shutdown reads it only after every accepted frame has been
    /// popped, and the queue orders that pop after the push, which follows the store.
    #[inline]
    pub(super) fn submit<E>(
        &self,
        submit: impl FnOnce() -> Result<(), E>,
        reason: impl FnOnce(&E) -> Rejection,
    ) -> Result<(), E> {
        struct Lower<'a>(&'a AtomicBool);
        impl Drop for Lower<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.store(false, Release);
            }
        }

        self.submitting.store(true, Release);
        let _even_after_a_panic = Lower(&self.submitting);
        let answer = submit();
        match &answer {
            Ok(()) => add(&self.accepted, 1),
            Err(error) => add(&self.rejections[reason(error) as usize], 1),
        }
        answer
    }

    #[inline]
    pub(super) fn count_outcome(&self, outcome: Outcome) {
        add(&self.outcomes[outcome as usize], 1);
    }

    pub(super) fn count_dropped(&self, frames: usize) {
        add(&self.dropped, frames as u64);
    }

    fn refusals(&self) -> u64 {
        self.rejections.iter().map(|count| count.load(Acquire)).sum()
    }
}

impl Ledger {
    /// Runs `write` on a page that no other thread writes meanwhile.
    #[inline]
    pub(super) fn on_page<R>(&self, write: impl FnOnce(&Page) -> R) -> R {
        let spare;
        write(if ALIVE.try_with(|_| ()).is_ok() {
            self.pages.get_or_default()
        } else {
            spare = self.borrow_spare();
            &spare
        })
    }

    fn spares(&self) -> MutexGuard<'_, Vec<Arc<Page>>> {
        self.spares.lock().expect("nothing panics under this lock")
    }

    #[cold]
    fn borrow_spare(&self) -> Arc<Page> {
        let mut spares = self.spares();
        let free = spares.iter().position(|page| Arc::strong_count(page) == 1);
        // Pairs with the last borrower's drop of its `Arc`.
        fence(Acquire);
        free.map(|at| spares[at].clone()).unwrap_or_else(|| spares.push_mut(Arc::default()).clone())
    }

    fn all<'a>(&'a self, spares: &'a [Arc<Page>]) -> impl Iterator<Item = &'a Page> {
        self.pages.iter().map(|page| &**page).chain(spares.iter().map(|page| &**page))
    }

    /// Waits for the submits that were under way when the queue closed.
    pub(super) fn wait_out_submits(&self) {
        let spares = self.spares().clone();
        for page in self.all(&spares) {
            // A caller that keeps retrying is always inside, but a new refusal shows it came out.
            let refusals = page.refusals();
            wait_out(|| {
                (!page.submitting.load(Acquire) || page.refusals() > refusals).then_some(())
            });
        }
    }

    pub(super) fn counts(&self) -> Counts {
        let spares = self.spares();
        let sum = |counter: &dyn Fn(&Page) -> &AtomicU64| {
            self.all(&spares).map(|page| counter(page).load(Acquire)).sum()
        };
        let ended = |outcome: Outcome| sum(&|page| &page.outcomes[outcome as usize]);
        let refused = |reason: Rejection| sum(&|page| &page.rejections[reason as usize]);
        Counts {
            processed: ended(Outcome::Done),
            cancelled: ended(Outcome::Cancelled),
            failed: ended(Outcome::Failed),
            dropped: sum(&|page| &page.dropped),
            accepted: sum(&|page| &page.accepted),
            too_large: refused(Rejection::TooLarge),
            busy: refused(Rejection::Busy),
            timed_out: refused(Rejection::TimedOut),
            closed: refused(Rejection::Closed),
            stopped: refused(Rejection::Stopped),
        }
    }
}
