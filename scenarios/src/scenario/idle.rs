//! What does waiting cost, and how soon does a waiter wake?

use std::thread;
use std::time::{Duration, Instant};

use stress_impls::adapter::Rule;

use super::throughput::{CPU, SWITCHES};
use super::{Scenario, Trial};
use crate::os::Usage;
use crate::parcel::numbering;
use crate::record::Better::Lower;
use crate::record::{Figure, Metric, Record, Unit};
use crate::subject::{Call, handles};
use crate::threads::{StartLine, join_all, spawn};
use crate::times::Times;

/// The share of one core that the blocked consumers or the blocked producers use, whichever is more.
const IDLE_CPU: Metric = Metric::new("idle_cpu_share", "CPU while blocked", Unit::Share, Lower);
/// The median time from a push to a blocked consumer having the item.
const WAKE: Metric = Metric::new("wake_ns", "wake time", Unit::Nanoseconds, Lower);

/// The pause between sparse items: far longer than any sensible spin.
const GAP: Duration = Duration::from_micros(500);
/// The time that blocked threads get to finish their short spin.
const SETTLE: Duration = Duration::from_millis(10);

/// Blocked waiters, then sparse items.
pub(super) const IDLE: Scenario = Scenario {
    name: "idle",
    about: "blocked producers and consumers, then one item every half millisecond",
    metrics: &[IDLE_CPU, WAKE, SWITCHES, CPU],
    takes: |setup| setup.duration + 2 * SETTLE,
    run: |trial| {
        let mut record = Record::default();
        let share = blocked_consumers(trial, &mut record).max(blocked_producers(trial));
        record.set(&IDLE_CPU, share);
        record
    },
    ..Scenario::USUAL
};

/// The share of a core that the process uses while this thread sleeps.
fn cpu_share_at_rest(trial: Trial<'_>) -> f64 {
    thread::sleep(SETTLE);
    let (began, before) = (Instant::now(), Usage::now());
    thread::sleep(trial.setup.duration / 4);
    (Usage::now() - before).cpu.figure() / began.elapsed().figure()
}

/// Returns the CPU share of consumers on an empty queue, then records how sparse items wake them.
fn blocked_consumers(trial: Trial<'_>, record: &mut Record) -> f64 {
    let Trial { subject, setup, .. } = trial;
    let (mut sender, receiver) = subject.words.channel(setup.capacity);
    let (epoch, start) = (Instant::now(), &StartLine::default());
    let now = move || epoch.elapsed().as_nanos() as u64;
    thread::scope(|scope| {
        let receivers = handles(receiver, setup.workers, |first| first.another());
        let consumers = receivers.into_iter().map(|mut receiver| {
            spawn(scope, move || {
                start.cross();
                let items = std::iter::from_fn(|| receiver.pop(Call::Blocking).ok());
                let stamps = items.take_while(|item| *item != numbering::LAST);
                stamps.map(|pushed| now().saturating_sub(pushed)).collect::<Vec<_>>()
            })
        });
        let consumers = consumers.collect();
        start.release(setup.workers);
        let share = cpu_share_at_rest(trial);

        let (items, before) =
            ((setup.duration / 2).div_duration_f64(GAP).max(20.0) as usize, Usage::now());
        for _ in 0..items {
            _ = sender.push(now(), Call::Blocking);
            thread::sleep(GAP);
        }
        let usage = Usage::now() - before;
        (0..setup.workers).for_each(|_| _ = sender.push(numbering::LAST, Call::Blocking));

        let (waits, mut wakes) = (join_all(consumers).concat(), Times::default());
        waits.iter().for_each(|&nanos| wakes.record(Duration::from_nanos(nanos)));
        if waits.len() != items {
            record.violate(
                Rule::ExactlyOnce,
                format!("{items} items went in and {} came out", waits.len()),
            );
        }
        wakes.quantile(0.5).into_iter().for_each(|median| record.set(&WAKE, median));
        record.set(&SWITCHES, usage.switches as f64 / items as f64);
        record.set(&CPU, usage.cpu.figure() / items as f64);
        share
    })
}

/// The CPU share of producers on a full queue.
fn blocked_producers(trial: Trial<'_>) -> f64 {
    let Trial { subject, setup, .. } = trial;
    let (mut sender, mut receiver) = subject.words.channel(setup.capacity);
    // Twice the capacity fills a queue that rounds it up, and still ends for one that has none.
    let queued = (0..2 * setup.capacity).take_while(|_| sender.push(0, Call::Now).is_ok()).count();
    let start = &StartLine::default();
    thread::scope(|scope| {
        for mut sender in handles(sender, setup.producers, |first| first.another()) {
            spawn(scope, move || {
                start.cross();
                _ = sender.push(0, Call::Blocking);
            });
        }
        start.release(setup.producers);
        let share = cpu_share_at_rest(trial);
        (0..queued + setup.producers).for_each(|_| _ = receiver.pop(Call::Blocking));
        share
    })
}
