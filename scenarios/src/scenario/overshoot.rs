//! How close to D does shutdown end, beside the least that the machine allows?

use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use super::shutdown::{SHUTDOWN, stop_under_load};
use super::{Scenario, Trial};
use crate::Setup;
use crate::record::Better::{Lower, Neither};
use crate::record::Unit::{Nanoseconds, Number};
use crate::record::{Metric, Record};
use crate::threads::{StartLine, join_all, spawn};

const SERVICE: Metric = Metric::new("overshoot_ns", "overshoot", Nanoseconds, Lower);
const CONTROL: Metric = Metric::new("control_ns", "bare threads", Nanoseconds, Neither);
const RATIO: Metric = Metric::new("overshoot_ratio", "ratio", Number, Lower);

/// Shutdown with every worker blocked until the stop, against a control.
pub(super) const OVERSHOOT: Scenario = Scenario {
    name: "overshoot",
    about: "time past D with jobs awaiting stop, beside waking and joining as many bare threads",
    metrics: &[SERVICE, CONTROL, RATIO],
    variants: &[],
    takes: |setup| 2 * setup.drain_timeout + Duration::from_millis(4),
    witnessed: false,
    run,
    ..SHUTDOWN
};

fn run(trial: Trial<'_>) -> Record {
    let setup = &Setup { variant: "blocking".into(), ..trial.setup.clone() };
    // The seed decides which goes first.
    let early = trial.seed.is_multiple_of(2).then(|| control(setup));
    let service =
        stop_under_load(Trial { setup, ..trial }).took.saturating_sub(setup.drain_timeout);
    let control = early.unwrap_or_else(|| control(setup));
    let mut record = Record::default();
    record.set(&SERVICE, service);
    record.set(&CONTROL, control);
    record.set(&RATIO, service.div_duration_f64(control));
    record
}

/// The least overshoot that this machine allows.
fn control(setup: &Setup) -> Duration {
    let (ready, wake) = (&Barrier::new(setup.workers + 1), &StartLine::default());
    thread::scope(|scope| {
        let sleeper = || {
            ready.wait();
            wake.cross();
        };
        let sleepers = (0..setup.workers).map(|_| spawn(scope, sleeper)).collect();
        ready.wait();
        let began = Instant::now();
        thread::sleep(setup.drain_timeout);
        wake.release(0);
        join_all(sleepers);
        began.elapsed() - setup.drain_timeout
    })
}
