//! From a workload and a target to a configuration: theory proposes, and measurement decides.

pub(crate) mod answer;
mod evidence;
mod model;

use std::time::Duration;

use anyhow::Result;
pub(crate) use evidence::Lab;
use stress_scenarios::work::Work;
use stress_scenarios::{Setup, os};

use self::evidence::{Measured, Stage};
use self::model::Model;
use crate::cli::values::{HOUR, MOST_THREADS};
use crate::store::Machine;
use crate::view::units::{bytes, digits, plural};

/// How many configurations are measured before the search gives up.
const MOST_CANDIDATES: usize = 6;

pub(crate) struct Target {
    pub(crate) p99: Duration,
    pub(crate) max_rejected: f64,
    /// How long a shutdown may take.
    pub(crate) grace: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Size {
    workers: usize,
    capacity: usize,
}

/// What can stand in the way.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
enum Constraint {
    P99,
    MaxRejected,
    /// The workers cannot do as many jobs as arrive.
    Rate,
    Grace,
    Memory,
    /// The queue broke a rule.
    Contract,
    /// This machine cannot measure the configuration, which may well be fine.
    Machine,
}

/// Why there is no answer, or why one candidate is not it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}")]
pub(crate) struct Unmet {
    constraint: Constraint,
    reason: String,
}

impl Constraint {
    fn unmet(self, reason: String) -> Unmet {
        Unmet { constraint: self, reason }
    }
}

/// A configuration that met the target on fresh runs.
pub(crate) struct Choice {
    measured: Measured,
    /// T_stop.
    stop_time: Duration,
    /// By the model, with the job times that were measured.
    highest_rate: Option<f64>,
    /// What the model expects of one worker fewer, unless they could not keep up at all.
    p99_with_fewer: Option<Duration>,
}

/// T_stop for jobs that ignore the stop request, and the longest D that leaves room for it.
fn shutdown_times(setup: &Setup, grace: Duration) -> Result<(Duration, Duration), Unmet> {
    let stop_time = setup.work.longest() + setup.stop_allowance;
    match grace.saturating_sub(stop_time).min(HOUR).as_millis() as u64 {
        0 => Err(Constraint::Grace.unmet(format!(
            "T_stop alone is {stop_time:.1?} (the longest job, and {:?} to join the workers), which \
             leaves no drain time within {grace:?}",
            setup.stop_allowance
        ))),
        millis => Ok((stop_time, Duration::from_millis(millis))),
    }
}

/// The smallest configuration with at least `least` workers that the model does not rule out.
fn propose(model: &Model, least: usize, target: &Target) -> Result<Size, Unmet> {
    let least_p99 = model.least_p99();
    if least_p99 > target.p99 {
        return Err(Constraint::P99.unmet(format!(
            "the jobs alone have a p99 of {least_p99:.1?}, so no configuration reaches {:?}",
            target.p99
        )));
    }
    model.smallest(least, target).ok_or_else(|| {
        Constraint::Rate.unmet(format!(
            "the arrivals keep {} workers busy, and {MOST_THREADS} are too few to meet the target",
            digits(model.offered_load())
        ))
    })
}

fn measurable(setup: &Setup) -> Result<(), Unmet> {
    let (cores, free) = (os::cores(), Machine::free_memory());
    if matches!(setup.work, Work::Spin(_)) && setup.workers > cores {
        return Err(Constraint::Machine.unmet(format!(
            "the jobs are CPU-bound and need at least {}, but this machine has {}; run this on \
             one with more than {} cores",
            plural(setup.workers, "worker"),
            plural(cores, "core"),
            setup.workers
        )));
    }
    if setup.memory() > free {
        let (needed, free) = (bytes(setup.memory() as f64), bytes(free as f64));
        let reason = format!("capacity {} needs {needed}, but {free} is free", setup.capacity);
        return Err(Constraint::Memory.unmet(reason));
    }
    Ok(())
}

/// What to try after `size` fell short of `constraint`.
fn step_up(
    model: &Model,
    size: Size,
    constraint: Constraint,
    target: &Target,
) -> Result<Size, Unmet> {
    let roomier = Size { capacity: 2 * size.capacity, ..size };
    if constraint == Constraint::MaxRejected && model.forecast(roomier).p99 <= target.p99 {
        return Ok(roomier);
    }
    let next = propose(model, size.workers + size.workers.div_ceil(16), target)?;
    // Room that was found necessary is kept, unless a short queue is what keeps the p99 down.
    let kept = if target.max_rejected == 0.0 { size.capacity } else { 1 };
    Ok(Size { capacity: next.capacity.max(kept), ..next })
}

/// Short trials can pass a load that is so near the limit that the queue grows only slowly.
fn lasting(model: &Model, size: Size, target: &Target) -> Result<(), Unmet> {
    match model.forecast(size).p99 {
        p99 if p99 > target.p99 => Err(Constraint::P99.unmet(format!(
            "with the job times that were measured, p99 would reach {p99:.1?} in the long run"
        ))),
        _ => Ok(()),
    }
}

struct Search<'a, 'lab> {
    model: Model,
    target: &'a Target,
    lab: &'a mut Lab<'lab>,
}

impl Search<'_, '_> {
    /// Screens `setup` and, if it looks good, confirms it on fresh runs.
    fn examine(&mut self, setup: &Setup) -> Result<Result<Measured, Unmet>> {
        measurable(setup)?;
        let size = Size { workers: setup.workers, capacity: setup.capacity };
        let mut stage = |stage| -> Result<_> {
            let measured = self.lab.measure(stage, setup, self.target)?;
            self.model.overrun = measured.overrun;
            let judged =
                measured.judge(self.target).and_then(|()| lasting(&self.model, size, self.target));
            self.lab.note(&measured, &judged);
            Ok(judged.map(|()| measured))
        };
        stage(Stage::Screen)?.map_or_else(|unmet| Ok(Err(unmet)), |_| stage(Stage::Confirm))
    }

