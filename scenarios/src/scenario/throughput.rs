//! Saturation: of the bare queue, of the bare queue with each push timed, and of the service.

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use stress_impls::adapter::Rule;
use stress_impls::service::{Config, Outcome, Policy, Rejection, Service};

use super::{Scenario, Trial, skip_if_it_would_flood};
use crate::parcel::Cargo;
use crate::record::Better::{Higher, Lower};
use crate::record::{Figure, Metric, Record, Unit};
use crate::saturation::{self, Checksum, Clock, JOB_DRAWS, Pushes, Tally, Transfer};
use crate::subject::{Port, Role};
use crate::threads::{StartLine, join_all, spawn};
use crate::work::Jobs;
use crate::{Setup, Subject, os};

/// Transfers completed a second.
const ITEMS_PER_S: Metric = Metric::new("items_per_s", "items/s", Unit::PerSecond, Higher);
/// The process's CPU time for each item.
pub(super) const CPU: Metric = Metric::new("cpu_ns_per_item", "CPU/item", Unit::Nanoseconds, Lower);
/// Context switches for each item.
pub(super) const SWITCHES: Metric =
    Metric::new("switches_per_item", "switches/item", Unit::Number, Lower);
/// Jain's index over the producers: 1 if all pushed alike, 1/N if one did everything.
const JAIN: Metric = Metric::new("fairness", "fairness", Unit::Number, Higher);
/// The longest single push.
const LONGEST_WAIT: Metric =
    Metric::new("longest_wait_ns", "longest wait", Unit::Nanoseconds, Lower);

/// The bare queue, saturated.
pub(super) const THROUGHPUT: Scenario = Scenario {
    name: "throughput",
    about: "the bare queue, saturated; fairness is 1 when all producers get equal turns",
    metrics: &[ITEMS_PER_S, CPU, SWITCHES, JAIN],
    takes: |setup| saturation::window(setup).mul_f64(1.1),
    skip: |subject, setup| match subject.role {
        Role::Yardstick => {
            (setup.cpus.unwrap_or_else(os::cores) < 2).then_some("it needs two cores")
        }
        _ => skip_if_it_would_flood(subject, setup),
    },
    run: |trial| match trial.subject.role {
        Role::Yardstick => {
            let setup = &Setup { producers: 1, workers: 1, ..trial.setup.clone() };
            record(&bare(Trial { setup, ..trial }, Pushes::Pinned))
        }
        _ => record(&bare(trial, Pushes::Bare)),
    },
    ..Scenario::USUAL
};

/// Saturation with each push timed.
pub(super) const FAIRNESS: Scenario = Scenario {
    name: "fairness",
    about: "the bare queue, saturated, with each push timed to find starving producers",
    metrics: &[ITEMS_PER_S, JAIN, LONGEST_WAIT, CPU, SWITCHES.detail()],
    duration: Duration::from_secs(1),
    skip: skip_if_it_would_flood,
    run: |trial| {
        let transfer = bare(trial, Pushes::Timed);
        let mut record = record(&transfer);
        record.set(&LONGEST_WAIT, transfer.longest_push);
        record
    },
    ..THROUGHPUT
};

/// Saturation through `submit` and the processor.
pub(super) const SERVICE: Scenario = Scenario {
    name: "service",
    about: "the worker service on the queue, saturated through submit",
    skip: |subject, setup| match setup.policy {
        Policy::Close => Some("under the policy close, saturation would end the input at once"),
        _ => skip_if_it_would_flood(subject, setup),
    },
    run: |trial| match trial.setup.payload {
        None => record(&through_service(trial, &*trial.subject.words)),
        Some(_) => record(&through_service(trial, &*trial.subject.parcels)),
    },
    ..THROUGHPUT
};

fn bare(Trial { subject, setup, seed }: Trial<'_>, pushes: Pushes) -> Transfer {
    match setup.payload {
        None => subject.words.saturate(setup, seed, pushes),
        Some(_) => subject.parcels.saturate(setup, seed, pushes),
    }
}

