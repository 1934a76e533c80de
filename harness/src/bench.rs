//! Criterion benches of any queue, on the scenarios' own loops. They run in this process and give
//! no verdicts.
//!
//! ```no_run
//! use stress_harness::adapter::{Rings, Whole};
//!
//! let mut criterion = stress_harness::bench::criterion();
//! stress_harness::bench::queue(&mut criterion, "ring", Whole(Rings));
//! ```

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use stress_impls::adapter::Adapter;
use stress_scenarios::saturation::{Pushes, round_trips};
use stress_scenarios::scenario::shutdown::stop_under_load;
use stress_scenarios::subject::AnyAdapter;
use stress_scenarios::{Setup, Subject, Trial};

/// Criterion with the command line's flags, and otherwise short enough times for many benches.
pub fn criterion() -> Criterion {
    let (warm_up, measure) = (Duration::from_millis(300), Duration::from_secs(1));
    Criterion::default()
        .sample_size(20)
        .warm_up_time(warm_up)
        .measurement_time(measure)
        .configure_from_args()
}

/// Benches the queue that `adapter` makes: uncontended, contended, and its service's shutdown.
pub fn queue<A: AnyAdapter>(criterion: &mut Criterion, name: &str, adapter: A) {
    let (mut sender, mut receiver) = Adapter::<u64>::bounded(&adapter, 4);
    criterion.benchmark_group("uncontended").throughput(Throughput::Elements(1)).bench_function(
        name,
        |bencher| {
            bencher.iter_custom(|items| {
                let began = Instant::now();
                black_box(round_trips::<A>(&mut sender, &mut receiver, items));
                began.elapsed()
            });
        },
    );
    let subject = &Subject::new(name, "", adapter);
    for (producers, workers, capacity) in [(1, 1, 4), (16, 1, 4), (4, 4, 64)] {
        contended(criterion, subject, &Setup::shaped(producers, workers, capacity));
    }
    shutdown(criterion, subject);
}

fn contended(criterion: &mut Criterion, subject: &Subject, setup: &Setup) {
    if subject.claims.cannot_run(setup).is_some() {
        return;
    }
    let name = format!("contended {}x{}x{}", setup.producers, setup.workers, setup.capacity);
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(1));
    group.bench_function(&subject.name, |bencher| {
        // The loop runs for a time and not for a count, so a window of a microsecond for each item
        // asked for gives the time of one. Spawning stays outside that window.
        bencher.iter_custom(|items| {
            let duration = Duration::from_micros(items.max(1000));
            let moved =
                subject.words.saturate(&Setup { duration, ..setup.clone() }, items, Pushes::Bare);
            moved.elapsed.mul_f64(items as f64 / moved.received.in_window.max(1) as f64)
        });
    });
}

/// From the call to the return, with every job blocked until the stop and no time to drain.
fn shutdown(criterion: &mut Criterion, subject: &Subject) {
    let threads = |many| if many { 4 } else { 1 };
    let shape = Setup::shaped(
        threads(subject.claims.clone_sender),
        threads(subject.claims.clone_receiver),
        4,
    );
    let setup = &Setup { variant: "blocking".into(), drain_timeout: Duration::ZERO, ..shape };
    criterion.benchmark_group("shutdown").sampling_mode(SamplingMode::Flat).bench_function(
        &subject.name,
        |bencher| {
            bencher.iter_custom(|count| {
                (0..count).map(|seed| stop_under_load(Trial { subject, setup, seed }).took).sum()
            });
        },
    );
}
