//! The file from which a finding's workload is run again.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use stress_impls::adapter::Rule;
use stress_scenarios::Setup;
use stress_scenarios::check::Workload;
use stress_scenarios::record::{Violation, rule_name};

use super::{FORMAT, Row, fingerprint, parse_versioned};
use crate::exit::OrRefuse;
use crate::plan::{Plan, Turn};

#[derive(Serialize, Deserialize)]
pub(crate) struct Replay<W = Workload> {
    format: u32,
    #[serde(rename = "impl")]
    pub(crate) queue: String,
    #[serde(with = "rule_name")]
    pub(crate) rule: Rule,
    pub(crate) message: String,
    pub(crate) seed: u64,
    pub(crate) workload: W,
}

/// What a replay file can hold.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AnyWorkload {
    /// From `stress run`.
    Trial { scenario: String, setup: Setup },
    /// From `stress check`.
    #[serde(untagged)]
    Hunted(Workload),
}

impl<W: Serialize> Replay<W> {
    pub(crate) fn new(queue: &str, seen: Violation, seed: u64, workload: W) -> Self {
        let Violation { rule, message, .. } = seen;
        Self { format: FORMAT, queue: queue.to_owned(), rule, message, seed, workload }
    }

    fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is text") + "\n"
    }

    /// It is named after its contents, so it replaces no other.
    pub(super) fn path_in(&self, folder: &Path) -> PathBuf {
        let queue = self.queue.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        folder.join(format!(
            "{queue:.40}.{}.{}.json",
            self.rule,
            fingerprint(self.text().as_bytes())
        ))
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<PathBuf> {
        let path = self.path_in(folder);
        fs::create_dir_all(folder)?;
        fs::write(&path, self.text())?;
        Ok(path)
    }
}

impl Replay<AnyWorkload> {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = fs::read(path).or_refuse(format_args!("cannot read {}", path.display()))?;
        parse_versioned(path, &text, "is no replay file")
    }

    /// For a trial that broke a rule.
    pub(super) fn of_trial(plan: &Plan, row: &Row) -> Option<Self> {
        let rule = Rule::named(&row.rule).filter(|_| row.ending.is_failure())?;
        let Turn { group: index, contender, round } = row.turn;
        let (group, seen) = (&plan.groups[index], Violation::new(rule, &row.message));
        let trial =
            AnyWorkload::Trial { scenario: group.scenario.clone(), setup: group.setup.clone() };
        Some(Self::new(&group.contenders[contender].queue, seen, plan.seed_of(index, round), trial))
    }
}
