//! Offering a service arrivals on a schedule that nothing the service does can change.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use stress_impls::service::{Config, Counts, Outcome, Service};

use super::rate;
use crate::os::{Usage, with_sharp_timers};
use crate::parcel::Ticket;
use crate::threads::{StartLine, join_all, spawn};
use crate::times::{SharedTimes, Times};
use crate::work::Jobs;
use crate::{Parcel, Setup, Trial};

/// The parts of a trial, counted from its start.
#[derive(Clone, Copy)]
pub(super) struct Timeline {
    /// What is offered before this only warms the service up.
    begin: Duration,
    /// No arrival is due after this.
    pub(super) end: Duration,
    /// What is unfinished at this point is abandoned, so that any overload ends.
    pub(super) cutoff: Duration,
}

impl Timeline {
    pub(super) fn of(setup: &Setup) -> Self {
        let (begin, mean_job) = (setup.duration / 10, setup.work.mean());
        let end = begin + setup.duration;
        let long_job = setup.work.longest().min(50 * mean_job);
        Self {
            begin,
            end,
            cutoff: end + setup.duration / 2 + Duration::from_millis(250) + long_job,
        }
    }
}

/// What producers did with the arrivals that count.
#[derive(Clone, Copy, Default)]
pub(super) struct Offers {
    pub(super) made: u64,
    pub(super) refused: u64,
    /// Those that were made no later than a twentieth of the trial after its end.
    pub(super) timely: u64,
    /// About how many were due but never made.
    pub(super) abandoned: u64,
    /// Accepted frames, with those of the warm-up.
    pub(super) accepted: u64,
}

/// What a trial saw.
pub(super) struct Observed {
    /// From when an arrival was due to the end of its job, and the three parts of that.
    pub(super) latency: Times,
    pub(super) admission: Times,
    pub(super) queued: Times,
    pub(super) running: Times,
    /// How much longer than its model a job ran.
    pub(super) overrun: Times,
    /// How late a producer was for an arrival, beyond the time that `submit` held it.
    pub(super) lag: Times,
    pub(super) offers: Offers,
    /// Accepted jobs that the cutoff skipped or shortened.
    pub(super) cut_off: u64,
    /// From the end of the warm-up to the end of the last job.
    pub(super) span: Duration,
    pub(super) counts: Counts,
    pub(super) usage: Usage,
}

/// What the producers and the workers share.
struct Shared {
    timeline: Timeline,
    epoch: OnceLock<Instant>,
    jobs: Jobs,
    served: SharedTimes<5>,
    lag: SharedTimes<1>,
    cut_off: AtomicU64,
}

impl Shared {
    fn now(&self) -> Duration {
        self.epoch.get_or_init(Instant::now).elapsed()
    }

    fn work_on(&self, ticket: &Ticket) {
        let began = self.now();
        let allowed = self.timeline.cutoff.saturating_sub(began);
        self.jobs.run_for(ticket.job.min(allowed));
        // A job that was cut off counts with the least that it would have taken.
        let ended = self.now().max(began + ticket.job);
        let (due, admitted) = (ticket.due, began.min(*ticket.admitted.get().unwrap_or(&began)));
        if admitted >= self.timeline.begin {
            let ran = ended - began;
            self.served.record([
                ended - due,
                admitted - due,
                began - admitted,
                ran,
                ran - ticket.job,
            ]);
            if allowed <= ticket.job {
                self.cut_off.fetch_add(1, Relaxed);
            }
        }
    }

    /// Waits until `due`, and returns the time then.
    fn wait_until(&self, due: Duration) -> Duration {
        loop {
            match self.now() {
                now if now >= due => return now,
                now => thread::sleep(due - now),
            }
        }
    }

    fn produce(&self, service: &Service<Parcel>, trial: Trial<'_>, producer: usize) -> Offers {
        let (setup, Timeline { begin, end, cutoff }) = (trial.setup, self.timeline);
        let schedule =
            setup.arrivals.schedule(rate(setup), (producer, setup.producers), trial.seed);
        let mut job_times = crate::seeded(trial.seed.wrapping_add(1 + producer as u64));
        let (mut offers, mut free_since) = (Offers::default(), Duration::ZERO);
        for due in schedule.take_while(|due| *due < end) {
            let job = setup.work.draw(&mut job_times);
            let ticket = Arc::new(Ticket { due, job, admitted: OnceLock::new() });
            let body = Parcel::new(offers.made, setup.payload.unwrap_or(0));
            let called = self.wait_until(due);
            if called >= cutoff {
                let left = (end - due).as_secs_f64();
                offers.abandoned = (left * rate(setup) / setup.producers as f64).ceil() as u64;
                break;
            }
            let answer = service.submit(Parcel { ticket: Some(ticket.clone()), ..body });
            let lag = called - due.max(free_since);
            free_since = *ticket.admitted.get_or_init(|| self.now());
            offers.accepted += u64::from(answer.is_ok());
            if called >= begin {
                self.lag.record([lag]);
                offers.made += 1;
                offers.timely += u64::from(called < end + setup.duration / 20);
                offers.refused += u64::from(answer.is_err());
            }
        }
        offers
    }
}

/// Runs the schedule of `trial` against its service. A worker calls `before_job` with the time at
/// which the job's arrival was due, which lets a test inject a stall.
pub(super) fn observe(
    trial: Trial<'_>,
    before_job: impl Fn(Duration) + Send + Sync + 'static,
) -> Observed {
    let Trial { subject, setup, seed } = trial;
    let shared = &Arc::new(Shared {
        timeline: Timeline::of(setup),
        epoch: OnceLock::new(),
        jobs: Jobs::draw(&setup.work, 0, seed),
        served: SharedTimes::new(),
        lag: SharedTimes::new(),
        cut_off: AtomicU64::new(0),
    });
    let (config, workers) =
        (Config { drain_timeout: Duration::MAX, ..setup.service() }, shared.clone());
    let service = &subject.serve(&*subject.parcels, config, move |parcel: Parcel, _| {
        if let Some(ticket) = &parcel.ticket {
            before_job(ticket.due);
            workers.work_on(ticket);
        }
        Outcome::Done
    });
    let (start, before) = (&StartLine::default(), Usage::now());
    let offers = thread::scope(|scope| {
        let producer = |index| {
            spawn(scope, move || {
                start.cross();
                with_sharp_timers(|| shared.produce(service, trial, index))
            })
        };
        let producers = (0..setup.producers).map(producer).collect();
        start.release(0);
        join_all(producers).into_iter().fold(Offers::default(), |all, one| Offers {
            made: all.made + one.made,
            refused: all.refused + one.refused,
            timely: all.timely + one.timely,
            abandoned: all.abandoned + one.abandoned,
            accepted: all.accepted + one.accepted,
        })
    });
    service.shutdown();
    let (usage, counts) = (Usage::now() - before, service.counts());
    let ([latency, admission, queued, running, overrun], [lag]) =
        (shared.served.collect(), shared.lag.collect());
    let span = shared.now().saturating_sub(shared.timeline.begin).max(setup.duration);
    let cut_off = shared.cut_off.load(Relaxed);
    Observed {
        latency,
        admission,
        queued,
        running,
        overrun,
        lag,
        offers,
        cut_off,
        span,
        counts,
        usage,
    }
}
