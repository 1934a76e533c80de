//! What the library's entry points cost, on small and large inputs.

use std::hint::black_box;
use std::time::{Duration, Instant};

use stress_impls::adapter::block_on;
use stress_impls::group::{Pool, TaskGroup};
use stress_impls::queue::{CrossbeamQueue, MutexQueue, Queue, Ring};
use stress_impls::service::{Config, Outcome, Service};
use stress_impls::stop::StopSource;
use stress_impls::ttl::Store;

use super::{Evidence, median};

/// What is done, what its size counts, a small and a large size, and what does it.
type Entry = (&'static str, &'static str, [usize; 2], fn(usize));

const MILLION: usize = 1_000_000;
const ENTRIES: &[Entry] = &[
    ("Ring: make, fill, close, drain", "item", [1, MILLION], |size| fill(Ring::new(size), size)),
    ("MutexQueue: the same", "item", [1, MILLION], |size| fill(MutexQueue::new(size), size)),
    ("CrossbeamQueue: the same", "item", [1, MILLION], |size| {
        fill(CrossbeamQueue::new(size), size)
    }),
    ("Ring: make, fill and empty through futures", "item", [1, MILLION], fill_async),
    ("Service: start and shut down", "worker", [1, 1024], |workers| serve(workers, 0, 0)),
    (
        "Service: the same with 2 workers, and submit 8-byte frames",
        "frame",
        [1000, MILLION],
        |frames| serve(2, frames, 8),
    ),
    ("Service: the same with 1 MiB frames", "frame", [10, 1000], |frames| {
        serve(2, frames, 1 << 20)
    }),
    ("StopToken: register, then request the stop", "callback", [1, MILLION], stop),
    ("Pool: start, spawn into a group, wait", "task", [1000, MILLION], spawn),
    ("Store: start, PSETEX, GET, drop", "key", [1000, MILLION], store),
];

pub fn measure() -> Vec<Evidence> {
    let mut table = Evidence::new(
        "The cost of the library",
        "Wall time for each unit, with all setting up and clearing up. Medians of 5 runs of at least 20 ms.",
        &["entry point", "unit", "few", "time for each", "many", "time for each"],
    );
    for (what, unit, sizes, run) in ENTRIES {
        let figures = sizes.map(|size| [size.to_string(), format!("{:.1?}", each(size, *run))]);
        table.row([what.to_string(), unit.to_string()].into_iter().chain(figures.concat()));
    }
    vec![table]
}

fn each(size: usize, run: fn(usize)) -> Duration {
    let once = |_| {
        let (began, mut units) = (Instant::now(), 0);
        while began.elapsed() < Duration::from_millis(20) {
            run(black_box(size));
            units += size;
        }
        began.elapsed().as_secs_f64() / units as f64
    };
    Duration::from_secs_f64(median((0..5).map(once)))
}

fn fill(queue: impl Queue<usize>, size: usize) {
    (0..size).for_each(|item| queue.push(item).unwrap());
    queue.close();
    assert_eq!(queue.drain().unwrap().len(), size);
}

fn fill_async(size: usize) {
    let ring = Ring::new(size);
    block_on(async {
        for item in 0..size {
            ring.push_async(item).await.unwrap();
        }
        for item in 0..size {
            assert_eq!(ring.pop_async().await, Ok(item));
        }
    });
}

fn serve(workers: usize, frames: usize, bytes: usize) {
    let config = Config { workers, capacity: 64, max_frame: 1 << 20, ..Config::default() };
    let service = Service::start(config, Ring::new, |_: Vec<u8>, _| Outcome::Done).unwrap();
    (0..frames).for_each(|_| service.submit(vec![1; bytes]).unwrap());
    service.shutdown();
    assert_eq!(service.counts().processed, frames as u64);
}

fn stop(callbacks: usize) {
    let source = StopSource::new();
    let token = source.token();
    let _registered = Vec::from_iter((0..callbacks).map(|_| token.on_stop(|| ())));
    assert!(source.request_stop());
}

fn spawn(tasks: usize) {
    let pool = Pool::start(Config { capacity: 64, ..Config::default() }, Ring::new).unwrap();
    let group = TaskGroup::new();
    (0..tasks).for_each(|_| pool.spawn(&group, |_| Outcome::Done).unwrap());
    group.wait();
    assert_eq!(group.figures().succeeded, tasks as u64);
}

fn store(keys: usize) {
    let (store, keys) = (Store::start().unwrap(), (0..keys).map(usize::to_le_bytes));
    keys.clone().for_each(|key| store.psetex(key, 3_600_000, key).unwrap());
    keys.for_each(|key| assert!(store.get(key).is_some()));
}
