//! `stress run` and `stress list`.

use std::collections::HashMap;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Ran, Scratch, each};

/// Flags for a run that is over at once.
pub const BRIEF: &str = "--scenario throughput --duration 1ms";

#[test]
fn the_main_job_answers_for_four_queues_in_a_hundred_columns() {
    let scratch = Scratch::new();
    let flags =
        "--producers 16 --workers 1 --capacity 4 --runs 6 --duration 5ms --stop-allowance 5s";
    let output = scratch.stress(&format!("run {flags} --out run")).expect(0).stdout;
    assert!(output.lines().all(|line| line.chars().count() <= 100), "{output}");
    for heading in [
        "lost",
        "95% interval",
        "CPU/item",
        "switches/item",
        "worst",
        "D + T_stop",
        "differences are real",
    ] {
        assert!(output.contains(heading), "no {heading} in {output}");
    }
    assert_eq!(output.matches("  pass ").count(), 4 * (2 + 4));
    assert_eq!(scratch.read("run/trials.csv").lines().count(), 1 + 6 * 4 * (2 + 4));
    // A dot for each figure. A window that a busy machine left without items has only one.
    let trials = csv::Reader::from_path(scratch.path("run/trials.csv")).unwrap();
    let dots = trials.into_deserialize::<HashMap<String, String>>().map(|row| {
        let (row, metrics) =
            (row.unwrap(), ["items_per_s", "cpu_ns_per_item", "switches_per_item", "fairness"]);
        metrics.iter().filter(|metric| !row[**metric].is_empty()).count()
    });
    let dots: usize = dots.sum();
    assert!(dots >= 6 * 4);
    assert_eq!(scratch.read("run/throughput.svg").matches("<circle").count(), dots);
    assert!(scratch.read("run/shutdown.svg").contains("D + T_stop"));
}

#[test]
fn json_has_the_promised_names() {
    let flags = "--scenario throughput --duration 20ms --impl ring,ring --capacity 1,3 --runs 6";
    let json = Scratch::new().stress(&format!("run {flags} --json")).expect(0).json();
    assert_eq!((&json["format"], &json["findings"]), (&json!(1), &json!([])));
    assert!(json["out"].as_str().unwrap().starts_with("results/runs/"));
    assert_eq!(each(&json["cells"], "impl"), ["ring", "ring#2", "ring", "ring#2"]);
    let (cell, comparison) = (&json["cells"][3], &json["comparisons"][1]);
    assert_eq!(
        [&cell["capacity"], &cell["runs"], &cell["verdict"]],
        [&json!(3), &json!(6), &json!("pass")]
    );
    for figure in ["median", "low", "high", "min", "max", "cv"] {
        assert!(cell["metrics"]["items_per_s"][figure].is_number(), "{figure}");
    }
    assert_eq!(
        [&comparison["impl"], &comparison["against"], &comparison["metric"]],
        ["ring#2", "ring", "items_per_s"]
    );
    // A busy machine can leave a window empty, and a ratio to that is infinite and left out.
    let had_an_empty_window = json["cells"][2]["metrics"]["items_per_s"]["min"] == 0.0;
    for figure in ["ratio", "low", "high"] {
        assert!(comparison[figure].is_number() || had_an_empty_window, "{figure}: {comparison}");
    }
}

#[test]
fn saturated_scenarios_take_jobs_frames_and_policies() {
    let flags =
        "--scenario integrity,throughput,service,fairness --impl ring --runs 1 --duration 2ms";
    let sweeps =
        "--work none,spin:exp:2us,sleep:lognormal:50us --payload 300 --policy block,reject,close";
    let json = Scratch::new().stress(&format!("run {flags} {sweeps} --json")).expect(0).json();
    let (usual, closing) = (["pass"; 4], ["pass", "pass", "skipped", "pass"]);
    assert_eq!(each(&json["cells"], "verdict"), [usual, usual, closing].concat().repeat(3));
}

#[test]
fn idle_and_overshoot_measure_their_metrics() {
    let json = Scratch::new()
        .stress("run --scenario idle,overshoot --impl ring --runs 1 --json")
        .expect(0)
        .json();
    assert!(json["cells"][0]["metrics"]["wake_ns"]["median"].as_f64() > Some(0.0));
    assert!(json["cells"][1]["metrics"]["control_ns"]["median"].as_f64() > Some(0.0));
}

