use std::sync::Once;
use std::thread;

use stress_impls::adapter::{Mutexes, Whole};
use stress_impls::queue::Notify;

use super::*;
use crate::work::Arrivals;

fn mutex() -> Subject {
    Subject::new("mutex", "", Whole(Mutexes(Notify::One)))
}

fn setup(rate: f64, work: &str, millis: u64) -> Setup {
    let (work, duration) = (work.parse().unwrap(), Duration::from_millis(millis));
    Setup {
        rate: Some(rate),
        arrivals: Arrivals::Constant,
        work,
        duration,
        ..Setup::shaped(1, 1, 1)
    }
}

fn measure(setup: &Setup) -> Record {
    let record = LATENCY.measure(Trial { subject: &mutex(), setup, seed: 1 });
    assert_eq!(record.violations, []);
    record
}

#[test]
fn one_stall_shows_in_every_arrival_that_was_due_during_it() {
    let (setup, stall) = (&setup(1000.0, "none", 1000), Once::new());
    let trial = Trial { subject: &mutex(), setup, seed: 1 };
    let seen = observe(trial, move |due| {
        if due >= Duration::from_millis(200) {
            stall.call_once(|| thread::sleep(Duration::from_millis(300)));
        }
    });
    // The worker, the queue and the blocked producer held three arrivals between them, but the one
    // due k ms into the stall must show the remaining 300 − k.
    for millis in [1, 50, 150, 250, 290] {
        let as_late = seen.latency.histogram().count_between(millis * 1_000_000, u64::MAX / 2);
        assert!(as_late >= 300 - millis, "{as_late} arrivals took {millis} ms or more");
    }
    assert!(seen.admission.quantile(0.9).unwrap() > Duration::from_millis(150));
}

#[test]
fn the_three_parts_add_up_to_the_latency() {
    let record = measure(&setup(1000.0, "sleep:500us", 100));
    let parts: f64 =
        [ADMISSION, QUEUED, RUNNING].iter().map(|part| record.get(part).unwrap()).sum();
    assert!((parts / record.times["latency"].mean().unwrap().figure() - 1.0).abs() < 0.002);
    assert!(record.get(&RUNNING).unwrap() >= 499e3);
    assert_eq!(record.get(&P99), None);
    assert!(record.warning.unwrap().contains("too few jobs"));
}

#[test]
fn each_policy_meets_overload_in_its_own_way_and_all_say_so() {
    let under = |policy| {
        let record = measure(&Setup { policy, ..setup(4000.0, "sleep:2ms", 100) });
        let warning = record.warning.clone().unwrap();
        assert!(warning.contains("the load cannot be sustained"), "{warning}");
        (record.get(&REJECTED), warning)
    };
    let (rejected, warning) = under(Policy::Block);
    assert!(rejected == Some(0.0) && warning.contains("work was left"), "{warning}");
    assert!(under(Policy::Reject).0.unwrap() > 0.5);
    let (rejected, warning) = under(Policy::Close);
    assert!(rejected == Some(1.0) && warning.contains("closed the input"), "{warning}");
}

#[test]
fn a_generator_that_falls_behind_says_so() {
    let record = measure(&Setup { policy: Policy::Reject, ..setup(1e9, "none", 20) });
    assert!(record.warning.unwrap().contains("the generator could not keep up"));
}

#[test]
fn a_shutdown_would_drop_what_is_queued_for_longer_than_d() {
    let would_drop = |drain_timeout| {
        let setup = Setup { drain_timeout, capacity: 8, ..setup(2000.0, "sleep:1ms", 100) };
        measure(&setup).get(&WOULD_DROP).unwrap()
    };
    assert!(would_drop(Duration::from_micros(1)) > 0.0);
    assert_eq!(would_drop(Duration::from_secs(3600)), 0.0);
}
