//! Worker threads for the tasks of any number of groups.

use std::sync::Arc;

use super::{Handle, LaunchError, Promise};
use crate::queue::Queue;
use crate::service::{Config, Counts, Frame, Outcome, Rejection, Service, StartError};
use crate::stop::StopToken;
use crate::sync::{Mutex, lock};

/// What a pool sends through its queue. Clones share one task, which runs at most once.
#[derive(Clone, Default)]
pub struct Job(Option<Arc<dyn Run>>);

trait Run: Send + Sync {
    fn run(&self, pool_stop: &StopToken) -> Option<Outcome>;
}

// The task comes first, so that a dropped job lets go of what it holds before its promise ends it.
impl<T: FnOnce(&StopToken) -> Outcome + Send> Run for Mutex<Option<(T, Promise)>> {
    fn run(&self, pool_stop: &StopToken) -> Option<Outcome> {
        let (task, promise) = lock(self).take()?;
        let group = promise.group().clone();
        let pass_on = pool_stop.on_stop(move || group.cancel());
        Some(promise.run(|stop| {
            let _while_it_runs = pass_on;
            task(stop)
        }))
    }
}

impl Frame for Job {
    fn size(&self) -> usize {
        0
    }

    /// Abandons the task.
    fn give_up(&mut self) {
        self.0 = None;
    }
}

/// A [`Service`] whose frames are tasks. Dropping the last clone shuts it down.
pub struct Pool<Q: Queue<Job> + 'static = Box<dyn Queue<Job>>>(Service<Job, Q>);

impl<Q: Queue<Job>> Pool<Q> {
    /// Starts the workers on a queue that `new_queue` makes from the capacity.
    pub fn start(config: Config, new_queue: impl FnOnce(usize) -> Q) -> Result<Self, StartError> {
        let run = |job: Job, stop: &StopToken| {
            job.0.and_then(|task| task.run(stop)).unwrap_or(Outcome::Failed)
        };
        Service::start(config, new_queue, run).map(Self)
    }

    /// Runs `task` on a worker, as a task of `group` and with its token. When the queue is full,
    /// [`Config::policy`] decides, and a cancel ends the wait for room.
    ///
    /// A task that is queued when its group is cancelled still runs, and finds its token raised.
    pub fn spawn(
        &self,
        group: &Handle,
        task: impl FnOnce(&StopToken) -> Outcome + Send + 'static,
    ) -> Result<(), LaunchError<Rejection>> {
        group.start(|promise| {
            let job = Job(Some(Arc::new(Mutex::new(Some((task, promise))))));
            self.0.submit_until_stopped(job, group.token()).map_err(|refused| refused.reason)
        })
    }

    /// As [`Service::shutdown`]. Once the drain timeout has run out, the groups of running tasks
    /// are cancelled and queued tasks are abandoned.
    pub fn shutdown(&self) {
        self.0.shutdown();
    }

    /// What became of the tasks so far, over all groups.
    pub fn counts(&self) -> Counts {
        self.0.counts()
    }
}

impl<Q: Queue<Job>> Clone for Pool<Q> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
