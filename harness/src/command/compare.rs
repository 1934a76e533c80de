//! `stress compare`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;
use stress_scenarios::record::Better;

use crate::cli::campaign::Campaign;
use crate::cli::values;
use crate::console::progress_bar;
use crate::exit::{OrRefuse, Status, catch_interrupts, interrupted, refuse};
use crate::gate::Gate;
use crate::host::Host;
use crate::plan::{Contender, Group, Plan};
use crate::stats::Difference;
use crate::store::{Manifest, Recorder};
use crate::summary::Summary;
use crate::trial::{Ending, Launcher};
use crate::view::comparison::Comparison;

/// The names of the builds, in the order of each group's two contenders.
const BUILDS: [&str; 2] = ["base", "new"];
/// How many pairs a scenario gets that only looks for violations.
const UNRANKED_PAIRS: usize = 12;
/// A scenario's usual trial is cut to this part: many short pairs tell more than few long ones.
const SHORTER: u32 = 4;

#[derive(clap::Args)]
#[command(
    mut_arg("scenario", |flag| flag.default_value("throughput")),
    mut_arg("runs", |flag| flag.default_value("5000").help("The most pairs of each cell")),
    mut_arg("duration", |flag| flag.help("Length of a timed trial [default: a quarter of run's]")),
    after_help = "\
Exit status: 0 no cell is worse than the threshold; 1 one is, or the new build breaks a rule; \
3 the budget ended before that was clear, or the base build breaks a rule.

Example:
  stress compare --base old/stress --new target/release/stress --impl ring --shape 16x1x4"
)]
pub(crate) struct Flags {
    /// The build to compare against: a stress binary, or your own that calls stress_harness::main
    #[arg(long, value_name = "BINARY")]
    base: PathBuf,
    /// The build to judge
    #[arg(long, value_name = "BINARY")]
    new: PathBuf,
    /// How much worse a cell may get, in percent
    #[arg(long, value_name = "PERCENT", value_parser = percent, default_value = "10")]
    threshold: f64,
    /// How long to go on while any cell is unclear
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = values::budget())]
    budget: Duration,
    /// Print Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    campaign: Campaign,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let percent = text
        .trim()
        .trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent| *percent > 0.0 && *percent < 100.0);
    percent.ok_or("it takes a percentage above 0 and below 100")
}

fn launcher(flag: &str, program: &Path) -> Result<Launcher> {
    let program = std::path::absolute(program)
        .ok()
        .filter(|path| path.exists())
        .unwrap_or(program.to_owned());
    let launcher = Launcher { program, args: Vec::new() };
    launcher
        .contenders(&[], &[])
        .or_refuse(format_args!("--{flag} {}", launcher.program.display()))?;
    Ok(launcher)
}

/// A group for each queue that both builds have, with that queue of each build as its contenders.
fn plan(flags: &Flags, builds: &[Launcher; 2]) -> Result<Plan> {
    let plan = flags.campaign.plan(&|settings| {
        let mut groups = settings.groups_of(|_, _| Vec::new())?;
        if settings.duration.is_none() {
            groups.iter_mut().for_each(|group| group.setup.duration /= SHORTER);
        }
        let ask = |build: usize| {
            builds[build]
                .contenders(&settings.impls, &groups)
                .or_refuse(format_args!("--{}", BUILDS[build]))
        };
        let offered = itertools::izip!(&groups, ask(0)?, ask(1)?).flat_map(|(group, base, new)| {
            let shared = base
                .into_iter()
                .cartesian_product(new)
                .filter(|(base, new)| base.label == new.label);
            shared.map(|(base, new)| {
                let skipped = base.skipped.clone().or(new.skipped.clone());
                let named = |(who, build): (Contender, &str)| Contender {
                    label: format!("{} ({build})", who.label),
                    skipped: skipped.clone(),
                    ..who
                };
                Group {
                    contenders: [base, new].into_iter().zip(BUILDS).map(named).collect(),
                    ..group.clone()
                }
            })
        });
        Ok(offered.collect())
    })?;
    if plan.shard.is_none() && plan.groups.iter().all(|group| group.contenders[0].skipped.is_some())
    {
        let whys = plan.groups.iter().filter_map(|group| group.contenders[0].skipped.as_ref());
        let whys = whys.unique().map(|why| format!(" ({why})")).join("");
        refuse!("the two builds share no queue that can run this{whys}; name one with --impl");
    }
    Ok(plan)
}

pub(crate) fn run(flags: &Flags, host: &mut Host<'_>) -> Result<Status> {
    catch_interrupts()?;
    let builds = [launcher(BUILDS[0], &flags.base)?, launcher(BUILDS[1], &flags.new)?];
    let mut recorder =
        Recorder::create(flags.campaign.out.as_deref(), Manifest::new(plan(flags, &builds)?))?;
    let mut gates = measure(flags, &builds, &mut recorder)?;
    if !interrupted() {
        gates.iter_mut().for_each(Gate::finish);
    }
    let summary = Summary::of(&recorder.run);
    let comparison = Comparison::new(&summary, &gates, flags.threshold);
    host.print(match (flags.campaign.json, flags.markdown) {
        (true, _) => comparison.to_json(),
        (_, true) => comparison.to_markdown(),
        _ => comparison.to_text(),
    })?;
    Ok(if interrupted() { Status::Interrupted } else { comparison.status() })
}

/// Gives every unsettled cell one more pair, again and again, until none is left or the budget ends.
fn measure(flags: &Flags, builds: &[Launcher; 2], recorder: &mut Recorder) -> Result<Vec<Gate>> {
    let plan = recorder.run.manifest.plan.clone();
    let mut open = (0..plan.groups.len())
        .filter(|&index| plan.groups[index].contenders[0].skipped.is_none())
        .collect_vec();
    let gate = |group| {
        Gate::new(plan.scenario(group).metrics[0].better, flags.threshold / 100.0, open.len())
    };
    let mut gates = plan.groups.iter().map(gate).collect_vec();
    let (began, bar) = (Instant::now(), progress_bar(flags.budget.as_millis() as u64));
    for round in 0.. {
        bar.set_message(format!(
            "pair {}, with {} of {} cells unclear",
            round + 1,
            open.len(),
            gates.len()
        ));
        for index in std::mem::take(&mut open) {
            let group = &plan.groups[index];
            let scenario = group.known_scenario()?;
            let (metric, mut values, mut sound) = (&scenario.metrics[0], [None; 2], true);
            if began.elapsed() >= flags.budget {
                return Ok(gates);
            }
            for turn in plan.round(index, round) {
                let (queue, seed) =
                    (&group.contenders[turn.contender].queue, plan.seed_of(index, round));
                let Some(finished) =
                    builds[turn.contender].trial(scenario, queue, &group.setup, seed)?
                else {
                    return Ok(gates);
                };
                recorder.store(turn, &finished)?;
                values[turn.contender] = finished.record.get(metric);
                sound &= matches!(finished.ending, Ending::Pass | Ending::Disturbed);
            }
            bar.set_position(began.elapsed().as_millis() as u64);
            let gate = &mut gates[index];
            match values {
                _ if metric.better == Better::Neither
                    && round + 1 >= UNRANKED_PAIRS.min(group.runs) =>
                {
                    gate.verdict = Difference::Same;
                }
                [Some(base), Some(new)] if metric.better != Better::Neither => gate.add(new, base),
                _ => {}
            }
            if sound && gate.verdict == Difference::Unclear && round + 1 < group.runs {
                open.push(index);
            }
        }
        if open.is_empty() {
            break;
        }
    }
    Ok(gates)
}
