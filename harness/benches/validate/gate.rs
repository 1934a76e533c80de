//! How often `stress compare` cries wolf, and how often it misses one.
//!
//! Copies of this program are the builds. The one whose file is named `slow` does more work.

use std::cell::Cell;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rand::Rng;
use stress_harness::Registry;
use stress_impls::adapter::{Adapter, Item, Pop, Popped, Push, Pushed, Query, Queue, Refused};
use stress_impls::queue::MutexQueue;

use super::{Evidence, median, outcome, stress};

/// The mutex queue, which every so many items also carries a blank that the consumer throws away.
/// One blank to four items is a quarter more of the very same work, and so 20% fewer items.
struct Padded {
    every: u64,
}

type Carrier<T> = std::sync::Arc<MutexQueue<Option<T>>>;

impl<T: Item> Adapter<T> for Padded {
    type Sender = (Carrier<T>, u64, Cell<u64>);
    type Receiver = Carrier<T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Carrier<T>) {
        let queue = Carrier::new(MutexQueue::new(capacity));
        ((queue.clone(), self.every, Cell::new(0)), queue)
    }

    fn try_push(sender: &mut Self::Sender, item: T) -> Pushed<T> {
        sender
            .0
            .try_push(Some(item))
            .map_err(|error| Refused { item: error.item, reason: error.reason })
    }

    fn try_pop(queue: &mut Carrier<T>) -> Popped<T> {
        std::iter::repeat_with(|| queue.try_pop()).find_map(Result::transpose).unwrap()
    }

    const CLONE_SENDER: Query<Self::Sender, Self::Sender> = Some(Clone::clone);
    const CLONE_RECEIVER: Query<Carrier<T>, Carrier<T>> = Some(Clone::clone);
    const PUSH: Push<Self::Sender, T> = Some(|(queue, every, pushed), item| {
        if pushed.replace(pushed.get() + 1) % *every == *every - 1 {
            queue.push(None).unwrap();
        }
        queue.push(Some(item)).map_err(|error| Refused { item: error.item, reason: error.reason })
    });
    const POP: Pop<Carrier<T>, T> =
        Some(|queue| std::iter::repeat_with(|| queue.pop()).find_map(Result::transpose).unwrap());
}

/// What this program serves when it is started as a build.
pub fn registry() -> Registry {
    let slow = std::env::current_exe().unwrap().ends_with("slow");
    Registry::default().with_queue("mutex", "", Padded { every: if slow { 4 } else { u64::MAX } })
}

/// Runs `body` beside a thread that is busy and idle for random spells of up to 300 ms.
fn beside_a_restless_load<R>(body: impl FnOnce() -> R) -> R {
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut rng = stress_scenarios::seeded(1);
            while !done.load(Relaxed) {
                let [busy, idle] =
                    [(); 2].map(|()| Duration::from_millis(rng.random_range(20..300)));
                let began = Instant::now();
                while began.elapsed() < busy {}
                std::thread::sleep(idle);
            }
        });
        (body(), done.store(true, Relaxed)).0
    })
}

/// Compares `times` times, and adds a row on the verdicts.
fn tally(
    table: &mut Evidence,
    [case, target]: [&str; 2],
    builds: [&Path; 2],
    flags: &str,
    times: usize,
) {
    let (began, mut statuses, mut ratios) = (Instant::now(), [0; 4], Vec::new());
    for _ in 0..times {
        let mut compare = stress(&format!("compare --impl mutex --shape 4x4x64 {flags}"));
        let (status, json) =
            outcome(compare.arg("--base").arg(builds[0]).arg("--new").arg(builds[1]));
        statuses[status as usize] += 1;
        ratios.extend(json["comparisons"][0]["ratio"].as_f64());
    }
    let [passed, regressed, _, unclear] = statuses.map(|count| count.to_string());
    let figures =
        [format!("{:.2}", median(ratios)), format!("{:.1?}", began.elapsed() / times as u32)];
    table.row([case, flags, target, &passed, &regressed, &unclear, &figures[0], &figures[1]]);
}

pub fn measure() -> Vec<Evidence> {
    let mut table = Evidence::new(
        "The CI gate",
        "Real runs of stress compare on the mutex queue at 4×4×64. The slower build sends one blank item for \
         every four real ones. False alarms are counted with a threshold near zero, which is the hardest case.",
        &[
            "builds",
            "flags",
            "target",
            "pass",
            "regression",
            "unclear",
            "median ratio",
            "mean time",
        ],
    );
    let scratch = tempfile::tempdir().unwrap();
    let [plain, slow] = ["plain", "slow"].map(|name| scratch.path().join(name));
    for build in [&plain, &slow] {
        std::fs::copy(std::env::current_exe().unwrap(), build).unwrap();
    }
    let same = [Path::new(env!("CARGO_BIN_EXE_stress")); 2];
    let (strict, few) = ("--threshold 0.01 --duration 5ms --runs 40", "at most 3 regressions");
    tally(&mut table, ["unchanged", few], same, strict, 100);
    beside_a_restless_load(|| {
        tally(&mut table, ["unchanged, beside a load that comes and goes", few], same, strict, 100)
    });
    let usual = "--threshold 10 --budget 20s";
    tally(&mut table, ["unchanged", "at least 18 pass"], same, usual, 20);
    tally(&mut table, ["20% slower", "at least 18 regressions"], [&plain, &slow], usual, 20);
    vec![table]
}
