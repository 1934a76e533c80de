//! Does the service own at most C + W + P frames, however much it is offered?

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use stress_impls::adapter::Rule;
use stress_impls::service::{Outcome, Service};

use super::{Scenario, Trial};
use crate::os::peak_memory;
use crate::record::Better::{Lower, Neither};
use crate::record::Unit::{Bytes, Count};
use crate::record::{Metric, Record};
use crate::saturation::JOB_DRAWS;
use crate::threads::{StartLine, poll_until, spawn};
use crate::work::{Arrivals, JobTime, Jobs, Work};
use crate::{Parcel, Setup};

/// The most frames that the service owned at once.
const PEAK_FRAMES: Metric =
    Metric::new("peak_frames", "peak frames", Count, Neither).under("bound_frames");
const BOUND_FRAMES: Metric = Metric::new("bound_frames", "C + W + P", Count, Neither);
const BOUND_BYTES: Metric = Metric::new("bound_bytes", "in bytes", Bytes, Neither);
/// The most memory that the trial's process had resident.
pub(super) const PEAK_RSS: Metric = Metric::new("peak_rss_bytes", "process peak", Bytes, Lower);
const AT_25: Metric = Metric::new("frames_at_25", "frames at 25%", Count, Neither).detail();
const AT_50: Metric = Metric::new("frames_at_50", "frames at 50%", Count, Neither).detail();
const AT_75: Metric = Metric::new("frames_at_75", "frames at 75%", Count, Neither).detail();

/// The bytes that a queue with no capacity may grow to.
pub(super) const MOST_GROWTH: usize = 256 << 20;

/// The service, overloaded with large frames.
pub const MEMORY: Scenario = Scenario {
    name: "memory",
    about: "the service, overloaded with large frames; it may own C + W + P of them",
    metrics: &[PEAK_FRAMES, BOUND_FRAMES, BOUND_BYTES, PEAK_RSS, AT_25, AT_50, AT_75],
    duration: Duration::from_millis(200),
    run: |trial| run(Trial { setup: &overloaded(trial.setup), ..trial }),
    ..Scenario::USUAL
};

/// `setup` with what it leaves open filled in: large frames, a slow job, and fewer waiting places
/// than producers, so that P is put to the test.
pub fn overloaded(setup: &Setup) -> Setup {
    let slow = Work::Sleep(JobTime::Fixed(Duration::from_millis(1)));
    Setup {
        work: if setup.work == Work::None { slow } else { setup.work.clone() },
        payload: setup.payload.or(Some(64 << 10)),
        max_waiting: setup.max_waiting.or(Some(setup.producers.div_ceil(2))),
        ..setup.clone()
    }
}

/// About what a frame takes, with its place in a queue.
pub(super) fn frame_bytes(setup: &Setup) -> usize {
    setup.payload.unwrap_or(0) + 128
}

/// The number of frames at which the producers hold back.
fn cap(setup: &Setup) -> usize {
    (MOST_GROWTH / frame_bytes(setup)).max(2 * setup.most_frames())
}

/// Counts frames from outside the queue, whose own length is not trusted.
#[derive(Default)]
struct Census {
    accepted: AtomicUsize,
    freed: AtomicUsize,
    peak: AtomicUsize,
    over: AtomicBool,
}

impl Census {
    /// The frames that the service owns. In this order of reading, a race can only lower the count.
    fn take(&self, service: &Service<Parcel>) -> usize {
        let entered = self.accepted.load(SeqCst) + service.waiting();
        let owned = entered.saturating_sub(self.freed.load(SeqCst));
        self.peak.fetch_max(owned, SeqCst);
        owned
    }

    /// Offers twice what the workers can do, and on top of that four times the bound in a trial.
    fn overload(&self, service: &Service<Parcel>, setup: &Setup, producer: usize) {
        let rate = 2.0 * setup.workers as f64 / setup.work.mean().as_secs_f64()
            + 4.0 * setup.most_frames() as f64 / setup.duration.as_secs_f64();
        let schedule = Arrivals::Constant.schedule(rate, (producer, setup.producers), 0);
        let began = Instant::now();
        for (due, id) in schedule.take_while(|due| *due < setup.duration).zip(0..) {
            thread::sleep(due.saturating_sub(began.elapsed()));
            if self.over.load(SeqCst) {
                return;
            }
            let frame = || Parcel::new(id, setup.payload.unwrap_or(0));
            if self.take(service) < cap(setup) && service.submit(frame()).is_ok() {
                self.accepted.fetch_add(1, SeqCst);
            }
        }
    }
}

