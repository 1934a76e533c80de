//! `stress check` and `stress replay`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;
use stress_harness::adapter::{Rings, Whole};
use stress_harness::{Registry, assert_sound};
use stress_impls::faults::queues::Flaw;

use crate::support::{Ran, Scratch, each};

#[test]
fn every_planted_fault_breaks_the_rule_that_it_is_listed_with() {
    let (scratch, registry) = (Scratch::new(), Registry::builtin());
    let names = registry.subjects().iter().map(|subject| &subject.name);
    let faults: Vec<_> =
        names.filter_map(|name| Some((name, registry.planted_to_break(name)?))).collect();
    assert!(faults.len() >= 24);
    for (name, rule) in faults {
        // The budget is a deadline for a loaded machine: the check ends at the finding.
        let flags = format!("--impl {name} --rule {rule} --budget 120s --shrink 0s --seed 1");
        let json = scratch.stress(&format!("check {flags} --json")).expect(1).json();
        assert_eq!(each(&json["findings"], "rule"), [rule.name()], "{name}");
    }
}

#[test]
fn sound_queues_pass_every_rule_however_short_the_budget() {
    let scratch = Scratch::new();
    let json = scratch.stress("check --budget 1ms --json").expect(0).json();
    assert!(each(&json["checks"], "impl").contains(&"ring"));
    for check in json["checks"].as_array().unwrap() {
        assert!(check["episodes"].as_u64() > Some(64), "{check}");
        let verdicts = each(&check["rules"], "verdict");
        let may_skip = check["impl"] == "crossbeam";
        assert!(verdicts.iter().all(|v| *v == "pass" || may_skip && *v == "skipped"), "{check}");
    }
    assert!(!scratch.path("results").exists(), "there was nothing to write");
}

#[test]
fn a_finding_is_shrunk_and_replays_only_on_the_faulty_queue() {
    let scratch = Scratch::new();
    let check = "check --impl faulty/leak --rule drop-once --shrink 60s --seed 1 --json";
    let json = scratch.stress(check).expect(1).json();
    let file = json["findings"][0]["replay"].as_str().unwrap();
    let mut stored: Value = serde_json::from_str(&scratch.read(file)).unwrap();
    assert_eq!(stored["workload"]["solo"]["capacity"], 1);
    assert_eq!(stored["workload"]["solo"]["steps"].as_array().unwrap().len(), 1);

    assert!(scratch.stress(&format!("replay {file}")).expect(1).stdout.contains("never dropped"));
    scratch.stress(&format!("replay {file} --impl ring --budget 10ms")).expect(0);
    scratch.stress(&format!("replay {file} --impl faulty")).refused(&["--impl", "one queue"]);
    stored["workload"]["solo"]["capacity"] = 0.into();
    scratch.write("edited.json", stored.to_string());
    scratch.stress("replay edited.json").refused(&["edited.json", "out of range"]);
}

#[test]
fn a_hang_says_who_is_blocked_and_the_next_queue_is_still_checked() {
    let scratch = Scratch::new();
    let check = "check --impl faulty/close-forgets-producers,faulty/reorder --budget 120s \
                 --rule close-wakes,order --fail-fast --shrink 0s --junit out/check.xml";
    let text = scratch.stress(check).expect(1).stdout;
    for words in ["breaks close-wakes", "is in push", "breaks order", "stress replay results/"] {
        assert!(text.split_whitespace().collect::<Vec<_>>().join(" ").contains(words), "{text}");
    }
    assert!(text.lines().all(|line| line.chars().count() <= 100), "{text}");
    let xml = scratch.read("out/check.xml");
    assert_eq!((xml.matches("<testcase ").count(), xml.matches("<failure ").count()), (4, 2));
}

#[cfg(feature = "peers")]
#[test]
fn one_fault_does_not_mask_the_next() {
    let check = "check --impl kanal --rule drop-once,no-crash --budget 120s --shrink 0s --json";
    let json = Scratch::new().stress(check).expect(1).json();
    assert_eq!(each(&json["checks"][0]["rules"], "verdict"), ["fail", "fail"]);
}

#[test]
fn ctrl_c_ends_a_check_with_what_it_has() {
    let scratch = Scratch::new();
    let mut command = scratch.command("check --impl mutex --budget 10m --json");
    let mut check = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(check.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let interrupt = ["-c", "kill -INT $0", &check.id().to_string()];
    assert!(std::process::Command::new("sh").args(interrupt).status().unwrap().success());
    let json = Ran::from(check.wait_with_output().unwrap()).expect(130).json();
    assert_eq!(json["findings"], Value::Array(Vec::new()));
}

#[test]
fn bad_input_is_refused() {
    let scratch = Scratch::new();
    scratch.write("file", "{}");
    scratch.stress("check --budget 0s").refused(&["--budget", "1ms"]);
    scratch.stress("check --impl std --rule stop").refused(&["nothing to check"]);
    scratch.stress("check --rule wakeup").refused(&["--rule", "did you mean 'wake-up'"]);
    scratch.stress("check --impl rign").refused(&["--impl", "ring"]);
    scratch.stress("check --out file").refused(&["--out"]);
    scratch.stress("check --junit file/check.xml").refused(&["--junit"]);
    scratch.stress("replay missing.json").refused(&["missing.json"]);
    scratch.stress("replay file").refused(&["no replay file"]);
}

#[test]
fn one_line_passes_a_sound_queue() {
    assert_sound("ring", Whole(Rings));
}

#[test]
#[should_panic(expected = "mine breaks drop-once")]
fn one_line_fails_a_faulty_queue() {
    assert_sound("mine", Whole(Flaw::Leak));
}
