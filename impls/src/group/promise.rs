//! A task's place in its group.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Poll;

use super::node::Node;
use super::{Closed, Completion, Ending, Handle};
use crate::service::Outcome;
use crate::stop::StopToken;

/// Why a task was not started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LaunchError<E> {
    /// The group admits no more tasks.
    #[error(transparent)]
    Closed(#[from] Closed),
    /// The launch itself failed.
    #[error("the task could not be launched: {0}")]
    Failed(E),
}

/// One task. Whoever holds this says how it ended; dropping it counts as abandoned.
#[derive(Debug)]
#[must_use = "dropping a promise abandons its task"]
pub struct Promise {
    group: Handle,
    duty: Duty,
}

/// Who ends the task if the promise is dropped.
#[derive(Debug)]
enum Duty {
    Own,
    Shared(Arc<Launch>),
    Discharged,
}

/// Shared by a promise and its launcher. What a dropped promise means is known only when both have
/// let go: a task abandoned, or a launch that failed. The last `Arc`'s drop orders the flags.
#[derive(Debug)]
struct Launch {
    group: Handle,
    succeeded: AtomicBool,
    settled: AtomicBool,
}

impl Drop for Launch {
    fn drop(&mut self) {
        if !*self.settled.get_mut() {
            self.group.0.leave(self.succeeded.get_mut().then_some(Ending::Abandoned));
        }
    }
}

impl Promise {
    /// A task that is in no group yet, and its end, which groups can [add](Handle::add).
    pub fn new() -> (Self, Completion) {
        let alone = Arc::default();
        let promise = Self::of(&alone).expect("a new group is open");
        alone.close();
        (promise, Completion::of(alone))
    }

    pub(super) fn of(node: &Arc<Node>) -> Result<Self, Closed> {
        node.admit()?;
        Ok(Self { group: Handle(node.clone()), duty: Duty::Own })
    }

    pub(super) fn launch<T, E>(
        mut self,
        launch: impl FnOnce(Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let group = self.group.clone();
        let shared = Arc::new(Launch { group, succeeded: false.into(), settled: false.into() });
        self.duty = Duty::Shared(shared.clone());
        launch(self).inspect(|_| shared.succeeded.store(true, Relaxed))
    }

    /// The group that this task is in.
    pub fn group(&self) -> &Handle {
        &self.group
    }

    /// The token that asks this task to stop.
    pub fn token(&self) -> &StopToken {
        self.group.token()
    }

    /// Ends the task.
    pub fn settle(mut self, outcome: Outcome) {
        if let Duty::Shared(launch) = std::mem::replace(&mut self.duty, Duty::Discharged) {
            launch.settled.store(true, Relaxed);
        }
        self.group.0.leave(Some(outcome.into()));
    }

    /// Runs `task` here and settles with its answer. A panic counts as failed, and goes on.
    pub fn run(self, task: impl FnOnce(&StopToken) -> Outcome) -> Outcome {
        let answer = catch_unwind(AssertUnwindSafe(|| task(self.token())));
        self.conclude(answer)
    }

    /// As [`run`](Self::run), for a future. Spawn the result on any executor; dropping it
    /// unfinished abandons the task.
    pub fn track(self, task: impl Future<Output = Outcome>) -> impl Future<Output = Outcome> {
        Self::drive((task, self))
    }

    /// Takes a pair, which drops the task before the promise even if it is never polled.
    async fn drive(pair: (impl Future<Output = Outcome>, Self)) -> Outcome {
        let (task, promise) = pair;
        // In a block, so that what the task holds is gone before anyone learns that it has ended.
        let answer = {
            let mut task = pin!(task);
            poll_fn(|context| {
                match catch_unwind(AssertUnwindSafe(|| task.as_mut().poll(context))) {
                    Ok(poll) => poll.map(Ok),
                    Err(panic) => Poll::Ready(Err(panic)),
                }
            })
            .await
        };
        promise.conclude(answer)
    }

    fn conclude(self, answer: std::thread::Result<Outcome>) -> Outcome {
        self.settle(*answer.as_ref().unwrap_or(&Outcome::Failed));
        answer.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl Drop for Promise {
    fn drop(&mut self) {
        if let Duty::Own = self.duty {
            self.group.0.leave(Some(Ending::Abandoned));
        }
    }
}
