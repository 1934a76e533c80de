//! Does every item arrive exactly once, and in its producer's order?

mod audit;

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use rand::Rng;
use stress_impls::adapter::Rule;
use stress_impls::service::{Config, Counts, Outcome, Rejection};
use thread_local::ThreadLocal;

use self::audit::{Audit, Faults, Verdict};
use super::{Scenario, Trial, skip_if_it_would_flood};
use crate::Setup;
use crate::accounting::unbalanced;
use crate::parcel::{Cargo, numbering};
use crate::record::Better::{Lower, Neither};
use crate::record::{Metric, Record, Unit::Events};
use crate::subject::{Call, Port, handles};
use crate::threads::{StartLine, join_all, spawn};

/// Items checked.
const ITEMS: Metric = Metric::new("items", "items checked", Events, Neither);
/// Items accepted and never delivered.
const LOST: Metric = Metric::new("lost", "lost", Events, Lower);
/// Items delivered twice, or never sent.
const DUPLICATED: Metric = Metric::new("duplicated", "duplicated", Events, Lower);
/// Items that reached a consumer after a later one from the same producer.
const REORDERED: Metric = Metric::new("reordered", "reordered", Events, Lower);

/// The shares of a trial's duration that go to the bare queue and to the service.
const BARE_SHARE: f64 = 0.3;
const SERVICE_SHARE: f64 = 0.1;
/// The slowest rate at which a sound queue is expected to reach `--items`.
const SLOWEST_ITEM: Duration = Duration::from_micros(10);

/// The exact multiset and each producer's order, on the bare queue and through the service.
pub(crate) const INTEGRITY: Scenario = Scenario {
    name: "integrity",
    about: "every item arrives once and in order, also through a service shut down mid-flight",
    metrics: &[ITEMS, LOST, DUPLICATED, REORDERED],
    takes: |setup| {
        setup.duration.mul_f64(BARE_SHARE + SERVICE_SHARE)
            + SLOWEST_ITEM.mul_f64(setup.items as f64)
    },
    skip: skip_if_it_would_flood,
    run: |trial| match trial.setup.payload {
        None => run(trial, &*trial.subject.words),
        Some(_) => run(trial, &*trial.subject.parcels),
    },
    ..Scenario::USUAL
};

fn run<T: Cargo>(trial: Trial<'_>, port: &(impl Port<T> + ?Sized)) -> Record {
    let mut record = Record::default();
    let mut total = bare(trial.setup, port);
    judge(&mut record, &total, "the bare queue");

    let mut rng = crate::seeded(trial.seed);
    let end = Instant::now() + trial.setup.duration.mul_f64(SERVICE_SHARE);
    while record.violations.iter().all(|seen| trial.subject.claims.exemption(seen.rule).is_some()) {
        let (verdict, counts) = interrupted_service(trial, port, &mut rng);
        judge(&mut record, &verdict, "the service");
        record.violations.extend(unbalanced(verdict.items, &counts));
        total.merge(&verdict);
        if Instant::now() >= end {
            break;
        }
    }
    record.set(&ITEMS, total.items);
    record.set(&LOST, total.lost.count);
    record.set(&DUPLICATED, total.duplicated.count);
    record.set(&REORDERED, total.reordered.count);
    record
}

fn judge(record: &mut Record, verdict: &Verdict, place: &str) {
    for (Faults { count, first }, rule, what) in [
        (verdict.lost, Rule::ExactlyOnce, "lost"),
        (verdict.duplicated, Rule::ExactlyOnce, "duplicated or invented"),
        (verdict.reordered, Rule::Order, "reordered"),
    ] {
        if let Some((producer, item)) = first.map(numbering::split) {
            let first = format!("the first was item {item} of producer {producer}");
            record.violate(
                rule,
                format!("{place} {what} {count} of {} items; {first}", verdict.items),
            );
        }
    }
}

