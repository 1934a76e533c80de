//! The flags that `run` and `compare` share.

use std::path::PathBuf;

use anyhow::Result;

use super::values;
use crate::console::tell;
use crate::plan::file::Expand;
use crate::plan::{self, Plan, Settings, Shard, seed_or_random};

/// What to measure and where to put it.
#[derive(clap::Args)]
pub(crate) struct Campaign {
    /// Measure the campaign in this file, whose keys are the flags below
    #[arg(long, value_name = "FILE.toml", conflicts_with_all = Settings::flags())]
    plan: Option<PathBuf>,
    /// Measure only part I of N, to spread a campaign over machines
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The source of every random choice [default: a new one]
    #[arg(long, value_name = "N", value_parser = values::seed())]
    seed: Option<u64>,
    /// The folder for the results; never one that holds a run [default: new, under results/runs]
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Print one JSON object instead of tables
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Campaign {
    pub(crate) fn plan(&self, expand: Expand<'_>) -> Result<Plan> {
        let (groups, seed) = match &self.plan {
            Some(path) => plan::file::read(path, expand)?,
            None => (expand(&self.settings)?, None),
        };
        let plan = Plan::new(groups, seed_or_random(self.seed.or(seed)))?;
        let plan = self.shard.iter().cloned().fold(plan, Plan::into_shard);
        if plan.groups.is_empty() {
            tell("warning: this shard is empty, since the plan has fewer cases than shards");
        }
        Ok(plan)
    }
}
