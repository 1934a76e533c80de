//! Each verdict of `stress run` can fail, and one queue's failure spares the others' results.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use serde_json::Value;
use stress_harness::adapter::{Family, Item, PopError, Queue, Whole};
use stress_harness::{Registry, main_in_test};
use stress_impls::queue::{PushError, Ring, Wait};

#[derive(Clone, Copy)]
enum Slip {
    Lose,
    Duplicate,
    Reorder,
    Stall,
    Hang,
    Abort,
    Panic,
}

/// A ring that slips on every nth push.
#[derive(Clone, Copy)]
struct Slips(Slip, u64);

struct Slipping<T> {
    ring: Ring<T>,
    slips: Slips,
    pushes: AtomicU64,
    held_back: Mutex<Option<T>>,
}

impl Family for Slips {
    type Of<T: Item> = Slipping<T>;

    fn with_capacity<T: Item>(&self, capacity: usize) -> Slipping<T> {
        Slipping {
            ring: Ring::new(capacity),
            slips: *self,
            pushes: 0.into(),
            held_back: None.into(),
        }
    }
}

impl<T: Item> Queue<T> for Slipping<T> {
    fn push_with(&self, item: T, wait: Wait<'_>) -> Result<(), PushError<T>> {
        let Slips(slip, every) = self.slips;
        match ((self.pushes.fetch_add(1, Relaxed) + 1) % every, slip) {
            (0, Slip::Lose) => return Ok(()),
            (0, Slip::Duplicate) => self.ring.push(item.clone())?,
            (0, Slip::Reorder) => return Ok(_ = self.held_back.lock().unwrap().replace(item)),
            (0, Slip::Stall) => std::thread::sleep(Duration::from_millis(50)),
            (0, Slip::Hang) => loop {
                std::thread::park();
            },
            (0, Slip::Abort) => std::process::abort(),
            (0, Slip::Panic) => panic!("slot out of range"),
            (1, Slip::Reorder) => {
                self.ring.push(item)?;
                return self
                    .held_back
                    .lock()
                    .unwrap()
                    .take()
                    .map_or(Ok(()), |late| self.ring.push(late));
            }
            _ => {}
        }
        self.ring.push_with(item, wait)
    }

    fn pop_with(&self, wait: Wait<'_>) -> Result<T, PopError> {
        self.ring.pop_with(wait)
    }

    fn close(&self) {
        self.ring.close();
    }

    fn is_closed(&self) -> bool {
        self.ring.is_closed()
    }

    fn len(&self) -> usize {
        self.ring.len()
    }

    fn wait_empty(&self, wait: Wait<'_>) -> bool {
        self.ring.wait_empty(wait)
    }
}

/// The exit status and the JSON of one trial of each queue.
fn run(registry: &Registry, queues: &str, flags: &str) -> (u8, String) {
    let arguments =
        format!("run --json --runs 1 --producers 1 --workers 1 --impl {queues} {flags}");
    // Empty in a trial's process, which ends inside `main_in_test` and could not remove a folder.
    let scratch = std::env::var_os("STRESS_TRIAL").is_none().then(|| tempfile::tempdir().unwrap());
    let out = ["--out", scratch.as_ref().map_or("", |folder| folder.path().to_str().unwrap())];
    main_in_test(registry, &arguments.split(' ').chain(out).collect::<Vec<_>>())
}

/// Runs `broken` beside the ring, and asserts that only it fails, and how.
#[track_caller]
fn assert_finding(
    registry: &Registry,
    broken: &str,
    flags: &str,
    rule: &str,
    words: &str,
) -> Value {
    let (status, output) = run(registry, &format!("{broken},ring"), flags);
    let json: Value = serde_json::from_str(&output).unwrap();
    assert_eq!((status, json["findings"].as_array().unwrap().len()), (1, 1), "{output}");
    let finding = &json["findings"][0];
    assert_eq!((&finding["impl"], &finding["rule"]), (&broken.into(), &rule.into()), "{output}");
    assert!(finding["message"].as_str().unwrap().contains(words), "{output}");
    assert_eq!(
        (&json["cells"][0]["verdict"], &json["cells"][1]["verdict"]),
        (&"fail".into(), &"pass".into())
    );
    assert!(!json["cells"][1]["metrics"].as_object().unwrap().is_empty());
    json["cells"][0]["metrics"].clone()
}

