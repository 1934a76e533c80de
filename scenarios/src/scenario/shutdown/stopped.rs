//! One shutdown under load, and the rules that it must keep.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use rand::Rng;
use stress_impls::adapter::Rule;
use stress_impls::service::{Counts, Outcome, Phases, Rejection, Service};

use super::jobs::{Kind, POLL, poll_interval, work};
use crate::accounting::unbalanced;
use crate::parcel::numbering;
use crate::record::{Lateness, Record, Violation};
use crate::threads::{StartLine, join_all, poll_until, spawn};
use crate::work::Jobs;
use crate::{Parcel, Setup, Trial};

/// Few, so that the longest is a job that a trial is likely to meet.
const JOB_DRAWS: usize = 64;

/// One shutdown. Its moments count from the call.
pub struct Stopped {
    /// How long the call took.
    pub took: Duration,
    began: SystemTime,
    pub(super) stop_time: Duration,
    work_ended: Duration,
    first_cancel: Option<Duration>,
    submitted: u64,
    pub(super) counts: Counts,
    pub(super) phases: Phases,
}

/// What the jobs see of the shutdown.
#[derive(Default)]
struct Observed {
    any_job_began: AtomicBool,
    called: OnceLock<Instant>,
    last_job_ended_ns: AtomicU64,
    first_cancel: OnceLock<Instant>,
}

/// Shuts a loaded service down at a seeded moment.
pub fn stop_under_load(Trial { subject, setup, seed }: Trial<'_>) -> Stopped {
    let (kind, jobs) = (Kind::of(setup), Jobs::draw(work(setup), JOB_DRAWS, seed));
    let poll = poll_interval(&jobs, setup.workers, crate::os::cores());
    let stop_time = kind.stop_time(&jobs, poll, setup.workers);
    let observed = Arc::new(Observed::default());
    let seen = observed.clone();
    let service =
        &subject.serve(&*subject.parcels, setup.service(), move |parcel: Parcel, stop| {
            if !seen.any_job_began.load(Relaxed) {
                seen.any_job_began.store(true, Relaxed);
            }
            let outcome = kind.run(&jobs, poll, parcel.id, stop);
            if outcome == Outcome::Cancelled {
                _ = seen.first_cancel.set(Instant::now());
            }
            if let Some(called) = seen.called.get() {
                seen.last_job_ended_ns.fetch_max(called.elapsed().as_nanos() as u64, Relaxed);
            }
            outcome
        });
    let (start, leave) = (&StartLine::default(), &StartLine::default());
    thread::scope(|scope| {
        let producer = |index| {
            spawn(scope, move || {
                start.cross();
                let submitted = flood(service, setup, index);
                // Ending a thread takes time that is no part of the service's shutdown.
                leave.cross();
                submitted
            })
        };
        let producers = (0..setup.producers).map(producer).collect();
        start.release(setup.producers);
        poll_until(|| observed.any_job_began.load(Relaxed) && is_loaded(service, setup));
        thread::sleep(Duration::from_micros(crate::seeded(seed).random_range(500..4000)));

        let (began, called) = (SystemTime::now(), *observed.called.get_or_init(Instant::now));
        let done = service.shutdown().expect("this thread is no worker");
        let (took, counts) = (called.elapsed(), service.counts());
        leave.release(0);
        Stopped {
            took,
            began,
            stop_time,
            work_ended: Duration::from_nanos(observed.last_job_ended_ns.load(Relaxed)),
            first_cancel: observed.first_cancel.get().map(|at| *at - called),
            submitted: join_all(producers).into_iter().sum(),
            counts,
            phases: done.phases,
        }
    })
}

/// Whether the service has taken more frames than its workers can hold, or has been full. A running
/// job shows neither: its producer may have lost the core to the worker that it woke.
fn is_loaded(service: &Service<Parcel>, setup: &Setup) -> bool {
    let counts = service.counts();
    counts.accepted > setup.workers as u64 || counts.busy > 0 || service.waiting() > 0
}

/// Submits until the input closes, and returns how many frames were accepted.
fn flood(service: &Service<Parcel>, setup: &Setup, producer: usize) -> u64 {
    let (first, mut submitted) = (numbering::first_of(producer), 0);
    loop {
        match service.submit(Parcel::new(first + submitted, setup.payload.unwrap_or(0))) {
            Ok(()) => submitted += 1,
            Err(error) if error.reason == Rejection::Busy => thread::sleep(POLL),
            Err(_) => return submitted,
        }
    }
}

impl Stopped {
    pub(super) fn bound(&self, setup: &Setup) -> Duration {
        setup.drain_timeout + self.stop_time + setup.stop_allowance
    }

    pub(super) fn judge(&self, setup: &Setup, record: &mut Record) {
        let Self { took, counts, work_ended, .. } = *self;
        let (drain_timeout, bound) = (setup.drain_timeout, self.bound(setup));
        record.violations.extend(unbalanced(self.submitted, &counts));
        let cut_short = self.first_cancel.or((counts.dropped > 0).then_some(took));
        if let Some(at) = cut_short.filter(|at| *at < drain_timeout) {
            let message = format!("work was cut short after {at:.1?}, but D is {drain_timeout:?}");
            record.violate(Rule::DrainTime, message);
        }
        let all_done = counts.dropped == 0 && counts.cancelled == 0 && work_ended < drain_timeout;
        let (rule, limit, message) = if all_done {
            let message = format!(
                "the work was done after {work_ended:.1?}, but shutdown took {took:.1?} (D is {drain_timeout:?})"
            );
            (Rule::ShutdownPrompt, work_ended + setup.stop_allowance, message)
        } else {
            (
                Rule::ShutdownBound,
                bound,
                format!("shutdown took {took:.1?}; D + T_stop is {bound:.1?}"),
            )
        };
        if took > limit {
            let lateness = Some(Lateness { from: self.began, took, by: took - limit });
            record.violations.push(Violation { rule, message, lateness });
        }
    }
}
