//! The shutdown sequence, run once however many callers ask for it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use super::{Core, Frame};
use crate::queue::Queue;
use crate::sync::{Condvar, Mutex, lock, wait};

/// A finished shutdown.
#[derive(Debug)]
pub struct Shutdown<F> {
    /// The frames that were still queued when the drain timeout ran out.
    pub dropped: Vec<F>,
    /// Where the time went.
    pub phases: Phases,
}

/// How long each part of a shutdown took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Phases {
    /// Closing the input and waiting for the work to end.
    pub drain: Duration,
    /// Taking out what was left and requesting the stop.
    pub stop: Duration,
    /// Joining the workers and waiting out the last submits.
    pub join: Duration,
}

/// What a [`Sequence`] is made of.
pub(crate) trait Steps {
    fn close_input(&mut self);
    /// When the drain timeout runs out.
    fn deadline(&self) -> Option<Instant>;
    fn wait_for_workers(&mut self, deadline: Option<Instant>);
    /// Takes out what is still queued and says how many frames that was.
    fn take_leftovers(&mut self) -> usize;
    fn count_dropped(&mut self, frames: usize);
    fn request_stop(&mut self);
    fn join(&mut self);
}

/// An order of shutdown's steps. The default is the contract's.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Sequence(pub(crate) fn(&mut dyn Steps));

impl Default for Sequence {
    fn default() -> Self {
        Self(|steps| {
            steps.close_input();
            steps.wait_for_workers(steps.deadline());
            let left = steps.take_leftovers();
            steps.count_dropped(left);
            steps.request_stop();
            steps.join();
        })
    }
}

pub(super) struct Ending<F> {
    state: Mutex<State<F>>,
    finished: Condvar,
}

enum State<F> {
    Running,
    /// This thread runs the sequence.
    Stopping(ThreadId),
    Finished(Shutdown<F>),
}

impl<F> Default for Ending<F> {
    fn default() -> Self {
        Self { state: Mutex::new(State::Running), finished: Condvar::new() }
    }
}

impl<F: Frame, Q: Queue<F> + 'static> Core<F, Q> {
    pub(super) fn shutdown(self: &Arc<Self>) -> Option<Shutdown<F>> {
        let (began, this_thread) = (Instant::now(), thread::current().id());
        let in_a_job = self.workers.include_this_thread();
        let mut state = lock(&self.ending.state);
        loop {
            match &mut *state {
                State::Running if in_a_job => {
                    // A worker cannot join itself, so another thread does the waiting.
                    let core = self.clone();
                    let runner = thread::spawn(move || core.run_sequence(began));
                    *state = State::Stopping(runner.thread().id());
                }
                State::Running => {
                    *state = State::Stopping(this_thread);
                    drop(state);
                    self.run_sequence(began);
                    state = lock(&self.ending.state);
                }
                // The runner gets here through a stop callback.
                State::Stopping(runner) if in_a_job || *runner == this_thread => {
                    drop(state);
                    self.queue.close();
                    return None;
                }
                State::Stopping(_) => state = wait(&self.ending.finished, state, None),
                State::Finished(Shutdown { dropped, phases }) => {
                    return Some(Shutdown { dropped: std::mem::take(dropped), phases: *phases });
                }
            }
        }
    }

    fn run_sequence(&self, began: Instant) {
        let done = Shutdown { dropped: Vec::new(), phases: Phases::default() };
        let mut run = Run { core: self, began, lap_began: began, done };
        (self.config.sequence.0)(&mut run);
        *lock(&self.ending.state) = State::Finished(run.done);
        self.ending.finished.notify_all();
    }
}

struct Run<'a, F, Q> {
    core: &'a Core<F, Q>,
    began: Instant,
    lap_began: Instant,
    done: Shutdown<F>,
}

impl<F, Q> Run<'_, F, Q> {
    fn lap(&mut self) -> Duration {
        let began = std::mem::replace(&mut self.lap_began, Instant::now());
        self.lap_began - began
    }
}

impl<F: Frame, Q: Queue<F>> Steps for Run<'_, F, Q> {
    fn close_input(&mut self) {
        self.core.queue.close();
    }

    fn deadline(&self) -> Option<Instant> {
        self.began.checked_add(self.core.config.drain_timeout)
    }

    fn wait_for_workers(&mut self, deadline: Option<Instant>) {
        self.core.workers.wait_until(deadline);
        self.done.phases.drain = self.lap();
    }

    fn take_leftovers(&mut self) -> usize {
        self.done.dropped = self.core.queue.drain().unwrap_or_default();
        for frame in &mut self.done.dropped {
            _ = catch_unwind(AssertUnwindSafe(|| frame.give_up()));
        }
        self.done.dropped.len()
    }

    fn count_dropped(&mut self, frames: usize) {
        self.core.ledger.on_page(|page| page.count_dropped(frames));
    }

    fn request_stop(&mut self) {
        // A job's callback may panic. The hook has reported it, and the workers still need joining.
        _ = catch_unwind(AssertUnwindSafe(|| self.core.workers.stop.request_stop()));
        self.done.phases.stop = self.lap();
    }

    fn join(&mut self) {
        self.core.workers.join();
        self.core.ledger.wait_out_submits();
        self.done.phases.join = self.lap();
    }
}
