//! Which queues keep the contract, today and in earlier releases.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;
use serde_json::Value;

use super::checker::{found_after, seconds};
use super::{Evidence, list, outcome, stress, text};

/// A crate, its faulty version, the rule that this breaks, the fault, and the version that fixes it.
#[rustfmt::skip]
const PUBLISHED: &[(&str, &str, &str, &str, Option<&str>)] = &[
    ("crossfire", "3.1.19", "close-drains", "disconnected with an item inside", Some("3.1.20")),
    ("tokio", "1.52.2", "length", "len exceeds the capacity", Some("1.52.3")),
    ("loole", "0.3.0", "waiter-memory", "an expired receive stays behind", Some("0.3.1")),
    ("flume", "0.11.1", "no-crash", "Duration::MAX panics", Some("0.12.0")),
    ("multiqueue2", "0.1.7", "wake-up", "consumers on quotas hang", None),
    ("thingbuf", "0.1.6", "no-crash", "timed sends corrupt the heap", None),
    ("kanal", "0.1.1", "idle-cpu", "a timed receive burns a core", None),
    ("kanal", "0.1.1", "drop-once", "a timed-out send never drops its item", None),
    ("crossfire", "3.1.22", "deadline", "Duration::MAX gives up at once", None),
];

pub fn measure() -> Vec<Evidence> {
    let (_, json) = outcome(&mut stress("check --impl all --seed 1 --budget 3s"));
    vec![matrix(list(&json["checks"])), findings(list(&json["findings"])), published_faults()]
}

fn matrix(checks: &[Value]) -> Evidence {
    let header = ["rule"].into_iter().chain(checks.iter().map(|check| text(&check["impl"])));
    let mut table = Evidence::new(
        "The contract, queue by queue",
        "stress check --impl all --budget 3s; stress list explains the rules. Pass means that no \
         violation was found, exempt that the queue does not claim the rule, and a dash that it \
         has no such call.",
        &header.collect_vec(),
    );
    for (at, rule) in list(&checks[0]["rules"]).iter().enumerate() {
        let verdicts = checks.iter().map(|check| match text(&check["rules"][at]["verdict"]) {
            "fail" => "FAIL",
            "skipped" => "-",
            other => other,
        });
        table.row([text(&rule["rule"])].into_iter().chain(verdicts));
    }
    table
}

fn findings(findings: &[Value]) -> Evidence {
    let header = ["queue", "rule", "workload", "what was seen"];
    let mut table = Evidence::new("What failed", "The findings of that check.", &header);
    // A panic names its source file, whose folder is this machine's business.
    let shortened = |word: &str| word.split('/').tail(3).join("/");
    for finding in findings {
        let [queue, rule, workload, message] =
            ["impl", "rule", "workload", "message"].map(|key| text(&finding[key]));
        table.row([queue, rule, workload, &message.split_whitespace().map(shortened).join(" ")]);
        table.broken.push((queue.into(), rule.into()));
    }
    table
}

fn check_crate(name: &str, version: &str, flags: &str) -> (i32, Value) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/check-crate.sh");
    let flags = format!("{name} {version} --budget 20s --seed 1 --shrink 0s --json {flags}");
    outcome(Command::new(script).args(flags.split(' ')))
}

fn published_faults() -> Evidence {
    let mut table = Evidence::new(
        "Faults in released crates",
        "scripts/check-crate.sh looks for every rule in the faulty version, with a budget of 20 s. \
         The fixed version gets the same budget for that one rule.",
        &["crate", "fault", "rule", "found after (target: 20 s)", "fixed version (target: pass)"],
    );
    for &(name, version, rule, fault, fixed) in PUBLISHED {
        let (_, faulty) = check_crate(name, version, &format!("--fail-fast={rule}"));
        let found = seconds(found_after(&faulty, rule).unwrap_or(f64::INFINITY));
        let fixed = fixed.map_or("there is none".into(), |fixed| {
            let (_, json) = check_crate(name, fixed, &format!("--rule {rule}"));
            format!("{fixed}: {}", text(&json["checks"][0]["rules"][0]["verdict"]))
        });
        table.row([&format!("{name} {version}"), fault, rule, &found, &fixed]);
    }
    table
}
