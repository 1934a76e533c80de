//! How tasks ended.

use std::ops::AddAssign;

use crate::service::Outcome;

/// How a task ended. A group ends as the worst of its members did, in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ending {
    /// It did its work.
    Succeeded,
    /// It gave way to a cancel, which is not a failure.
    Cancelled,
    /// Its promise was dropped.
    Abandoned,
    /// It failed or panicked.
    Failed,
}

impl From<Outcome> for Ending {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Done => Self::Succeeded,
            Outcome::Cancelled => Self::Cancelled,
            Outcome::Failed => Self::Failed,
        }
    }
}

/// What became of a group's tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    /// Tasks that have not ended.
    pub active: u64,
    /// Tasks that ended as [`Ending::Succeeded`].
    pub succeeded: u64,
    /// Tasks that ended as [`Ending::Failed`].
    pub failed: u64,
    /// Tasks that ended as [`Ending::Cancelled`].
    pub cancelled: u64,
    /// Tasks that ended as [`Ending::Abandoned`].
    pub abandoned: u64,
    /// Attempts to add a task after the group was closed.
    pub rejected: u64,
}

impl Figures {
    /// Tasks that have ended, in whatever way.
    pub fn completed(&self) -> u64 {
        self.succeeded + self.failed + self.cancelled + self.abandoned
    }

    /// Counts one more task as having ended so.
    pub fn count(&mut self, ending: Ending) {
        *match ending {
            Ending::Succeeded => &mut self.succeeded,
            Ending::Cancelled => &mut self.cancelled,
            Ending::Abandoned => &mut self.abandoned,
            Ending::Failed => &mut self.failed,
        } += 1;
    }

    /// The worst ending among the completed tasks; success if there are none.
    pub fn worst(&self) -> Ending {
        match self {
            Self { failed: 1.., .. } => Ending::Failed,
            Self { abandoned: 1.., .. } => Ending::Abandoned,
            Self { cancelled: 1.., .. } => Ending::Cancelled,
            _ => Ending::Succeeded,
        }
    }
}

impl AddAssign for Figures {
    fn add_assign(&mut self, other: Self) {
        self.active += other.active;
        self.succeeded += other.succeeded;
        self.failed += other.failed;
        self.cancelled += other.cancelled;
        self.abandoned += other.abandoned;
        self.rejected += other.rejected;
    }
}
