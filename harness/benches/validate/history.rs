//! The history checker's speed and memory.

use std::collections::VecDeque;
use std::hint::black_box;
use std::time::Instant;

use rand::Rng;
use stress_impls::adapter::{PopError, Refusal};
use stress_scenarios::history::{Event, Operation, check};
use stress_scenarios::{os, seeded};

use super::{Evidence, median};

const THREADS: usize = 8;
const CAPACITY: usize = 64;
const LONGEST: usize = 10_000_000;

pub fn measure() -> Vec<Evidence> {
    let mut table = Evidence::new(
        "The history checker",
        "Valid simulated histories of 8 threads on a queue of capacity 64, with overlapping calls and \
         Full and Empty answers, listed thread by thread. The speed is the median of five runs of 10 \
         million operations each. Peak memory is the whole process's, with the history in it.",
        &["operations in a history", "million a second", "target", "peak memory, MB", "target"],
    );
    // Forgets the peak of the parts that ran before this one.
    std::fs::write("/proc/self/clear_refs", "5").unwrap();
    for length in [40, 10_000, LONGEST] {
        let history = simulate(length);
        let speeds = [(); 5].map(|()| {
            let began = Instant::now();
            (0..LONGEST / length)
                .for_each(|_| assert_eq!(check(black_box(&history), CAPACITY), []));
            LONGEST as f64 / 1e6 / began.elapsed().as_secs_f64()
        });
        let (speed, peak) = (format!("{:.1}", median(speeds)), peak_megabytes().to_string());
        table.row([&length.to_string(), &speed, "at least 5", &peak, "under 1000"]);
    }
    vec![table]
}

/// Calls that take effect one after another, each somewhere within a span that overlaps others'.
fn simulate(length: usize) -> Vec<Operation> {
    let (mut random, mut queue) = (seeded(1), VecDeque::new());
    let mut history = Vec::from_iter((0..length).map(|step| {
        let (thread, moment) = (step % THREADS, 100 * (step + THREADS) as u64);
        let value = ((thread as u64) << 44) + step as u64;
        let event = if random.random() {
            Event::Pop(queue.pop_front().ok_or(PopError::Empty))
        } else if queue.len() == CAPACITY {
            Event::Push(value, Err(Refusal::Full))
        } else {
            queue.push_back(value);
            Event::Push(value, Ok(()))
        };
        let mut blur = || random.random_range(0..50 * THREADS as u64);
        Operation { thread: thread as u32, began: moment - blur(), ended: moment + blur(), event }
    }));
    history.sort_unstable_by_key(|call| (call.thread, call.began));
    history
}

fn peak_megabytes() -> u64 {
    os::peak_memory_of(std::process::id()).unwrap() / 1_000_000
}
