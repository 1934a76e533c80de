//! The `cancel` and `expiry` scenarios, and the faults planted for them.

use serde_json::Value;

use crate::support::Scratch;

fn run(flags: &str) -> (i32, Value) {
    let ran = Scratch::new().stress(&format!("run --seed 1 --json {flags}"));
    (ran.status, ran.json())
}

/// Asserts that no rule was broken, and that each of this many cells measured these metrics.
fn passes(flags: &str, cells: usize, metrics: &[&str]) {
    let (status, json) = run(flags);
    assert_eq!(json["findings"], Value::Array(Vec::new()));
    // A machine that stalls leaves no verdict, which is no false alarm.
    let stalled = |cell: &Value| cell["disturbed"].as_u64() > Some(0);
    let found = json["cells"].as_array().unwrap();
    assert!(status == 0 || found.iter().any(stalled), "{json:#}");
    assert_eq!(found.len(), cells);
    for (cell, metric) in itertools::iproduct!(found, metrics) {
        assert!(cell["metrics"][metric]["max"].as_f64() > Some(0.0), "no {metric} in {cell:#}");
    }
}

#[test]
fn sound_groups_pass_on_each_queue_and_tree() {
    passes("--scenario cancel --runs 2 --duration 5ms", 12, &["cancel_ns", "tasks_per_s"]);
}

#[test]
fn sound_groups_pass_when_the_pool_refuses_tasks() {
    let pool = "--shape 8x1x1 --policy block,reject,close --work sleep:100us --impl ring";
    passes(
        &format!("--scenario cancel --variant small --runs 2 --duration 5ms {pool}"),
        3,
        &["cancel_ns"],
    );
}

#[test]
fn a_sound_store_passes_on_each_queue() {
    let metrics = ["ops_per_s", "longest_stall_ns", "expiry_ratio"];
    passes("--scenario expiry --runs 3 --duration 10ms", 8, &metrics);
}

#[test]
fn a_mass_expiry_removes_every_key_and_says_how_late() {
    let (_, json) = run("--scenario expiry --variant mass --impl ring --runs 1 --duration 20ms");
    let metrics = &json["cells"][0]["metrics"];
    assert!(metrics["expired"]["min"].as_f64() >= Some(40_000.0), "{json:#}");
    assert!(metrics["lateness_ns"]["min"].as_f64() > Some(0.0), "{json:#}");
}

fn finds(fault: &str, flags: &str, rule: &str) {
    let (status, json) = run(&format!("--impl faulty/{fault} --duration 10ms {flags}"));
    let findings = json["findings"].as_array().unwrap();
    assert!(status == 1 && findings.iter().all(|finding| finding["rule"] == rule), "{json:#}");
}

#[test]
fn a_cancel_that_skips_a_new_child_is_found() {
    finds("cancel-skips-child", "--scenario cancel --variant small --runs 20", "cancel");
}

#[test]
fn a_cancelled_task_counted_as_failed_is_found() {
    finds("cancelled-as-failed", "--scenario cancel --variant small --runs 1", "group-figures");
}

#[test]
fn an_expirer_that_sleeps_through_an_earlier_deadline_is_found() {
    finds("expirer-oversleeps", "--scenario expiry --variant steady --runs 4", "expiry");
}

#[test]
fn a_stale_heap_entry_that_removes_a_live_key_is_found() {
    finds("stale-timer", "--scenario expiry --variant steady --runs 2", "live-key");
}
