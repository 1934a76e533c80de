//! The scenarios. A new one is a file here and a line in [`SCENARIOS`].

pub(crate) mod cancel;
pub(crate) mod expiry;
mod idle;
pub(crate) mod integrity;
pub mod latency;
pub mod memory;
mod overshoot;
pub mod shutdown;
mod throughput;

use std::time::Duration;

use stress_impls::adapter::Rule;

use crate::record::{Metric, Record};
use crate::subject::Role;
use crate::work::Work;
use crate::{Setup, Subject};

/// Every scenario.
pub const SCENARIOS: &[&Scenario] = &[
    &integrity::INTEGRITY,
    &throughput::THROUGHPUT,
    &shutdown::SHUTDOWN,
    &throughput::SERVICE,
    &throughput::FAIRNESS,
    &latency::LATENCY,
    &idle::IDLE,
    &memory::MEMORY,
    &cancel::CANCEL,
    &expiry::EXPIRY,
    &overshoot::OVERSHOOT,
];

/// One run of a scenario on a queue.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    /// The queue.
    pub subject: &'a Subject,
    /// The conditions.
    pub setup: &'a Setup,
    /// The source of every random choice.
    pub seed: u64,
}

/// Something to do to a queue, and the figures that come of it.
pub struct Scenario {
    /// Its name in `--scenario`.
    pub name: &'static str,
    /// What it does, for someone who has not read the docs.
    pub about: &'static str,
    /// What it measures. Only the first metric ranks the queues.
    pub metrics: &'static [Metric],
    /// Its variants by name and description, each measured on its own.
    pub variants: &'static [(&'static str, &'static str)],
    /// The length of a trial unless `--duration` is given.
    pub duration: Duration,
    /// About how long a sound queue's trial takes, for estimates and the watchdog.
    pub takes: fn(&Setup) -> Duration,
    /// The rule that a trial breaks by never ending.
    pub hang_breaks: Rule,
    /// Whether lateness is a violation, so that the machine needs watching for stalls.
    pub witnessed: bool,
    /// Why a subject cannot run it, if it cannot.
    pub skip: fn(&Subject, &Setup) -> Option<&'static str>,
    /// Runs one trial.
    pub run: fn(Trial<'_>) -> Record,
}

impl Scenario {
    /// What most scenarios have, for `..Scenario::USUAL`.
    const USUAL: Self = Self {
        name: "",
        about: "",
        metrics: &[],
        variants: &[],
        duration: Duration::from_millis(100),
        takes: |setup| setup.duration,
        hang_breaks: Rule::WakeUp,
        witnessed: false,
        skip: usual_skip,
        run: |_| Record::default(),
    };

    /// The scenario with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        SCENARIOS.iter().copied().find(|scenario| scenario.name == name)
    }

    /// Runs one trial. Rules that the subject opted out of are not held against it.
    pub fn measure(&self, trial: Trial<'_>) -> Record {
        let mut record = (self.run)(trial);
        let claims = &trial.subject.claims;
        record.violations.retain(|violation| claims.exemption(violation.rule).is_none());
        record
    }
}

/// How much of the usual length a trial has.
fn share_of_usual(setup: &Setup) -> f64 {
    setup.duration.div_duration_f64(Scenario::USUAL.duration).min(1.0)
}

fn usual_skip(subject: &Subject, setup: &Setup) -> Option<&'static str> {
    let yardstick = subject.role == Role::Yardstick;
    yardstick
        .then_some("it is a yardstick for throughput only")
        .or(subject.claims.cannot_run(setup))
}

/// For scenarios whose producers run flat out, held back by nothing but the capacity.
fn skip_if_it_would_flood(subject: &Subject, setup: &Setup) -> Option<&'static str> {
    let small = setup.payload.is_none() && setup.work == Work::None;
    let floods = subject.claims.exemption(Rule::Capacity).is_some()
        && !(small && setup.duration <= Duration::from_secs(2));
    let reason = "with no capacity it would fill the memory; the memory scenario shows how";
    usual_skip(subject, setup).or(floods.then_some(reason))
}
