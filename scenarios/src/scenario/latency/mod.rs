//! How long does work take when it arrives on its own schedule?
//!
//! Each arrival is timed from when it was due, so a producer that is held up hides no wait.

mod open_loop;
#[cfg(test)]
mod tests;

use std::time::Duration;

use stress_impls::adapter::Rule;
use stress_impls::service::{Counts, Policy};

use self::open_loop::{Observed, Timeline, observe};
use super::memory::{MOST_GROWTH, PEAK_RSS, frame_bytes};
use super::throughput::CPU;
use super::{Scenario, Trial, usual_skip};
use crate::accounting::unbalanced;
use crate::record::Better::{Lower, Neither};
use crate::record::Unit::{Nanoseconds, Number, PerSecond, Share};
use crate::record::{Figure, Metric, Record};
use crate::work::Work;
use crate::{Setup, Subject, os};

/// The 99th percentile of the time from an arrival's being due to the end of its job.
pub const P99: Metric = Metric::new("p99_ns", "p99", Nanoseconds, Lower);
const P50: Metric = Metric::new("p50_ns", "p50", Nanoseconds, Lower);
const P999: Metric = Metric::new("p999_ns", "p99.9", Nanoseconds, Lower).detail();
/// The share of the offered arrivals that the service refused.
pub const REJECTED: Metric = Metric::new("rejected_share", "rejected", Share, Lower);
const ADMISSION: Metric = Metric::new("admission_mean_ns", "mean admission", Nanoseconds, Lower);
const QUEUED: Metric = Metric::new("queued_mean_ns", "mean in queue", Nanoseconds, Lower);
const RUNNING: Metric = Metric::new("running_mean_ns", "mean running", Nanoseconds, Neither);
const JOB_MEAN: Metric = Metric::new("job_mean_ns", "job model", Nanoseconds, Neither).detail();
/// How much longer than its model a job ran, on average. A sleep never ends on time.
pub const OVERRUN: Metric =
    Metric::new("overrun_mean_ns", "job overrun", Nanoseconds, Neither).detail();
/// The rate over W/T, where T is the time that a job really took.
pub const LOAD: Metric = Metric::new("load", "load", Share, Neither);
const OFFERED: Metric = Metric::new("offered_per_s", "offered/s", PerSecond, Neither).detail();
const LAG: Metric = Metric::new("generator_lag_ns", "generator lag", Nanoseconds, Neither);
/// The share of the arrivals that were not offered until well after the trial's end, or never.
pub const BEHIND: Metric = Metric::new("behind_share", "not offered", Share, Lower).detail();
/// The mean number of jobs that a shutdown at a random moment would find still queued after D.
pub const WOULD_DROP: Metric =
    Metric::new("shutdown_would_drop", "a shutdown drops", Number, Lower).detail();

/// A generator that is [`BEHIND`] by more than this did not offer the load.
pub const MOST_BEHIND: f64 = 0.01;
/// Enough for ten beyond the 99th percentile, with room for chance.
const SAMPLES: f64 = 1500.0;

/// The service under open-loop arrivals.
pub const LATENCY: Scenario = Scenario {
    name: "latency",
    about: "the service under open-loop arrivals, each timed from when it was due to its job's end",
    metrics: &[
        P99,
        P50,
        REJECTED,
        LOAD,
        ADMISSION,
        QUEUED,
        RUNNING,
        LAG,
        CPU,
        P999,
        JOB_MEAN,
        OVERRUN,
        OFFERED,
        BEHIND,
        WOULD_DROP,
        PEAK_RSS.detail(),
    ],
    duration: Duration::from_millis(250),
    takes: |setup| match Timeline::of(setup) {
        timeline if rate(setup) > capacity(setup, setup.work.mean()) => timeline.cutoff,
        timeline => timeline.end,
    },
    skip,
    run,
    ..Scenario::USUAL
};

/// W/T: the jobs a second that the workers can do, if one takes `job`.
fn capacity(setup: &Setup, job: Duration) -> f64 {
    let cores = match setup.work {
        Work::Spin(_) => setup.cpus.unwrap_or_else(os::cores) as f64,
        _ => f64::INFINITY,
    };
    (setup.workers as f64 / job.as_secs_f64()).min(cores / setup.work.mean().as_secs_f64())
}

/// Arrivals a second: as asked, or else half of W/T and at most 10,000.
pub fn rate(setup: &Setup) -> f64 {
    setup.rate.unwrap_or_else(|| (capacity(setup, setup.work.mean()) / 2.0).ceil().min(10_000.0))
}

