//! One scope for many tasks, with one place to wait.
//!
//! A task is a job on a [`Pool`], a future, or a [`Promise`] that anyone settles. A child group is
//! one task of its parent. Cancelling only asks: each task settles its own outcome.
//!
//! ```
//! use std::time::Duration;
//! use stress_impls::group::{Pool, TaskGroup};
//! use stress_impls::queue::Ring;
//! use stress_impls::service::{Config, Outcome};
//!
//! let pool = Pool::start(Config::default(), Ring::new)?;
//! let server = TaskGroup::new();
//! let connection = server.child()?;
//! pool.spawn(&connection, |stop| match stop.sleep(Duration::MAX) {
//!     Ok(()) => Outcome::Done,
//!     Err(_) => Outcome::Cancelled,
//! })?;
//! connection.promise()?.settle(Outcome::Done);
//!
//! server.cancel();
//! server.wait();
//! assert_eq!(server.figures().cancelled, 1); // the connection
//! assert_eq!(server.totals().completed(), 3); // and its two tasks
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod completion;
mod figures;
mod latch;
pub(crate) mod node;
mod pool;
mod promise;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use completion::Completion;
pub use figures::{Ending, Figures};
pub use pool::{Job, Pool};
pub use promise::{LaunchError, Promise};

use self::node::{Node, Tie};
use crate::queue::Wait;
use crate::stop::StopToken;

/// The group admits no more tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the task group is closed")]
pub struct Closed;

/// The scope of a group. All calls are on the [`Handle`] that it dereferences to.
///
/// Dropping it closes the group and the groups below it, and blocks until their tasks have ended.
/// During a panic it cancels them first. So a group's own tasks must hold a [`Handle`] and not
/// this, and async code awaits the [`completion`](Handle::completion) before it lets go.
#[derive(Debug)]
#[must_use = "dropping a group closes it"]
pub struct TaskGroup(Handle);

/// A way to use a group from anywhere. Dropping it does nothing to the group.
#[derive(Clone)]
pub struct Handle(pub(crate) Arc<Node>);

impl TaskGroup {
    /// An open group with no parent and no tasks.
    pub fn new() -> Self {
        Self(Handle(Arc::default()))
    }

    /// A handle that can be cloned and given to tasks.
    pub fn handle(&self) -> Handle {
        self.0.clone()
    }
}

impl Default for TaskGroup {
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for TaskGroup {
    type Target = Handle;

    fn deref(&self) -> &Handle {
        &self.0
    }
}

impl Drop for TaskGroup {
    fn drop(&mut self) {
        let node = &self.0.0;
        if std::thread::panicking() {
            // A second panic would abort, and the hook has reported it.
            _ = node.cancel_tree(Node::shut);
        } else {
            node.close_tree();
        }
        self.wait();
    }
}

impl Handle {
    /// A new task, which ends when its promise is settled or dropped.
    pub fn promise(&self) -> Result<Promise, Closed> {
        Promise::of(&self.0)
    }

    /// Reserves a place, then has `launch` hand its promise to whatever does the work. If `launch`
    /// fails or panics and the promise is dropped, the figures show no trace of it.
    pub fn start<T, E>(
        &self,
        launch: impl FnOnce(Promise) -> Result<T, E>,
    ) -> Result<T, LaunchError<E>> {
        self.promise()?.launch(launch).map_err(LaunchError::Failed)
    }

    /// Tracks a task or a group that exists, as one task. A cancel is passed on to it.
    ///
    /// A group that is given its own completion, or an ancestor's, waits for ever.
    pub fn add(&self, task: &Completion) -> Result<(), Closed> {
        self.0.adopt(task.node(), Tie::Added)
    }

    /// A group that is one task of this one, until it is closed and its own tasks have ended.
    pub fn child(&self) -> Result<TaskGroup, Closed> {
        let child = Arc::default();
        self.0.adopt(&child, Tie::Child)?;
        Ok(TaskGroup(Self(child)))
    }

    /// Admits no more tasks, and lets the rest finish. Child groups stay open.
    pub fn close(&self) {
        self.0.close();
    }

    /// Closes this group and every group below it, and asks all their tasks to stop.
    ///
    /// # Panics
    /// If a stop callback does, once the whole tree has been cancelled.
    pub fn cancel(&self) {
        if let Err(panic) = self.0.cancel_tree(Node::shut) {
            std::panic::resume_unwind(panic);
        }
    }

    /// The token that a cancel raises.
    pub fn token(&self) -> &StopToken {
        &self.0.token
    }

    /// Resolves once the group is cancelled.
    pub fn cancelled(&self) -> impl Future<Output = ()> + Send + Unpin + use<> {
        latch::Opened::new(self.0.clone(), |node| &node.cancelled)
    }

    /// The direct members. A child group counts as one.
    pub fn figures(&self) -> Figures {
        self.0.figures()
    }

    /// The sum of the figures of this group and of every group that is or was below it. It is
    /// exact when the tree is quiet; while tasks run, groups are read one after another. A group
    /// that has ended counts as it stood then, without the attempts that it rejects later.
    pub fn totals(&self) -> Figures {
        self.0.totals()
    }

    /// Waits for a moment with no active task, and says whether one came before `wait` ran out.
    /// An open child group is an active task.
    pub fn wait_with(&self, wait: Wait<'_>) -> bool {
        self.0.wait_quiet(wait)
    }

    /// Waits for as long as it takes.
    pub fn wait(&self) {
        self.wait_with(Wait::Forever);
    }

    /// Waits at most `timeout`. `Duration::MAX` means for ever.
    pub fn wait_timeout(&self, timeout: Duration) -> bool {
        self.wait_with(Wait::at_most(timeout))
    }

    /// Waits until `deadline` at the latest.
    pub fn wait_deadline(&self, deadline: Instant) -> bool {
        self.wait_with(Wait::Until(deadline))
    }

    /// Waits until the caller's own `stop` is requested. That does not cancel the group.
    pub fn wait_until_stopped(&self, stop: &StopToken) -> bool {
        self.wait_with(Wait::UntilStopped(stop))
    }

    /// The group's end, which comes once it is closed and no task is active.
    pub fn completion(&self) -> Completion {
        Completion::of(self.0.clone())
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&self.figures()).finish()
    }
}