    fn choose(&self, size: Size, measured: Measured, stop_time: Duration) -> Choice {
        let (Self { model, target, .. }, fewer) = (self, size.workers - 1);
        let keep_up = model.offered_load() * (1.0 - target.max_rejected) < fewer as f64;
        let p99_with_fewer =
            keep_up.then(|| model.forecast(model.with_capacity(fewer, target)).p99);
        Choice {
            measured,
            stop_time,
            highest_rate: model.highest_rate(size, target),
            p99_with_fewer,
        }
    }
}

/// Finds the fewest workers, and then the least capacity, that meet `target` under `workload`.
/// If there are none, the error is an [`Unmet`].
pub(crate) fn search(workload: &Setup, target: &Target, lab: &mut Lab<'_>) -> Result<Choice> {
    let mut search = Search { model: Model::new(workload, lab.seed), target, lab };
    let (mut size, mut candidates) = (propose(&search.model, 1, target)?, 0);
    loop {
        let Size { workers, capacity } = size;
        let Setup { stop_allowance, .. } = Setup::shaped(workload.producers, workers, capacity);
        let mut setup = Setup { workers, capacity, stop_allowance, ..workload.clone() };
        let stop_time;
        (stop_time, setup.drain_timeout) = shutdown_times(&setup, target.grace)?;
        let Unmet { constraint, reason } = match search.examine(&setup)? {
            Ok(measured) => return Ok(search.choose(size, measured, stop_time)),
            Err(unmet) => unmet,
        };
        candidates += 1;
        if candidates == MOST_CANDIDATES {
            let all = format!("none of {candidates} ever larger configurations met it");
            return Err(constraint.unmet(format!("{all}; in the last, {reason}")).into());
        }
        size = step_up(&search.model, size, constraint, target)?;
    }
}