/// A length of trial in which enough jobs finish for a 99th percentile.
pub fn long_enough(setup: &Setup) -> Duration {
    let finishing = rate(setup).min(capacity(setup, setup.work.mean()));
    let needed = Duration::from_millis((1000.0 * SAMPLES / finishing).ceil() as u64);
    needed.clamp(LATENCY.duration, Duration::from_secs(3600))
}

/// Whether producers that fall behind at this load were held up by busy workers, and not by the
/// machine or the queue itself.
pub fn is_held_back(setup: &Setup, load: f64) -> bool {
    setup.policy == Policy::Block && setup.work != Work::None && load > 0.5
}

fn skip(subject: &Subject, setup: &Setup) -> Option<&'static str> {
    let most_bytes = rate(setup) * setup.duration.as_secs_f64() * frame_bytes(setup) as f64;
    let floods =
        subject.claims.exemption(Rule::Capacity).is_some() && most_bytes > MOST_GROWTH as f64;
    usual_skip(subject, setup).or(floods.then_some("with no capacity it could fill the memory"))
}

fn run(trial: Trial<'_>) -> Record {
    let (setup, seen, mut record) = (trial.setup, observe(trial, |_| ()), Record::default());
    let Observed { offers, counts, .. } = seen;
    let times = [
        (P99, seen.latency.quantile(0.99)),
        (P50, seen.latency.quantile(0.5)),
        (P999, seen.latency.quantile(0.999)),
        (ADMISSION, seen.admission.mean()),
        (QUEUED, seen.queued.mean()),
        (RUNNING, seen.running.mean()),
        (OVERRUN, seen.overrun.mean()),
        (LAG, seen.lag.mean()),
        (JOB_MEAN, Some(setup.work.mean())),
    ];
    for (metric, time) in times {
        time.into_iter().for_each(|time| record.set(&metric, time));
    }
    record.set(&REJECTED, offers.refused as f64 / offers.made as f64);
    if setup.work != Work::None {
        record.set(&LOAD, rate(setup) / seen.capacity(setup));
    }
    record.set(&CPU, seen.usage.cpu.figure() / counts.accepted as f64);
    record.set(&OFFERED, offers.timely as f64 / setup.duration.as_secs_f64());
    record.set(&BEHIND, seen.behind());
    // A job that is queued for q is dropped by any shutdown that begins in the first q − D of that.
    let exposed = seen.queued.excess_over(setup.drain_timeout);
    record.set(&WOULD_DROP, exposed.div_duration_f64(seen.span));
    os::peak_memory().into_iter().for_each(|bytes| record.set(&PEAK_RSS, bytes));

    // No job of this scenario may end in any other way.
    let done = Counts { cancelled: 0, failed: 0, dropped: 0, ..counts };
    record.violations.extend(unbalanced(offers.accepted, &done));
    record.warning = seen.warning(setup);
    let Observed { latency, admission, queued, running, .. } = seen;
    let parts =
        [("latency", latency), ("admission", admission), ("queued", queued), ("running", running)];
    record.times.extend(parts.map(|(name, times)| (name.to_owned(), times)));
    record
}

impl Observed {
    fn capacity(&self, setup: &Setup) -> f64 {
        // Not the mean of the jobs that ran, which chance moves.
        capacity(setup, setup.work.mean() + self.overrun.mean().unwrap_or_default())
    }

    fn behind(&self) -> f64 {
        let due = self.offers.made + self.offers.abandoned;
        (due - self.offers.timely) as f64 / due as f64
    }

    fn warning(&self, setup: &Setup) -> Option<String> {
        let (rate, capacity, behind) = (rate(setup), self.capacity(setup), self.behind());
        let overloaded = setup.work != Work::None && rate >= capacity;
        let overload = overloaded.then(|| {
            format!(
                "the load cannot be sustained: {rate} arrivals a second, but the workers can do \
                 {capacity:.0} (W/T)"
            )
        });
        let held_back = is_held_back(setup, rate / capacity);
        let slow = (behind > MOST_BEHIND && !(overloaded && held_back)).then(|| {
            let offered = format!("{:.0}% of {rate} arrivals a second", 100.0 * (1.0 - behind));
            match held_back {
                true => format!("a full queue held the producers back to {offered}"),
                false => format!("the generator could not keep up: it offered {offered} in time"),
            }
        });
        let facts = [
            (self.counts.closed > 0, "the queue overflowed, which closed the input"),
            (
                self.cut_off + self.offers.abandoned > 0,
                "work was left when the trial ended, so the true times are longer",
            ),
            (
                self.latency.quantile(0.99).is_none(),
                "too few jobs finished for a p99, which needs about 1000",
            ),
        ];
        let facts = facts.into_iter().filter(|(holds, _)| *holds).map(|(_, fact)| fact.to_owned());
        overload.into_iter().chain(slow).chain(facts).reduce(|all, next| format!("{all}; {next}"))
    }
}
