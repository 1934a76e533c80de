//! Measuring a candidate, as an ordinary stored run of the latency scenario.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use stress_scenarios::record::{Metric, Unit};
use stress_scenarios::scenario::latency::{
    self, BEHIND, LATENCY, LOAD, MOST_BEHIND, OVERRUN, P99, REJECTED, WOULD_DROP,
};
use stress_scenarios::{Setup, Subject};

use super::{Constraint, Target, Unmet};
use crate::cli::values::HOUR;
use crate::console::tell;
use crate::exit::interrupted;
use crate::measure::measure;
use crate::plan::{Contender, Group, Plan};
use crate::stats::Estimate;
use crate::store::{Manifest, Recorder};
use crate::summary::{Cell, Summary, Verdict};
use crate::trial::Launcher;
use crate::view::circumstances::{caveats, machine};
use crate::view::table::wrap;
use crate::view::units::{figure, plural};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Stage {
    /// A few runs of each queue.
    Screen,
    /// Fresh runs of the best, since it may have been best by luck.
    Confirm,
}

/// The best queue of one stage.
#[derive(Clone)]
pub(super) struct Measured {
    pub(super) stage: Stage,
    pub(super) queue: String,
    pub(super) group: Group,
    pub(super) folder: PathBuf,
    /// Absent if too few jobs finished.
    pub(super) p99: Option<Estimate>,
    /// The mean over the runs, since a median would hide a rare rejection.
    pub(super) rejected: f64,
    pub(super) would_drop: f64,
    pub(super) load: f64,
    /// How much longer than its model a job took.
    pub(super) overrun: Duration,
    behind: f64,
}

/// Where candidates are measured, and the account of those that were.
pub(crate) struct Lab<'a> {
    launcher: &'a Launcher,
    queues: Vec<&'a Subject>,
    pub(crate) folder: PathBuf,
    pub(super) seed: u64,
    /// Each stage so far, and why it fell short if it did.
    pub(super) tried: Vec<(Measured, Option<Unmet>)>,
    /// The machine, and what limits the meaning of the latest stage.
    pub(super) conditions: Vec<String>,
    /// How each queue did when there was last a choice among them.
    pub(super) screened: Vec<String>,
}

impl<'a> Lab<'a> {
    pub(crate) fn new(
        launcher: &'a Launcher,
        queues: Vec<&'a Subject>,
        folder: PathBuf,
        seed: u64,
    ) -> Self {
        let (tried, conditions, screened) = Default::default();
        Self { launcher, queues, folder, seed, tried, conditions, screened }
    }

    /// The queue that won the first screening or, if there is none that can run `setup`, all.
    fn contenders(&self, setup: &Setup) -> Vec<Contender> {
        let able = self.queues.iter().filter(|queue| (LATENCY.skip)(queue, setup).is_none());
        let able =
            able.map(|queue| Contender::of(&queue.name, queue, &LATENCY, setup)).collect_vec();
        let best = self.tried.last().map(|(measured, _)| &measured.queue);
        able.iter().find(|who| Some(&who.queue) == best).cloned().map_or(able, |best| vec![best])
    }

    pub(super) fn measure(
        &mut self,
        stage: Stage,
        setup: &Setup,
        target: &Target,
    ) -> Result<Measured> {
        let (contenders, shortest) = (self.contenders(setup), latency::long_enough(setup));
        // Rejected arrivals give no sample.
        let shortest = shortest.div_f64(1.0 - target.max_rejected.min(0.5));
        if contenders.is_empty() {
            let threads = format!(
                "{} and {}",
                plural(setup.producers, "producer"),
                plural(setup.workers, "worker")
            );
            bail!(Constraint::Rate.unmet(format!("no queue in --impl can run {threads}")));
        }
        let (runs, duration) = match stage {
            Stage::Screen => (if contenders.len() == 1 { 3 } else { 2 }, shortest),
            // The fewest runs whose interval one disturbed run does not decide.
            Stage::Confirm => (9, shortest * 4 / 3),
        };
        let setup = Setup {
            duration: Duration::from_millis(duration.as_millis() as u64).min(HOUR),
            ..setup.clone()
        };
        let group = Group {
            scenario: LATENCY.name.into(),
            setup,
            runs,
            contenders,
            topic: Default::default(),
        };
        let step = self.tried.len() + 1;
        let plan = Plan::new(vec![group], self.seed.wrapping_add(step as u64))?;
        let folder = self.folder.join(format!("{step}-{stage}"));
        let mut recorder = Recorder::create(Some(&folder), Manifest::new(plan))?;
        measure(&mut recorder, self.launcher)?;
        ensure!(!interrupted(), "interrupted");
        let summary = Summary::of(&recorder.run);
        self.conditions =
            [machine(&recorder.run.manifest)].into_iter().chain(caveats(&summary)).collect();
        if self.queues.len() > 1 && (step == 1 || summary.cells().count() > 1) {
            self.screened = self.queues.iter().map(|queue| standing(queue, &summary)).collect();
        }
        best(stage, &summary, target)
    }