fn run(Trial { subject, setup, seed }: Trial<'_>) -> Record {
    let (census, mut record) = (&Arc::<Census>::default(), Record::default());
    let (jobs, workers) = (Jobs::draw(&setup.work, JOB_DRAWS, seed), census.clone());
    let service = &subject.serve(&*subject.parcels, setup.service(), move |parcel: Parcel, _| {
        if !workers.over.load(SeqCst) {
            jobs.run(parcel.id);
        }
        drop(parcel);
        workers.freed.fetch_add(1, SeqCst);
        Outcome::Done
    });
    let start = &StartLine::default();
    thread::scope(|scope| {
        for producer in 0..setup.producers {
            spawn(scope, move || {
                start.cross();
                census.overload(service, setup, producer);
            });
        }
        start.release(setup.producers);
        let began = Instant::now();
        for (metric, quarters) in [AT_25, AT_50, AT_75, PEAK_FRAMES].iter().zip(1..) {
            poll_until(|| {
                census.take(service);
                began.elapsed() >= setup.duration * quarters / 4
            });
            record.set(metric, census.peak.load(SeqCst));
        }
        census.over.store(true, SeqCst);
    });
    service.shutdown();
    judge(setup, census.peak.load(SeqCst), &mut record);
    record
}

fn judge(setup: &Setup, peak: usize, record: &mut Record) {
    let bound = setup.most_frames();
    record.set(&PEAK_FRAMES, peak);
    record.set(&BOUND_FRAMES, bound);
    record.set(&BOUND_BYTES, bound * setup.service().max_frame);
    peak_memory().into_iter().for_each(|bytes| record.set(&PEAK_RSS, bytes));
    if peak > bound {
        let message = format!("the service owned {peak} frames; C + W + P is {bound}");
        record.violate(Rule::MemoryBound, message);
    }
    record.warning = if peak >= cap(setup) {
        Some(format!("it grew until the scenario's cap of {} frames stopped it", cap(setup)))
    } else if peak > bound {
        Some("it grows past C + W + P for as long as the overload lasts".into())
    } else {
        let untested = "the queue never filled, so its bound is untested; use a slower --work";
        (peak < setup.capacity).then(|| untested.into())
    };
}

#[cfg(test)]
mod tests {
    use stress_impls::adapter::{Rings, Unbounded, Whole};

    use super::*;
    use crate::Subject;

    fn measure(subject: &Subject, payload: usize) -> Record {
        let (work, duration) = ("sleep:50ms".parse().unwrap(), Duration::from_millis(400));
        let setup = &Setup { work, duration, payload: Some(payload), ..Setup::shaped(4, 1, 2) };
        MEMORY.measure(Trial { subject, setup, seed: 1 })
    }

    #[test]
    fn a_bounded_queue_reaches_its_bound_and_no_more() {
        let record = measure(&Subject::new("ring", "", Whole(Rings)), 1024);
        assert_eq!([PEAK_FRAMES, BOUND_FRAMES].map(|metric| record.get(&metric)), [Some(5.0); 2]);
        assert_eq!(record.violations, []);
    }

    #[test]
    fn growth_is_a_violation_unless_the_queue_promises_no_bound() {
        let mut subject = Subject::new("unbounded", "", Whole(Unbounded));
        let record = measure(&subject, 1024);
        assert!(record.get(&PEAK_FRAMES) > record.get(&BOUND_FRAMES));
        assert_eq!(record.violations, []);
        subject.claims.exempt = &[];
        assert_eq!(measure(&subject, 1024).violations[0].rule, Rule::MemoryBound);
    }

    #[test]
    fn producers_hold_back_at_the_cap() {
        let setup = &overloaded(&Setup { duration: Duration::from_millis(5), ..Setup::default() });
        let subject = Subject::new("unbounded", "", Whole(Unbounded));
        let service = subject.serve(&*subject.parcels, setup.service(), |_, _| Outcome::Done);
        let census = Census { accepted: (cap(setup) - 3).into(), ..Census::default() };
        census.overload(&service, setup, 0);
        assert_eq!(service.counts().accepted, 3);
    }
}
