//! `stress run`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::json;
use stress_scenarios::Scenario;

use super::progress_bar;
use crate::cli::values;
use crate::exit::{Status, catch_interrupts, interrupted, tell};
use crate::host::Host;
use crate::plan::file::Expand;
use crate::plan::{self, Plan, Settings, Shard, Turn, seed_or_random};
use crate::store::{Manifest, Recorder, Run};
use crate::summary::Summary;
use crate::trial::{Ending, Launcher};
use crate::view::conditions::command;
use crate::view::units::plural;
use crate::view::{json, terminal};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  stress run --producers 16 --workers 1 --capacity 4
  stress run --scenario throughput --impl all --capacity 1,16,256
  stress run --scenario shutdown --workers 8 --work sleep:exp:5ms --drain-timeout 100ms")]
pub(crate) struct Flags {
    /// Go on with the interrupted run in this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["Settings", "plan", "shard", "seed", "out"])]
    resume: Option<PathBuf>,
    #[command(flatten)]
    campaign: Campaign,
}

/// What to measure and where to put it.
#[derive(clap::Args)]
pub(super) struct Campaign {
    /// Measure the campaign in this file, whose keys are the flags below
    #[arg(long, value_name = "FILE.toml", conflicts_with = "Settings")]
    plan: Option<PathBuf>,
    /// Measure only part I of N, to spread a campaign over machines
    #[arg(long, value_name = "I/N", allow_hyphen_values = true)]
    shard: Option<Shard>,
    /// The source of every random choice [default: a new one]
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = values::seed())]
    seed: Option<u64>,
    /// The folder for the results; never one that holds a run [default: new, under results/runs]
    #[arg(long, value_name = "DIR")]
    pub(super) out: Option<PathBuf>,
    /// Print one JSON object instead of tables
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Campaign {
    pub(super) fn plan(&self, expand: Expand<'_>) -> Result<Plan> {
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

pub(crate) fn run(
    Flags { resume, campaign: flags }: &Flags,
    host: &mut Host<'_>,
) -> Result<Status> {
    catch_interrupts()?;
    let mut recorder = match resume {
        Some(folder) => Recorder::resume(folder)?,
        None => Recorder::create(
            flags.out.as_deref(),
            Manifest::new(flags.plan(&|settings| settings.groups(host.registry))?),
        )?,
    };
    // What was stored is shown however the measuring ended.
    let measured = measure(&mut recorder, &host.launcher);
    let summary = Summary::of(&recorder.run);
    let drawn = draw(&summary);
    let folder = recorder.run.folder.to_string_lossy();
    let status = summary.status();
    host.print(if flags.json {
        let about = json!({ "out": folder, "seed": recorder.run.manifest.plan.seed });
        json::document(json::merged([about, json::results(&[summary])]))
    } else {
        let files = if cfg!(feature = "report") { "report.html, SVG plots, " } else { "" };
        format!(
            "{}\n\nResults are in {folder}\n  {files}run.json and trials.csv",
            terminal::run(&summary)
        )
    })?;
    if interrupted() || measured.is_err() {
        tell(format_args!(
            "The run is unfinished. To go on: {}",
            command(["stress", "run", "--resume", &folder])
        ));
    }
    measured.and(drawn)?;
    Ok(if interrupted() { Status::Interrupted } else { status })
}

#[cfg(feature = "report")]
fn draw(summary: &Summary<'_>) -> Result<()> {
    crate::view::report::write(
        std::slice::from_ref(summary),
        &Default::default(),
        &summary.run.folder,
    )
}

#[cfg(not(feature = "report"))]
fn draw(_: &Summary<'_>) -> Result<()> {
    Ok(())
}

/// The cells that have hung. More rounds would only wait for the watchdog again.
fn hung_cells(run: &Run) -> HashSet<(usize, usize)> {
    let hung = run.rows.iter().filter(|row| row.ending == Ending::Hang);
    hung.map(|row| (row.turn.group, row.turn.contender)).collect()
}

/// Runs and stores every trial of the plan that is not stored yet, unless interrupted.
pub(crate) fn measure(recorder: &mut Recorder, launcher: &Launcher) -> Result<()> {
    let plan = recorder.run.manifest.plan.clone();
    let (mut hung, stored) =
        (hung_cells(&recorder.run), recorder.run.rows.iter().map(|row| row.turn));
    let stored: HashSet<Turn> = stored.collect();
    let turns = plan.turns().filter(|turn| !stored.contains(turn)).collect_vec();

    let expected = |turn: &Turn| plan.groups[turn.group].trial_time();
    let total: Duration = turns.iter().map(expected).sum();
    let about = humantime::format_duration(Duration::from_secs(total.as_secs_f64().ceil() as u64));
    tell(format_args!("Measuring {}, which takes about {about}.", plural(turns.len(), "trial")));
    let bar = progress_bar(total.as_millis() as u64);
    for turn in turns {
        bar.inc(expected(&turn).as_millis() as u64);
        if hung.contains(&(turn.group, turn.contender)) {
            continue;
        }
        let group = &plan.groups[turn.group];
        let contender = &group.contenders[turn.contender];
        bar.set_message(format!(
            "round {}: {} on {}",
            turn.round + 1,
            group.scenario,
            contender.label
        ));
        let scenario =
            Scenario::named(&group.scenario).context("this build lacks a scenario of the plan")?;
        let seed = plan.seed_of(turn.group, turn.round);
        let Some(finished) = launcher.trial(scenario, &contender.queue, &group.setup, seed)? else {
            break;
        };
        recorder.store(turn, &finished).context("cannot store a trial")?;
        if finished.ending == Ending::Hang {
            hung.insert((turn.group, turn.contender));
        }
    }
    Ok(())
}