fn bare<T: Cargo>(setup: &Setup, port: &(impl Port<T> + ?Sized)) -> Verdict {
    let (sender, receiver) = port.channel(setup.capacity);
    let senders = handles(sender, setup.producers, |first| first.another());
    let receivers = handles(receiver, setup.workers, |first| first.another());
    let (audit, start) = (&Audit::new(setup.producers), &StartLine::default());
    let (quota, time_is_up) =
        (setup.items.div_ceil(setup.producers as u64), &AtomicBool::new(false));
    let sent: Vec<u64> = thread::scope(|scope| {
        let consumers = receivers.into_iter().map(|mut receiver| {
            spawn(scope, move || {
                let mut log = audit.log();
                let numbers =
                    std::iter::from_fn(|| receiver.pop(Call::Blocking).ok().map(T::unpack));
                numbers.take_while(|number| *number != numbering::LAST).for_each(|n| log.note(n));
                receiver
            })
        });
        let consumers = consumers.collect();
        let producers = senders.into_iter().enumerate().map(|(index, mut sender)| {
            spawn(scope, move || {
                let (first, mut pack, mut sent) = (numbering::first_of(index), T::packer(setup), 0);
                start.cross();
                while (sent < quota || !time_is_up.load(Relaxed))
                    && sender.push(pack(first + sent), Call::Blocking).is_ok()
                {
                    sent += 1;
                }
                (sent, sender)
            })
        });
        let producers = producers.collect();
        start.release(setup.producers);
        thread::sleep(setup.duration.mul_f64(BARE_SHARE));
        time_is_up.store(true, Relaxed);

        let (sent, mut senders): (_, Vec<_>) = join_all(producers).into_iter().unzip();
        let mut pack = T::packer(setup);
        for _ in 0..setup.workers {
            _ = senders[0].push(pack(numbering::LAST), Call::Blocking);
        }
        let (mut receivers, mut overtaken) = (join_all(consumers), audit.log());
        while let Ok(item) = receivers[0].pop(Call::Now) {
            overtaken.note(item.unpack());
        }
        sent
    });
    audit.verdict(&sent)
}

/// Floods a service and, at a seeded moment, has several threads shut it down, each twice.
fn interrupted_service<T: Cargo>(
    Trial { subject, setup, .. }: Trial<'_>,
    port: &(impl Port<T> + ?Sized),
    rng: &mut impl Rng,
) -> (Verdict, Counts) {
    let (audit, start) = (&Audit::new(setup.producers), &StartLine::default());
    // With no time to drain, frames also leave as dropped.
    let drain_timeout = if rng.random() { Duration::ZERO } else { setup.drain_timeout };
    let (logs, workers_audit) = (ThreadLocal::new(), audit.clone());
    let config = Config { drain_timeout, ..setup.service() };
    let service = &subject.serve(port, config, move |item: T, _| {
        logs.get_or(|| RefCell::new(workers_audit.log())).borrow_mut().note(item.unpack());
        Outcome::Done
    });
    let shut_down = || {
        let dropped = [service.shutdown(), service.shutdown()].into_iter().flatten();
        let mut log = audit.log();
        dropped.flat_map(|done| done.dropped).for_each(|item| log.note(item.unpack()));
        service.counts()
    };
    let (sent, counts) = thread::scope(|scope| {
        let producer = |index| {
            spawn(scope, move || {
                let (first, mut pack, mut sent) = (numbering::first_of(index), T::packer(setup), 0);
                start.cross();
                loop {
                    match service.submit(pack(first + sent)) {
                        Ok(()) => sent += 1,
                        Err(error) if error.reason == Rejection::Busy => thread::yield_now(),
                        Err(_) => return sent,
                    }
                }
            })
        };
        let producers = (0..setup.producers).map(producer).collect();
        start.release(1);
        thread::sleep(Duration::from_micros(rng.random_range(0..2000)));
        let counts = join_all((0..3).map(|_| spawn(scope, shut_down)).collect());
        (join_all(producers), counts[0])
    });
    (audit.verdict(&sent), counts)
}
