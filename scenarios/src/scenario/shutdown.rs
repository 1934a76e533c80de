//! Does the service stop within D + T_stop, and no later than its work needs?

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use rand::Rng;
use stress_impls::adapter::Rule;
use stress_impls::service::{Counts, Outcome, Phases, Rejection, Service};
use stress_impls::stop::StopToken;
use strum::EnumString;

use super::integrity::unbalanced;
use super::{Scenario, Trial, skip_if_it_would_flood};
use crate::parcel::numbering;
use crate::record::Better::{Lower, Neither};
use crate::record::Unit::{Events, Nanoseconds};
use crate::record::{Figure, Lateness, Metric, Record, Violation};
use crate::threads::{StartLine, join_all, poll_until, spawn};
use crate::work::{JobTime, Jobs, Work};
use crate::{Breakdown, Parcel, Setup};

/// From the call of `shutdown` to its return.
pub const TOTAL: Metric =
    Metric::new("shutdown_ns", "shutdown", Nanoseconds, Lower).under("bound_ns");
/// D + T_stop.
pub const BOUND: Metric = Metric::new("bound_ns", "D + T_stop", Nanoseconds, Neither);
/// The total minus D and the job's own stop time. Negative when the work ends early.
const OVERSHOOT: Metric = Metric::new("overshoot_ns", "overshoot", Nanoseconds, Lower).detail();
const DROPPED: Metric = Metric::new("dropped", "dropped", Events, Lower);
const CANCELLED: Metric = Metric::new("cancelled", "cancelled", Events, Neither);
const ACCEPTED: Metric = Metric::new("accepted", "accepted", Events, Neither).detail();
const PROCESSED: Metric = Metric::new("processed", "processed", Events, Neither).detail();
const DRAIN: Metric = Metric::new("drain_ns", "drain phase", Nanoseconds, Lower).detail();
const STOP: Metric = Metric::new("stop_ns", "stop phase", Nanoseconds, Lower).detail();
const JOIN: Metric = Metric::new("join_ns", "join phase", Nanoseconds, Lower).detail();

/// The job where `--work` names none: a few of them outlast the default D.
const USUAL_JOB: Work = Work::Sleep(JobTime::Fixed(Duration::from_millis(6)));
/// How often a polling job looks at its token.
const POLL: Duration = Duration::from_micros(250);
/// Few, so that the longest is a job that a trial is likely to meet.
const JOB_DRAWS: usize = 64;

/// The service, stopped under load.
pub const SHUTDOWN: Scenario = Scenario {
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

#[derive(Clone, Copy, PartialEq, EnumString)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Instant,
    Polling,
    Blocking,
    Ignoring,
}

impl Kind {
    fn of(setup: &Setup) -> Self {
        Breakdown::unless("choosing the job kind", setup.variant.parse())
    }

    /// The job model's own part of T_stop.
    fn stop_time(self, jobs: &Jobs, workers: usize) -> Duration {
        let alone = match self {
            Self::Instant | Self::Blocking => Duration::ZERO,
            Self::Polling => POLL.min(jobs.longest()),
            Self::Ignoring => jobs.longest(),
        };
        alone * jobs.crowding(workers)
    }

    fn run(self, jobs: &Jobs, number: u64, stop: &StopToken) -> Outcome {
        match self {
            Self::Instant => {}
            Self::Ignoring => jobs.run(number),
            Self::Blocking => {
                return stop.sleep(Duration::MAX).map_or(Outcome::Cancelled, |()| Outcome::Done);
            }
            Self::Polling => {
                let mut left = jobs.time(number);
                while !left.is_zero() {
                    if stop.stop_requested() {
                        return Outcome::Cancelled;
                    }
                    jobs.run_for(left.min(POLL));
                    left = left.saturating_sub(POLL);
                }
            }
        }
        Outcome::Done
    }
}

fn work(setup: &Setup) -> &Work {
    if setup.work == Work::None { &USUAL_JOB } else { &setup.work }
}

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

/// One shutdown. Its moments count from the call.
pub struct Stopped {
    /// How long the call took.
    pub took: Duration,
    began: SystemTime,
    stop_time: Duration,
    work_ended: Duration,
    first_cancel: Option<Duration>,
    submitted: u64,
    counts: Counts,
    phases: Phases,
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
    let stop_time = kind.stop_time(&jobs, setup.workers);
    let observed = Arc::new(Observed::default());
    let seen = observed.clone();
    let service =
        &subject.serve(&*subject.parcels, setup.service(), move |parcel: Parcel, stop| {
            if !seen.any_job_began.load(Relaxed) {
                seen.any_job_began.store(true, Relaxed);
            }
            let outcome = kind.run(&jobs, parcel.id, stop);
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
        poll_until(|| observed.any_job_began.load(Relaxed));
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
    fn bound(&self, setup: &Setup) -> Duration {
        setup.drain_timeout + self.stop_time + setup.stop_allowance
    }

    fn judge(&self, setup: &Setup, record: &mut Record) {
        let Self { took, counts, work_ended, .. } = *self;
        let (drain_timeout, bound) = (setup.drain_timeout, self.bound(setup));
        if counts.accepted != self.submitted || counts.accepted != counts.settled() {
            record.violate(Rule::Accounting, unbalanced(self.submitted, &counts));
        }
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
