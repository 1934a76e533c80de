//! `run.json`: what was planned, and where it was measured.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Build, FORMAT, MANIFEST, Machine, parse_versioned};
use crate::exit::{OrRefuse, refuse};
use crate::plan::Plan;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) format: u32,
    pub(crate) started: String,
    pub(crate) command: Vec<String>,
    pub(crate) machine: Machine,
    pub(crate) build: Build,
    #[serde(flatten)]
    pub(crate) plan: Plan,
}

impl Manifest {
    /// For a run of `plan` that starts here and now.
    pub(crate) fn new(plan: Plan) -> Self {
        let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        Self {
            format: FORMAT,
            started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            command: std::iter::once("stress".to_owned()).chain(arguments).collect(),
            machine: Machine::this(),
            build: Build::this(),
            plan,
        }
    }

    pub(super) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        let text = fs::read(&path)
            .or_refuse(format_args!("{} holds no run: {MANIFEST}", folder.display()))?;
        let manifest: Self = parse_versioned(&path, &text, "is damaged")?;
        let Plan { groups, scenarios, .. } = &manifest.plan;
        let described = |name| scenarios.get(name).is_some_and(|known| !known.metrics.is_empty());
        if let Some(group) = groups.iter().find(|group| !described(&group.scenario)) {
            refuse!(
                "{} is damaged: it does not describe the scenario '{}'",
                path.display(),
                group.scenario
            );
        }
        Ok(manifest)
    }
}
