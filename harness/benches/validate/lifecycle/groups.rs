//! Cancelling and joining a tree, beside tokio-util.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rand::Rng;
use stress_impls::group::TaskGroup;
use stress_impls::service::Outcome;
use tokio::runtime::{Builder, Runtime};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::shuffled;
use crate::{Evidence, Target, median};

const PAIRS: usize = 9;
const PER_GROUP: usize = 100;
const LEVELS: usize = 10_000;

/// Futures that have been polled once, and so are waiting for the cancel.
static WAITING: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy)]
enum Tasks {
    Futures,
    Promises,
}

fn timed(futures: usize, cancel_and_join: impl FnOnce()) -> f64 {
    while WAITING.compare_exchange(futures, 0, Relaxed, Relaxed).is_err() {
        thread::sleep(Duration::from_millis(1));
    }
    let began = Instant::now();
    cancel_and_join();
    began.elapsed().as_secs_f64() * 1e3
}

fn ours(runtime: &Runtime, kind: Tasks, tasks: usize) -> f64 {
    let root = TaskGroup::new();
    let groups = (0..tasks / PER_GROUP).map(|_| root.child().unwrap()).collect_vec();
    let mut held = Vec::new();
    for (group, _) in groups.iter().cartesian_product(0..PER_GROUP) {
        let promise = group.promise().unwrap();
        if let Tasks::Promises = kind {
            held.push(promise);
            continue;
        }
        let cancelled = group.cancelled();
        runtime.spawn(promise.track(async {
            WAITING.fetch_add(1, Relaxed);
            cancelled.await;
            Outcome::Cancelled
        }));
    }
    let took = timed(tasks - held.len(), || {
        root.cancel();
        for promise in held.drain(..) {
            assert!(promise.token().stop_requested());
            promise.settle(Outcome::Cancelled);
        }
        runtime.block_on(root.completion());
    });
    assert_eq!(root.totals().cancelled as usize, tasks + groups.len());
    took
}

fn theirs(runtime: &Runtime, kind: Tasks, tasks: usize) -> f64 {
    let root = CancellationToken::new();
    let groups = (0..tasks / PER_GROUP).map(|_| (root.child_token(), TaskTracker::new()));
    let (groups, mut held) = (groups.collect_vec(), Vec::new());
    for ((token, tracker), _) in groups.iter().cartesian_product(0..PER_GROUP) {
        if let Tasks::Promises = kind {
            held.push((token.clone(), tracker.token()));
            continue;
        }
        let cancelled = token.clone().cancelled_owned();
        runtime.spawn(tracker.track_future(async {
            WAITING.fetch_add(1, Relaxed);
            cancelled.await;
        }));
    }
    timed(tasks - held.len(), || {
        root.cancel();
        held.drain(..).for_each(|(token, _place)| assert!(token.is_cancelled()));
        runtime.block_on(async {
            for (_, tracker) in &groups {
                tracker.close();
                tracker.wait().await;
            }
        });
    })
}

/// Cancels a chain of groups on a small stack, and returns how many levels ended as cancelled.
fn deep() -> usize {
    let chain = || {
        let mut groups = vec![TaskGroup::new()];
        (1..LEVELS).for_each(|level| groups.push(groups[level - 1].child().unwrap()));
        let promise = groups[LEVELS - 1].promise().unwrap();
        groups[0].cancel();
        promise.settle(Outcome::Cancelled);
        groups[0].wait();
        groups[0].totals().cancelled as usize
    };
    thread::Builder::new().stack_size(64 << 10).spawn(chain).unwrap().join().unwrap()
}

pub fn beside_tokio(rng: &mut impl Rng) -> [Evidence; 2] {
    let mut speed = Evidence::new(
        "Cancelling and joining a tree of tasks",
        "A root has one child group for every 100 tasks; with tokio-util each child is a child \
         CancellationToken and a TaskTracker. Futures wait for the cancel on the same tokio runtime; \
         promises are confirmed by the cancelling thread. Medians of 9 shuffled pairs.",
        &["tasks", "task groups", "tokio-util", "target", "times as fast (95% interval)"],
    );
    let mut growth = Evidence::new(
        "Task groups at size",
        "The median times above, the larger tree's over the smaller's, where 10 is linear. The \
         chain is built, cancelled, joined and dropped on a thread with a 64 KiB stack.",
        &["what", "measured", "target", "verdict"],
    );
    let runtime = &Builder::new_multi_thread().build().unwrap();
    for (kind, name) in [(Tasks::Futures, "futures"), (Tasks::Promises, "promises")] {
        let [small, large] =
            [(100_000, "100,000"), (1_000_000, "1,000,000")].map(|(tasks, count)| {
                let pair = |_| {
                    shuffled(rng, || ours(runtime, kind, tasks), || theirs(runtime, kind, tasks))
                };
                let pairs = (0..PAIRS).map(pair).collect_vec();
                let (ours, theirs) = (
                    median(pairs.iter().map(|pair| pair.0)),
                    median(pairs.iter().map(|pair| pair.1)),
                );
                speed.row([
                    format!("{count} {name}"),
                    format!("{ours:.1} ms"),
                    format!("{theirs:.1} ms"),
                    "at least 1; aim 2".into(),
                    Target::AtLeast(1.0)
                        .judge(&pairs.iter().map(|pair| pair.1 / pair.0).collect_vec()),
                ]);
                ours
            });
        let (what, factor) = (format!("ten times the {name}"), large / small);
        growth.row([
            what,
            format!("{factor:.1}× the time"),
            "at most 15×".into(),
            Target::AtMost(15.0).verdict(factor).into(),
        ]);
    }
    let levels = deep();
    let (ended, all) = (format!("{levels} levels ended"), format!("{LEVELS}, with no overflow"));
    growth.row([
        "a chain of groups".into(),
        ended,
        all,
        Target::AtLeast(LEVELS as f64).verdict(levels as f64).into(),
    ]);
    [speed, growth]
}
