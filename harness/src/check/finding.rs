//! A broken rule, and the file from which its workload is run again.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use stress_impls::adapter::Rule;
use stress_scenarios::Subject;
use stress_scenarios::check::{Hunt, Leg, Source, Wanted, Workload};
use stress_scenarios::record::rule_name;

use super::Catch;
use crate::exit::{OrRefuse, refuse};
use crate::store::FORMAT;

/// The contents of a replay file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Replay {
    format: u32,
    #[serde(rename = "impl")]
    pub(crate) queue: String,
    #[serde(with = "rule_name")]
    pub(crate) rule: Rule,
    pub(crate) message: String,
    pub(crate) seed: u64,
    pub(crate) workload: Workload,
}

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
        let (emulated, queue) = (workload.is_emulated_on(subject), subject.name.clone());
        let (rule, message) = (violation.rule, violation.message);
        let replay = Replay { format: FORMAT, queue, rule, message, seed, workload };
        Self { replay, emulated, after, episodes, file: None }
    }
}

impl Replay {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = fs::read(path).or_refuse(format_args!("cannot read {}", path.display()))?;
        let replay: Self = serde_json::from_slice(&text)
            .or_refuse(format_args!("{} is no replay file of `stress check`", path.display()))?;
        if replay.format > FORMAT {
            refuse!("{} has format {}; upgrade stress to read it", path.display(), replay.format);
        }
        Ok(replay)
    }

    /// Writes the file into `folder`. It is named after its contents, so it replaces no other.
    pub(crate) fn write(&self, folder: &Path) -> Result<PathBuf> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        let queue: String = self
            .queue
            .chars()
            .take(40)
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .collect();
        let sum = crc32fast::hash(text.as_bytes());
        let path = folder.join(format!("{queue}.{}.{sum:08x}.json", self.rule));
        fs::create_dir_all(folder)?;
        fs::write(&path, text)?;
        Ok(path)
    }

    /// A hunt for this rule alone, which runs each workload at least once and for `time`.
    pub(crate) fn hunt(
        &self,
        workloads: impl IntoIterator<Item = Workload>,
        time: Duration,
    ) -> Hunt {
        let leg = |workload| Leg { source: Source::Fixed(workload), from: 0, until: 1, time };
        let legs = workloads.into_iter().map(leg).collect();
        Hunt { seed: self.seed, wanted: Wanted::new([self.rule]), legs }
    }
}
