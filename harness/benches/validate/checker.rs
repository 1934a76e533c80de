//! What `stress check` finds, and what it does not make up.

use std::process::Stdio;
use std::thread;
use std::time::Duration;

use itertools::Itertools;
use serde_json::Value;
use stress_scenarios::os::{self, Activity};
use sysinfo::{Pid, ProcessesToUpdate, Signal, System};

use super::busy::Busy;
use super::{Evidence, list, outcome, stress, text};

const SEEDS: usize = 10;
const MAIN_QUEUES: [&str; 4] = ["mutex", "herd", "ring", "crossbeam"];

pub fn measure() -> Vec<Evidence> {
    let mut tables = Vec::from(planted_faults());
    tables.extend([false_alarms(), episode_rate()]);
    tables
}

/// After how many seconds a check found `rule` broken.
pub fn found_after(check: &Value, rule: &str) -> Option<f64> {
    list(&check["findings"]).iter().find(|finding| finding["rule"] == rule)?["found_after_s"]
        .as_f64()
}

pub fn seconds(time: f64) -> String {
    if time.is_finite() { format!("{time:.3} s") } else { "not found".into() }
}

fn planted_faults() -> [Evidence; 2] {
    let mut each = Evidence::new(
        "Planted faults, one by one",
        "stress check looks for every rule, with the default budget and 10 seeds. A fault counts \
         as found when the rule that it was planted to break is reported.",
        &["fault", "rule", "seeds that found it", "median time", "longest time"],
    );
    let (faults, mut always, mut quick) = (outcome(&mut stress("list")).1, 0, 0);
    for fault in list(&faults["faults"]) {
        let (name, rule) = (text(&fault["name"]), text(&fault["rule"]));
        let time = |seed| {
            let check = format!("check --impl {name} --seed {seed} --fail-fast={rule} --shrink 0s");
            found_after(&outcome(&mut stress(&check)).1, rule).unwrap_or(f64::INFINITY)
        };
        let times = (1..=SEEDS).map(time).sorted_by(f64::total_cmp).collect_vec();
        let (median, longest) = (times[SEEDS / 2], times[SEEDS - 1]);
        always += usize::from(longest <= 5.0);
        quick += usize::from(median <= 0.1);
        let found = format!("{} of {SEEDS}", times.iter().filter(|time| time.is_finite()).count());
        each.row([name, rule, &found, &seconds(median), &seconds(longest)]);
    }
    let mut all = Evidence::new(
        "Planted faults",
        "The totals of the next table.",
        &["faults found", "measured", "target"],
    );
    let of_all = |count| format!("{count} of {}", each.rows.len());
    all.row(["within 5 s on every seed", &of_all(always), "all"]);
    all.row(["within 0.1 s at the median", &of_all(quick), "half"]);
    [all, each]
}

/// What is done to a check while it runs.
#[derive(Clone, Copy, PartialEq)]
enum Hardship {
    None,
    OneCore,
    BusyMachine,
    Paused { parent: bool, child: bool },
}

fn false_alarms() -> Evidence {
    let mut table = Evidence::new(
        "False alarms",
        "Checks of mutex, herd, ring and crossbeam, the four at the same time, each with a seed of \
         its own and the default budget. A paused check gets 5 s of SIGSTOP and 2 s more budget.",
        &["conditions", "checks", "episodes", "with a finding", "with no verdict", "target"],
    );
    let paused = |parent, child| Hardship::Paused { parent, child };
    let mut seeds = 1..;
    for (conditions, hardship, rounds) in [
        ("nothing else", Hardship::None, 14),
        ("on one core", Hardship::OneCore, 4),
        ("beside four busy processes", Hardship::BusyMachine, 4),
        ("parent paused", paused(true, false), 1),
        ("child paused", paused(false, true), 1),
        ("both paused", paused(true, true), 1),
    ] {
        let _busy = (hardship == Hardship::BusyMachine).then(|| [(); 4].map(|()| Busy::start()));
        let round = |_| {
            let checks = MAIN_QUEUES.iter().zip(&mut seeds);
            let checks =
                checks.map(|(queue, seed)| thread::spawn(move || endure(queue, seed, hardship)));
            checks.collect_vec().into_iter().map(|check| check.join().unwrap())
        };
        let checks = (0..rounds).flat_map(round).collect_vec();
        let ended = |wanted| checks.iter().filter(|(status, _)| *status == wanted).count();
        let episodes = checks.iter().map(|(_, episodes)| episodes).sum();
        let counts = [checks.len(), episodes, ended(1), checks.len() - ended(0) - ended(1)];
        let counts = counts.iter().map(usize::to_string);
        table.row([conditions.into()].into_iter().chain(counts).chain(["none of either".into()]));
    }
    table
}