#[test]
fn a_seed_fixes_the_order_of_rounds_and_rounds_are_shuffled() {
    let scratch = Scratch::new();
    let order = |seed, out| {
        scratch.stress(&format!("run {BRIEF} --runs 4 --seed {seed} --out {out}")).expect(0);
        let rows = scratch.read(&format!("{out}/trials.csv"));
        rows.lines()
            .skip(1)
            .map(|row| row.split(',').nth(2).unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let first = order(1, "a");
    assert_eq!(first, order(1, "b"));
    assert_ne!(first, order(2, "c"));
    assert!(first.chunks(4).all(|round| {
        ["mutex", "herd", "crossbeam", "ring"].iter().all(|name| round.contains(&name.to_string()))
    }));
    assert!(first.chunks(4).any(|round| round != &first[..4]));
}

#[test]
fn bad_values_are_refused_before_anything_starts() {
    let scratch = Scratch::new();
    for (flags, words) in [
        ("--producers 0", ["--producers", "1 to 4096"]),
        ("--workers -3", ["--workers", "1 to 4096"]),
        ("--capacity 99999999999999999999", ["--capacity", "1 to 67108864"]),
        ("--capacity 4,four", ["--capacity", "whole number"]),
        ("--runs 0", ["--runs", "1 to"]),
        ("--duration 100", ["--duration", "unit"]),
        ("--drain-timeout -1s", ["--drain-timeout", "unit"]),
        ("--work spin:fast", ["--work", "spin:DIST"]),
        ("--impl rnig", ["--impl", "did you mean 'ring'"]),
        ("--impl edge-notify", ["--impl", "did you mean 'faulty/edge-notify'"]),
        ("--plan p --runs 1", ["--plan", "cannot be used with '--runs <N>'"]),
        ("--scenario thruput", ["--scenario", "did you mean 'throughput'"]),
        ("--policy drop", ["--policy", "block, reject, close"]),
        ("--variant blocked", ["--variant", "did you mean 'blocking'"]),
        ("--cpus 100000", ["--cpus", "1 to"]),
        ("--shard 3/2", ["--shard", "I/N"]),
        ("--produsers 4", ["--produsers", "--producers"]),
        ("--capacity 16000000 --payload 16000000", ["--payload", "memory"]),
        ("--out /dev/null/run", ["--out", "cannot write"]),
    ] {
        scratch.stress(&format!("run {flags}")).refused(&words);
    }
    assert!(!scratch.path("results").exists());
}

#[test]
fn a_failed_trial_can_be_replayed_from_its_file() {
    let scratch = Scratch::new();
    let run = "run --scenario shutdown --variant blocking --impl faulty/uncounted-drops --runs 2 \
        --drain-timeout 100ms --stop-allowance 5s --out run --json";
    let json = scratch.stress(run).expect(1).json();
    let [file] = each(&json["findings"], "replay")[..] else { panic!("{json:#}") };
    assert_eq!(scratch.path("run/findings").read_dir().unwrap().count(), 1);
    assert!(scratch.read("run/report.html").contains(&format!("stress replay {file}")));

    let again = scratch.stress(&format!("replay {file} --json")).expect(1).json();
    assert_eq!(each(&again["findings"], "rule"), ["accounting"]);
    scratch.stress(&format!("replay {file} --impl ring --budget 1ms")).expect(0);
    scratch.stress(&format!("replay {file} --impl std")).refused(&["only one consumer"]);
    scratch.write("edited.json", scratch.read(file).replace("\"workers\": 2", "\"workers\": 0"));
    scratch.stress("replay edited.json").refused(&["edited.json", "out of range"]);
}

#[test]
fn the_default_allowance_grows_with_very_many_threads() {
    let bound = |flags: &str| {
        let run = "run --scenario shutdown --variant blocking --impl mutex --runs 1 --json";
        Scratch::new().stress(&format!("{run} {flags}")).json()["cells"][0]["metrics"]["bound_ns"]["max"].take()
    };
    assert_eq!(bound("--shape 16x16x4"), 45e6);
    assert_eq!(bound("--shape 1x199x4"), 60e6);
    assert_eq!(bound("--shape 1x199x4 --stop-allowance 30ms"), 50e6);
}

#[test]
fn an_earlier_run_is_never_overwritten() {
    let (scratch, command) =
        (Scratch::new(), format!("run {BRIEF} --impl ring --runs 1 --out run"));
    scratch.stress(&command).expect(0);
    let stored = scratch.read("run/trials.csv");
    scratch.stress(&command).refused(&["--out", "holds a run"]);
    assert_eq!(scratch.read("run/trials.csv"), stored);
}

#[test]
fn list_names_queues_scenarios_and_faults() {
    let scratch = Scratch::new();
    let json = scratch.stress("list --json").expect(0).json();
    assert_eq!(each(&json["impls"], "name")[..4], ["mutex", "herd", "crossbeam", "ring"]);
    assert_eq!(each(&json["scenarios"], "name")[..3], ["integrity", "throughput", "shutdown"]);
    assert!(each(&json["faults"], "name").iter().all(|name| name.starts_with("faulty/")));
    let text = scratch.stress("list").expect(0).stdout;
    assert!(
        text.contains("emulated: close and stop")
            && text.lines().all(|line| line.chars().count() <= 100)
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    for command in ["list", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            Scratch::new().command(command).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]), "{command}");
    }
}

#[test]
fn completions_offer_queues_scenarios_and_rules() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Scratch::new().stress(&format!("completions {shell}")).expect(0).stdout;
        for name in ["faulty/edge-notify", "overshoot", "wake-up"] {
            assert!(script.contains(name), "{shell} lacks {name}");
        }
    }
}

#[test]
fn printed_commands_start_with_the_programs_own_name() {
    let scratch = Scratch::new();
    let mut run = scratch.command("run --scenario shutdown --impl faulty/uncounted-drops --runs 1");
    let stdout = Ran::from(run.arg0("bin/mine").output().unwrap()).expect(1).stdout;
    assert!(stdout.contains(" bin/mine replay ") && stdout.contains(" bin/mine run "), "{stdout}");
}