    /// Adds a stage to the account.
    pub(super) fn note(&mut self, measured: &Measured, judged: &Result<(), Unmet>) {
        let Measured { stage, queue, group: Group { setup, .. }, .. } = measured;
        let unmet = judged.clone().err();
        let result = unmet.as_ref().map_or("it meets the target", |unmet| &unmet.reason);
        let workers = plural(setup.workers, "worker");
        tell(wrap(
            2,
            &format!("{stage}: {queue}, {workers}, capacity {}: {result}", setup.capacity),
        ));
        self.tried.push((measured.clone(), unmet));
    }
}

/// The name of `queue` with its p99, or with why it has none.
fn standing(queue: &Subject, summary: &Summary<'_>) -> String {
    let cell = summary.cells().find(|(_, cell)| cell.contender.queue == queue.name);
    let p99 = cell.and_then(|(_, cell)| cell.estimate(&P99.name));
    let skipped = (LATENCY.skip)(queue, &summary.groups[0].group.setup);
    let none = || format!("({})", skipped.unwrap_or("too few jobs finished"));
    format!("{} {}", queue.name, p99.map_or_else(none, |p99| figure(Unit::Nanoseconds, p99.median)))
}

/// The place of the first queue whose p99 is close to the least, and meets the target if that does.
/// Each comes as whether it rejects too many, which counts first, and its p99 in nanoseconds.
fn first_of_the_best(ranks: &[(bool, u64)], target: Duration) -> usize {
    let (rejects, least) = *ranks.iter().min().expect("a stage has a contender");
    let (close, target) = (least.saturating_add(least / 10), target.as_nanos() as u64);
    let most = if least <= target { close.min(target) } else { close };
    ranks.iter().position(|rank| *rank <= (rejects, most)).expect("the least is close to itself")
}

/// The queue to go on with.
fn best(stage: Stage, summary: &Summary<'_>, target: &Target) -> Result<Measured> {
    if let Some(finding) = summary.findings().first() {
        bail!(Constraint::Contract.unmet(finding.sentence()));
    }
    let mut all = Vec::new();
    for (contest, cell) in summary.cells() {
        if let Verdict::Unknown(reason) = &cell.verdict {
            bail!("{} could not be measured: {reason}", cell.contender.label);
        }
        all.push(Measured::of(stage, summary, contest.group, cell));
    }
    let rank = |one: &Measured| {
        (one.rejected > target.max_rejected, one.p99.map_or(u64::MAX, |p99| p99.median as u64))
    };
    let best = all.swap_remove(first_of_the_best(&all.iter().map(rank).collect_vec(), target.p99));
    if best.behind > MOST_BEHIND && !latency::is_held_back(&best.group.setup, best.load) {
        bail!(Constraint::Machine.unmet(format!(
            "the generator could not keep up: {} of the arrivals were not offered in time",
            figure(Unit::Share, best.behind)
        )));
    }
    Ok(best)
}

impl Measured {
    fn of(stage: Stage, summary: &Summary<'_>, group: &Group, cell: &Cell<'_>) -> Self {
        let median = |metric: &Metric| cell.estimate(&metric.name).map_or(0.0, |all| all.median);
        let mean = |metric: &Metric| {
            cell.estimate(&metric.name).map_or(0.0, |all| all.sum / cell.rows.len() as f64)
        };
        Self {
            stage,
            queue: cell.contender.queue.clone(),
            group: group.clone(),
            folder: summary.run.folder.clone(),
            p99: cell.estimate(&P99.name),
            rejected: mean(&REJECTED),
            would_drop: mean(&WOULD_DROP),
            load: median(&LOAD),
            overrun: Duration::from_nanos(median(&OVERRUN) as u64),
            behind: median(&BEHIND),
        }
    }

    pub(super) fn judge(&self, target: &Target) -> Result<(), Unmet> {
        let (time, share) = (|ns| figure(Unit::Nanoseconds, ns), |part| figure(Unit::Share, part));
        let p99 = self.p99.and_then(|p99| match self.stage {
            Stage::Screen => Some(("p99 is", p99.median)),
            Stage::Confirm => Some(("the interval of p99 reaches", p99.high?)),
        });
        let (constraint, reason) = match p99 {
            _ if self.load * (1.0 - target.max_rejected) >= 1.0 || self.behind > MOST_BEHIND => {
                (Constraint::Rate, format!("it falls behind, at a load of {}", share(self.load)))
            }
            None => (Constraint::P99, "too few jobs finished for a p99".into()),
            Some((what, p99)) if p99 > target.p99.as_nanos() as f64 => {
                (Constraint::P99, format!("{what} {}", time(p99)))
            }
            _ if self.rejected > target.max_rejected => {
                (Constraint::MaxRejected, format!("{} was rejected", share(self.rejected)))
            }
            _ => return Ok(()),
        };
        Err(constraint.unmet(reason))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_does_not_decide_among_close_queues() {
        let pick =
            |ranks: &[(bool, u64)], target| first_of_the_best(ranks, Duration::from_nanos(target));
        assert_eq!(pick(&[(false, 120), (false, 117)], 200), 0);
        assert_eq!(pick(&[(false, 150), (false, 120), (false, 117)], 200), 1);
        assert_eq!(pick(&[(false, 120), (false, 117)], 118), 1);
        assert_eq!(pick(&[(false, 120), (false, 117)], 100), 0);
        assert_eq!(pick(&[(true, 50), (false, 117)], 200), 1);
        assert_eq!(pick(&[(false, u64::MAX), (false, 117)], 200), 1);
    }
}