/// Runs one check of a sound queue, and returns its exit status and its number of episodes.
fn endure(queue: &str, seed: u64, hardship: Hardship) -> (i32, usize) {
    if hardship == Hardship::OneCore {
        os::confine_to(&os::allowed_cpus().unwrap()[..1]).unwrap();
    }
    let budget = if matches!(hardship, Hardship::Paused { .. }) { 7 } else { 5 };
    let scratch = tempfile::tempdir().unwrap();
    let mut command = stress(&format!("check --impl {queue} --seed {seed} --budget {budget}s"));
    let check = command.current_dir(&scratch).stdout(Stdio::piped()).stderr(Stdio::null());
    let check = check.spawn().unwrap();
    if let Hardship::Paused { parent, child } = hardship {
        thread::sleep(Duration::from_millis(100 + 137 * seed % 700));
        pause(Pid::from_u32(check.id()), parent, child);
    }
    let output = check.wait_with_output().unwrap();
    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    if !output.status.success() {
        eprintln!("{json:#}");
    }
    (output.status.code().unwrap(), json["checks"][0]["episodes"].as_u64().unwrap() as usize)
}

/// Stops the process `check`, its child of the moment, or both, for 5 s.
fn pause(check: Pid, parent: bool, child: bool) {
    let mut system = System::new().unwrap();
    let signal = |system: &System, pid, signal| system.process(pid)?.kill_with(signal);
    let mut stop_child = || {
        system.refresh_processes(ProcessesToUpdate::All, true);
        let is_child =
            |p: &&sysinfo::Process| p.parent() == Some(check) && p.thread_kind().is_none();
        let pid = system.processes().values().find(is_child)?.pid();
        if child {
            signal(&system, pid, Signal::Stop)?;
            thread::sleep(Duration::from_millis(50));
            os::activity(pid.as_u32()).filter(|activity| *activity == Activity::Paused)?;
        }
        Some(pid)
    };
    // Children come and go, so one may be gone before the signal reaches it.
    let its_child = (0..100).find_map(|_| stop_child()).expect("a check has a child");
    if parent {
        assert_eq!(signal(&system, check, Signal::Stop), Some(true));
    }
    thread::sleep(Duration::from_secs(5));
    for pid in [child.then_some(its_child), parent.then_some(check)].into_iter().flatten() {
        signal(&system, pid, Signal::Continue);
    }
}

fn episode_rate() -> Evidence {
    let mut table = Evidence::new(
        "Episodes a second",
        "One default check of ring. A short episode is two to eight threads on a fresh queue, judged \
         in full; their time includes their seeded pauses and timeouts.",
        &["episodes", "count", "a second", "target"],
    );
    let (_, json) = outcome(&mut stress("check --impl ring --seed 1"));
    let short = list(&json["checks"][0]["recipes"]).iter().filter(|recipe| recipe["short"] == true);
    let sum = |key| short.clone().map(|recipe| recipe[key].as_f64().unwrap()).sum::<f64>();
    let (count, rate) = (sum("episodes").to_string(), sum("episodes") / sum("seconds"));
    table.row(["all short ones", &count, &format!("{rate:.0}"), "20000"]);
    table
}
