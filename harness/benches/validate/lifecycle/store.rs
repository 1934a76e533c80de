//! The TTL store's punctuality, and what expiry costs its clients.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use rand::Rng;
use serde_json::Value;
use stress_impls::ttl::Store;
use stress_scenarios::times::Times;

use super::shuffled;
use crate::{Evidence, Target, outcome, stress};

const PROBE: &[u8] = b"probe";

/// GETs, SETs and PEXPIREs, straight on the store and flat out.
fn client(store: &Store, seed: u64, over: &AtomicBool) {
    let mut rng = stress_scenarios::seeded(seed);
    while !over.load(Relaxed) {
        let key = rng.random::<u16>().to_le_bytes();
        match rng.random_range(0..10) {
            0..6 => _ = store.get(key),
            6..9 => store.set(key, key),
            _ => _ = store.pexpire(key, rng.random_range(1..=8)),
        }
    }
}

/// The p99 lateness of a key's removal and of a bare timed wait, in milliseconds.
fn p99_lateness(rng: &mut impl Rng, clients: u64) -> [f64; 2] {
    let (tell, removed) = mpsc::channel();
    let listener = move |key: &[u8], deadline: Instant| {
        if key == PROBE {
            _ = tell.send(deadline.elapsed());
        }
    };
    let (store, over) =
        (&Store::with_listener(Box::new(listener)).unwrap(), &AtomicBool::new(false));
    let (mut keys, mut waits) = (Times::default(), Times::default());
    thread::scope(|scope| {
        (0..clients).for_each(|seed| _ = scope.spawn(move || client(store, seed, over)));
        for _ in 0..1500 {
            let ahead = Duration::from_micros(rng.random_range(200..800));
            let key = || {
                store.set(PROBE, "");
                store.expire_at(PROBE, Instant::now() + ahead);
                removed.recv().unwrap()
            };
            let bare = || {
                let deadline = Instant::now() + ahead;
                thread::sleep(ahead);
                deadline.elapsed()
            };
            let (key, bare) = shuffled(rng, key, bare);
            keys.record(key);
            waits.record(bare);
        }
        over.store(true, Relaxed);
    });
    [keys, waits].map(|times| times.quantile(0.99).unwrap().as_secs_f64() * 1e3)
}

pub fn lateness(rng: &mut impl Rng) -> Evidence {
    let mut table = Evidence::new(
        "How late keys are removed",
        "1,500 shuffled pairs of a key that nobody touches and a bare sleep, each due 0.2 to 0.8 ms \
         ahead. Meanwhile the clients run GET, SET and PEXPIRE flat out on the same store.",
        &["clients", "key, p99", "bare wait, p99", "later by", "target", "verdict"],
    );
    for clients in [0, 1, 4] {
        let [key, bare] = p99_lateness(rng, clients);
        let [shown_key, shown_bare, later] =
            [key, bare, key - bare].map(|ms| format!("{ms:.3} ms"));
        let target = "at most 1 ms".into();
        table.row([
            clients.to_string(),
            shown_key,
            shown_bare,
            later,
            target,
            Target::AtMost(1.0).verdict(key - bare).into(),
        ]);
    }
    table
}

/// The low end of a metric's interval, its median and the high end.
fn estimate(metrics: &Value, name: &str, unit: f64) -> [f64; 3] {
    ["low", "median", "high"].map(|part| metrics[name][part].as_f64().unwrap() / unit)
}

fn expiry(flags: &str) -> Value {
    let (status, json) =
        outcome(&mut stress(&format!("run --scenario expiry --impl ring {flags}")));
    assert_ne!(status, 1, "{json:#}");
    json["cells"][0]["metrics"].clone()
}

pub fn under_load() -> Evidence {
    let mut table = Evidence::new(
        "What expiry costs 4 clients",
        "The expiry scenario on ring at 4 × 2 × 64. Each trial runs the load with and without \
         expiry in a seeded order; these are medians over 30 steady and 9 mass trials.",
        &["what", "with expiry", "without", "paired (95% interval)", "target", "verdict"],
    );
    let steady = expiry("--variant steady --runs 30 --seed 1");
    let [with, without] = ["ops_per_s", "plain_ops_per_s"]
        .map(|name| format!("{:.2} M/s", estimate(&steady, name, 1e6)[1]));
    let [low, ratio, high] = estimate(&steady, "expiry_ratio", 1.0);
    let verdict = match (low, high) {
        (0.95.., ..=1.05) => "same",
        (_, ..1.0) => "slower",
        (1.0.., _) => "faster",
        _ => "unclear",
    };
    let paired = format!("{ratio:.2}× ({low:.2} to {high:.2})");
    table.row(["commands, one in ten a PEXPIRE", &with, &without, &paired, "none", verdict]);

    let mass = expiry("--variant mass --runs 9 --seed 1");
    let [with, without] = ["longest_stall_ns", "plain_stall_ns"]
        .map(|name| format!("{:.1} ms", estimate(&mass, name, 1e6)[1]));
    let [low, added, high] = estimate(&mass, "added_stall_ns", 1e6);
    let verdict = Target::AtMost(5.0).verdict_between(low, high);
    let (what, paired) = (
        "longest stall, a million keys at once",
        format!("{added:+.1} ms ({low:+.1} to {high:+.1})"),
    );
    table.row([what, &with, &without, &paired, "at most +5 ms", verdict]);
    table
}

pub fn idle() -> Evidence {
    let mut table = Evidence::new(
        "An idle expirer",
        "How often the store's thread returns from its wait during one second.",
        &["store", "wake-ups", "target", "verdict"],
    );
    for (name, keys) in [("empty", 0), ("1,000 keys due in an hour", 1000_u32)] {
        let store = Store::start().unwrap();
        (0..keys).for_each(|key| store.psetex(key.to_le_bytes(), 3_600_000, "").unwrap());
        thread::sleep(Duration::from_millis(100));
        let before = store.stats().wake_ups;
        thread::sleep(Duration::from_secs(1));
        let woke = store.stats().wake_ups - before;
        table.row([
            name.into(),
            woke.to_string(),
            "0".into(),
            Target::AtMost(0.0).verdict(woke as f64).into(),
        ]);
    }
    table
}
