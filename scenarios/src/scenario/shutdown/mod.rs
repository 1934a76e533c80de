//! Does the service stop within D + T_stop, and no later than its work needs?

mod jobs;
mod stopped;

use std::time::Duration;

pub use stopped::{Stopped, stop_under_load};
use stress_impls::adapter::Rule;

use self::jobs::{Kind, work};
use super::{Scenario, Trial, skip_if_it_would_flood};
use crate::Setup;
use crate::record::Better::{Lower, Neither};
use crate::record::Unit::{Events, Nanoseconds};
use crate::record::{Figure, Metric, Record};

/// From the call of `shutdown` to its return.
const TOTAL: Metric = Metric::new("shutdown_ns", "shutdown", Nanoseconds, Lower).under("bound_ns");
/// D + T_stop.
const BOUND: Metric = Metric::new("bound_ns", "D + T_stop", Nanoseconds, Neither);
/// The total minus D and the job's own stop time. Negative when the work ends early.
const OVERSHOOT: Metric = Metric::new("overshoot_ns", "overshoot", Nanoseconds, Lower).detail();
const DROPPED: Metric = Metric::new("dropped", "dropped", Events, Lower);
const CANCELLED: Metric = Metric::new("cancelled", "cancelled", Events, Neither);
const ACCEPTED: Metric = Metric::new("accepted", "accepted", Events, Neither).detail();
const PROCESSED: Metric = Metric::new("processed", "processed", Events, Neither).detail();
const DRAIN: Metric = Metric::new("drain_ns", "drain phase", Nanoseconds, Lower).detail();
const STOP: Metric = Metric::new("stop_ns", "stop phase", Nanoseconds, Lower).detail();
const JOIN: Metric = Metric::new("join_ns", "join phase", Nanoseconds, Lower).detail();

/// The service, stopped under load.
pub(crate) const SHUTDOWN: Scenario = Scenario {
    name: "shutdown",
    about: "the service, stopped under load; D is the drain timeout, T_stop a job's time to stop",
    metrics: &[TOTAL, BOUND, OVERSHOOT, DROPPED, CANCELLED, ACCEPTED, PROCESSED, DRAIN, STOP, JOIN],
    variants: &[
        ("instant", "instant jobs"),
        ("polling", "jobs polling stop"),
        ("blocking", "jobs awaiting stop"),
        ("ignoring", "jobs ignoring stop"),
    ],
    takes: |setup| match Kind::of(setup) {
        Kind::Instant => Duration::from_millis(8),
        Kind::Blocking => setup.drain_timeout,
        Kind::Polling | Kind::Ignoring => setup.drain_timeout + 2 * work(setup).mean(),
    },
    hang_breaks: Rule::ShutdownBound,
    witnessed: true,
    skip: skip_if_it_would_flood,
    run,
    ..Scenario::USUAL
};

fn run(trial: Trial<'_>) -> Record {
    let (setup, kind, mut record) = (trial.setup, Kind::of(trial.setup), Record::default());
    let stopped = stop_under_load(trial);
    stopped.judge(setup, &mut record);
    let Stopped { took, stop_time, counts, phases, .. } = stopped;
    record.set(&TOTAL, took);
    record.set(&BOUND, stopped.bound(setup));
    record.set(&OVERSHOOT, took.figure() - (setup.drain_timeout + stop_time).figure());
    record.set(&DROPPED, counts.dropped);
    record.set(&CANCELLED, counts.cancelled);
    record.set(&ACCEPTED, counts.accepted);
    record.set(&PROCESSED, counts.processed);
    record.set(&DRAIN, phases.drain);
    record.set(&STOP, phases.stop);
    record.set(&JOIN, phases.join);

    // Sitting out a D that is shorter than the allowance would go unseen, so try a long one too.
    let long = 4 * setup.stop_allowance;
    if kind == Kind::Instant && setup.drain_timeout < long {
        let setup = &Setup { drain_timeout: long, ..setup.clone() };
        stop_under_load(Trial { setup, ..trial }).judge(setup, &mut record);
    }
    record
}