fn slipping(slip: Slip, every: u64) -> Registry {
    Registry::builtin().with_queue("slips", "", Whole(Slips(slip, every)))
}

const MILLION: &str = "--scenario integrity --capacity 4096 --duration 1ms --items 1000100";

#[test]
fn one_item_lost_in_a_million() {
    let metrics = assert_finding(
        &slipping(Slip::Lose, 1_000_000),
        "slips",
        MILLION,
        "exactly-once",
        "lost 1 of",
    );
    assert_eq!(metrics["lost"]["max"], 1.0);
}

#[test]
fn one_item_duplicated_in_a_million() {
    let metrics = assert_finding(
        &slipping(Slip::Duplicate, 1_000_000),
        "slips",
        MILLION,
        "exactly-once",
        "duplicated",
    );
    assert_eq!(metrics["duplicated"]["max"], 1.0);
}

#[test]
fn one_item_reordered_in_a_million() {
    let metrics = assert_finding(
        &slipping(Slip::Reorder, 1_000_000),
        "slips",
        MILLION,
        "order",
        "item 999999 of",
    );
    assert_eq!(metrics["reordered"]["max"], 1.0);
}

#[test]
fn a_timed_trial_checks_its_items_too() {
    assert_finding(
        &slipping(Slip::Duplicate, 2),
        "slips",
        "--scenario throughput",
        "exactly-once",
        "came out",
    );
}

#[test]
fn a_queue_that_hangs() {
    assert_finding(&slipping(Slip::Hang, 1), "slips", "--scenario throughput", "wake-up", "asleep");
}

#[test]
fn a_queue_that_crashes() {
    assert_finding(
        &slipping(Slip::Abort, 1),
        "slips",
        "--scenario throughput",
        "no-crash",
        "SIGABRT",
    );
}

#[test]
fn a_queue_that_panics() {
    assert_finding(
        &slipping(Slip::Panic, 1),
        "slips",
        "--scenario throughput",
        "no-crash",
        "slot out of range",
    );
}

/// The allowance is one that no loaded machine runs into.
fn shutdown_fault(name: &str, variant: &str, rule: &str, words: &str) {
    let flags = format!("--scenario shutdown --variant {variant} --stop-allowance 250ms");
    assert_finding(&Registry::builtin(), &format!("faulty/{name}"), &flags, rule, words);
}

#[test]
fn a_job_that_ignores_its_stop() {
    shutdown_fault("stop-never-heard", "blocking", "shutdown-bound", "never finished");
}

#[test]
fn a_shutdown_that_sits_out_the_drain_timeout() {
    shutdown_fault("sleeps-out-drain", "instant", "shutdown-prompt", "the work was done after");
}

#[test]
fn a_shutdown_that_cuts_work_short() {
    shutdown_fault("stop-before-drain", "blocking --drain-timeout 1s", "drain-time", "cut short");
}

#[test]
fn a_shutdown_that_loses_count() {
    shutdown_fault(
        "uncounted-drops",
        "blocking --policy reject --capacity 4096",
        "accounting",
        "0 dropped",
    );
}

/// With nothing queued, a shutdown has nothing to drain, drop or miscount.
#[test]
fn a_shutdown_meets_a_backlog_though_its_producer_stalls() {
    let flags = "--scenario shutdown --variant blocking --stop-allowance 250ms";
    let (_, output) = run(&slipping(Slip::Stall, 2), "slips", flags);
    let json: Value = serde_json::from_str(&output).unwrap();
    assert!(json["cells"][0]["metrics"]["dropped"]["min"].as_f64().unwrap() >= 1.0, "{output}");
}
