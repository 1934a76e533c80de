//! Do keys go when they should and only then, and what does that cost the store's clients?

mod load;
mod watched;

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use self::load::{Load, Mix, Window};
use self::watched::{Kind, Watched};
use super::{Scenario, Trial, share_of_usual, skip_if_it_would_flood};
use crate::record::Better::{Higher, Lower, Neither};
use crate::record::Unit::{Count, Nanoseconds, Number, PerSecond};
use crate::record::{Figure, Metric, Record};
use crate::{Breakdown, Setup};

/// Commands a second while keys expire.
const OPS: Metric = Metric::new("ops_per_s", "commands/s", PerSecond, Higher);
const RATIO: Metric = Metric::new("expiry_ratio", "× no expiry", Number, Higher);
const LATENESS: Metric = Metric::new("lateness_ns", "p99 lateness", Nanoseconds, Lower);
const STALL: Metric = Metric::new("longest_stall_ns", "longest stall", Nanoseconds, Lower);
const PLAIN_OPS: Metric =
    Metric::new("plain_ops_per_s", "commands/s, no expiry", PerSecond, Neither).detail();
const PLAIN_STALL: Metric =
    Metric::new("plain_stall_ns", "longest stall, no expiry", Nanoseconds, Neither).detail();
const ADDED_STALL: Metric =
    Metric::new("added_stall_ns", "stall added by expiry", Nanoseconds, Lower).detail();
const EXPIRED: Metric = Metric::new("expired", "keys expired", Count, Neither).detail();

/// The length of a mass expiry's window, for each key.
const PER_KEY: Duration = Duration::from_nanos(600);

/// The TTL store behind the service, with and without keys expiring.
pub(crate) const EXPIRY: Scenario = Scenario {
    name: "expiry",
    about: "GET, SET and EXPIRE on the TTL store through the service, beside no expiry",
    metrics: &[OPS, RATIO, LATENESS, STALL, PLAIN_OPS, PLAIN_STALL, ADDED_STALL, EXPIRED],
    variants: &[("steady", "steady expiry"), ("mass", "mass expiry")],
    takes: |setup| 3 * setup.duration + 4 * mass(setup).unwrap_or(0) * PER_KEY,
    witnessed: true,
    skip: skip_if_it_would_flood,
    run,
    ..Scenario::USUAL
};

/// How many keys expire together, if any do: a million, and far fewer in a short trial.
fn mass(setup: &Setup) -> Option<u32> {
    let keys = match &*setup.variant {
        "steady" => Ok(None),
        "mass" => Ok(Some((1e6 * share_of_usual(setup).powi(2)).ceil() as u32)),
        other => Err(format!("none is called {other:?}")),
    };
    Breakdown::unless("choosing the variant", keys)
}

fn run(trial: Trial<'_>) -> Record {
    let (watched, mut record) = (Arc::new(Watched::start(trial.subject)), Record::default());
    let canaries = watched.set_canaries();
    watched.probe(&mut record);
    if record.violations.is_empty() {
        measure(trial, &watched, &mut record);
    }
    if record.violations.is_empty() {
        watched.probe(&mut record);
    }
    watched.judge(&canaries, &mut record);
    record
}

fn measure(trial: Trial<'_>, watched: &Arc<Watched>, record: &mut Record) {
    let (setup, mass) = (trial.setup, mass(trial.setup));
    let load = Load { trial, watched, keys: (50_000.0 * share_of_usual(setup)).ceil() as u32 };
    let length = setup.duration.max(mass.unwrap_or(0) * PER_KEY);
    let control = || load.run(Mix::Plain, || thread::sleep(length));
    // The seed decides which goes first.
    let early = trial.seed.is_multiple_of(2).then(control);
    let expiring = match mass {
        None => load.run(Mix::Expiring, || thread::sleep(length)),
        Some(keys) => mass_expiry(&load, keys, length, record),
    };
    let lateness = watched.take_lateness();
    let plain = early.unwrap_or_else(control);

    record.set(&OPS, expiring.per_second);
    record.set(&PLAIN_OPS, plain.per_second);
    record.set(&RATIO, expiring.per_second / plain.per_second);
    record.set(&STALL, expiring.longest_stall);
    record.set(&PLAIN_STALL, plain.longest_stall);
    record.set(&ADDED_STALL, expiring.longest_stall.figure() - plain.longest_stall.figure());
    record.set(&EXPIRED, watched.expired(Kind::Mix) + watched.expired(Kind::Mass));
    lateness.quantile(0.99).into_iter().for_each(|p99| record.set(&LATENESS, p99));
    record.times.insert("lateness".into(), lateness);
}

/// Gives `keys` keys one deadline, and runs the load from that moment until they are gone.
fn mass_expiry(load: &Load<'_>, keys: u32, length: Duration, record: &mut Record) -> Window {
    let (watched, began) = (load.watched, Instant::now());
    (0..keys).for_each(|index| watched.store.set(Kind::Mass.key(index), []));
    // Giving keys a deadline takes less time than storing them did.
    let deadline = Instant::now() + began.elapsed() * 3 / 2 + load.trial.setup.duration;
    (0..keys).for_each(|index| _ = watched.store.expire_at(Kind::Mass.key(index), deadline));
    if Instant::now() > deadline + length / 10 {
        record.warning = Some("some keys had expired before the clients began".into());
    }
    let window = load.run_from(deadline, Mix::Plain, || {
        thread::sleep(length);
        // Many clients can starve the expirer, so its time is judged once they have left.
        while watched.expired(Kind::Mass) < keys.into() && deadline.elapsed() < 4 * length {
            thread::sleep(length / 20);
        }
    });
    watched.await_removal(Kind::Mass, keys.into(), record);
    window
}
