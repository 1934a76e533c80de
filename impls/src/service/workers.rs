//! The threads that run the jobs.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle, ThreadId};
use std::time::Instant;

use super::{Core, Frame};
use crate::queue::Queue;
use crate::stop::{StopSource, StopToken};
use crate::sync::{Condvar, Mutex, is_past, lock, wait};

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It finished.
    Done,
    /// It gave way to the stop request, which is not a failure.
    Cancelled,
    /// It failed. A panic counts as this.
    Failed,
}

#[derive(Default)]
pub(super) struct Workers {
    pub(super) stop: StopSource,
    crew: Mutex<Crew>,
    all_left: Condvar,
}

#[derive(Default)]
struct Crew {
    unjoined: Vec<JoinHandle<()>>,
    ids: Vec<ThreadId>,
    in_loop: usize,
}

/// Counts its worker out however the loop ends.
struct InLoop<'a>(&'a Workers);

impl Drop for InLoop<'_> {
    fn drop(&mut self) {
        let mut crew = lock(&self.0.crew);
        crew.in_loop -= 1;
        if crew.in_loop == 0 {
            drop(crew);
            self.0.all_left.notify_all();
        }
    }
}

impl Workers {
    pub(super) fn include_this_thread(&self) -> bool {
        lock(&self.crew).ids.contains(&thread::current().id())
    }

    /// Waits until every worker has left its loop, or `deadline` passes.
    pub(super) fn wait_until(&self, deadline: Option<Instant>) {
        let mut crew = lock(&self.crew);
        while crew.in_loop > 0 && !is_past(deadline) {
            crew = wait(&self.all_left, crew, deadline);
        }
    }

    pub(super) fn join(&self) {
        let unjoined = std::mem::take(&mut lock(&self.crew).unjoined);
        for worker in unjoined {
            // Jobs' panics are caught, and the hook has reported any other.
            _ = worker.join();
        }
    }
}

impl<F: Frame, Q: Queue<F> + 'static> Core<F, Q> {
    pub(super) fn start_workers(
        self: &Arc<Self>,
        processor: impl Fn(F, &StopToken) -> Outcome + Send + Sync + 'static,
    ) -> io::Result<()> {
        // Owned by the workers alone, so it is freed when the last of them ends.
        let processor = Arc::new(processor);
        for index in 0..self.config.workers {
            let (core, processor) = (self.clone(), processor.clone());
            let mut crew = lock(&self.workers.crew);
            let named = thread::Builder::new().name(format!("worker-{index}"));
            let worker = named.spawn(move || core.work(&*processor))?;
            crew.in_loop += 1;
            crew.ids.push(worker.thread().id());
            crew.unjoined.push(worker);
        }
        Ok(())
    }

    fn work(&self, processor: &impl Fn(F, &StopToken) -> Outcome) {
        let _in_loop = InLoop(&self.workers);
        let stop = self.workers.stop.token();
        self.ledger.on_page(|page| {
            while let Ok(frame) = self.queue.pop() {
                let outcome = catch_unwind(AssertUnwindSafe(|| processor(frame, &stop)));
                page.count_outcome(outcome.unwrap_or(Outcome::Failed));
            }
        });
    }
}