/// A worker's checksum, which joins the others when its thread ends.
struct WorkerSum(Cell<Checksum>, Arc<Mutex<Vec<Checksum>>>);

impl Drop for WorkerSum {
    fn drop(&mut self) {
        self.1.lock().expect("nothing panics under this lock").push(self.0.get());
    }
}

fn start_summing<T: Cargo>(
    Trial { subject, setup, seed }: Trial<'_>,
    port: &(impl Port<T> + ?Sized),
    clock: Arc<Clock>,
    sums: Arc<Mutex<Vec<Checksum>>>,
) -> Service<T> {
    thread_local!(static SUM: std::cell::OnceCell<WorkerSum> = const { std::cell::OnceCell::new() });
    let jobs = Jobs::draw(&setup.work, JOB_DRAWS, seed);
    let config = Config { drain_timeout: Duration::MAX, ..setup.service() };
    Subject::serve(subject, port, config, move |item: T, _| {
        let number = item.unpack();
        SUM.with(|sum| {
            let sum = &sum.get_or_init(|| WorkerSum(Cell::default(), sums.clone())).0;
            sum.update(|mut sum| {
                sum.add(number);
                sum
            });
        });
        if !clock.is_over() {
            jobs.run(number);
        }
        Outcome::Done
    })
}

fn through_service<T: Cargo>(trial: Trial<'_>, port: &(impl Port<T> + ?Sized)) -> Transfer {
    let (setup, clock, sums) = (trial.setup, &Arc::<Clock>::default(), Arc::default());
    let service = &start_summing(trial, port, clock.clone(), Arc::clone(&sums));
    let submit = |mut frame| loop {
        match service.submit(frame) {
            Err(busy) if busy.reason == Rejection::Busy && !clock.is_over() => frame = busy.frame,
            answer => return answer.is_ok(),
        }
        thread::yield_now();
    };
    let (start, mut processed) = (&StartLine::default(), Vec::new());
    let (sent, (elapsed, usage)) = thread::scope(|scope| {
        let producer = |index| {
            spawn(scope, move || {
                start.cross();
                saturation::produce(clock, setup, index, submit)
            })
        };
        let producers = (0..setup.producers).map(producer).collect();
        start.release(setup.producers);
        let window = clock.run(setup, || processed.push(service.counts().processed));
        (join_all(producers), window)
    });
    service.shutdown();
    let total = sums.lock().expect("nothing panics under this lock").drain(..).sum();
    let received = Tally { total, in_window: processed[1] - processed[0] };
    Transfer { elapsed, usage, sent, received, longest_push: Duration::ZERO }
}

fn record(transfer: &Transfer) -> Record {
    let mut record = Record::default();
    let items = transfer.received.in_window as f64;
    record.set(&ITEMS_PER_S, items / transfer.elapsed.as_secs_f64());
    record.set(&CPU, transfer.usage.cpu.figure() / items);
    record.set(&SWITCHES, transfer.usage.switches as f64 / items);
    record.set(&JAIN, jain(transfer.sent.iter().map(|tally| tally.in_window as f64)));
    record.warning = (items == 0.0)
        .then(|| "in some runs no item moved within the window; raise --duration".into());

    let sent: Checksum = transfer.sent.iter().map(|tally| tally.total).sum();
    let received = transfer.received.total;
    if sent != received {
        let how = if sent.count == received.count { ", but not the same ones" } else { "" };
        let message = format!("{} items went in and {} came out{how}", sent.count, received.count);
        record.violate(Rule::ExactlyOnce, message);
    }
    record
}

fn jain(shares: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = shares.len() as f64;
    let (sum, squares) = shares.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
    sum * sum / (count * squares)
}

#[cfg(test)]
mod tests {
    use super::jain;

    #[test]
    fn jains_index_runs_from_one_in_n_to_one() {
        assert_eq!(jain([5.0; 4].into_iter()), 1.0);
        assert_eq!(jain([8.0, 0.0, 0.0, 0.0].into_iter()), 0.25);
    }
}
