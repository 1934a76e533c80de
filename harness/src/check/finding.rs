//! A rule that a hunt found broken.

use std::path::PathBuf;
use std::time::Duration;

use stress_scenarios::Subject;

use super::Catch;
use crate::store::Replay;

pub(crate) struct Finding {
    pub(crate) replay: Replay,
    /// Whether it was seen only through what the harness emulates around the queue.
    pub(crate) emulated: bool,
    /// How long the queue had been checked, and in how many episodes.
    pub(crate) after: Duration,
    pub(crate) episodes: u64,
    /// Where the replay file is.
    pub(crate) file: Option<PathBuf>,
}

impl Finding {
    pub(crate) fn new(
        subject: &Subject,
        seed: u64,
        catch: Catch,
        after: Duration,
        episodes: u64,
    ) -> Self {
        let Catch { violation, workload, .. } = catch;
        let emulated = workload.is_emulated_on(subject);
        let replay = Replay::new(&subject.name, violation, seed, workload);
        Self { replay, emulated, after, episodes, file: None }
    }
}
