//! A rule that a run found broken, in words and as the commands that show it again.

use super::conditions::{in_short, repeat, replay};
use super::units::{listed, plural};
use crate::summary::{Contest, Finding};

impl Finding<'_> {
    pub(crate) fn sentence(&self) -> String {
        let Self { contest: Contest { group, .. }, cell, first, times, .. } = self;
        let place = [&group.scenario, self.contest.variant(), &in_short(&group.setup)];
        format!(
            "{} broke the rule '{}' in {times} of {} ({}): {}",
            cell.contender.label,
            first.rule,
            plural(cell.rows.len(), "run"),
            listed(place),
            first.message,
        )
    }

    /// The command that measures its cell again.
    pub(crate) fn repeat(&self) -> String {
        repeat(self.contest.group, &self.cell.contender.queue)
    }

    /// The command that replays its trial, and then [`repeat`](Self::repeat).
    pub(crate) fn commands(&self) -> impl Iterator<Item = String> + use<> {
        self.replay.as_deref().map(replay).into_iter().chain([self.repeat()])
    }
}
