//! Measures the harness itself, for `scripts/validate.sh`.
//!
//! Takes a folder, a commit and the names of the parts to measure (none means all), and writes each
//! part's tables to `PART.json` there. `stress report` shows them as they are.

mod adapters;
mod checker;
mod futures;
mod gate;
mod history;
mod lifecycle;
mod scale;
mod speed;
mod theory;

use std::path::Path;
use std::process::{Command, ExitCode};

use serde_json::{Value, json};
use stress_harness::Estimate;

/// A part's name, its place and heading in the report, and what measures it.
/// Places below zero come before the reference run.
type Part = (&'static str, i32, &'static str, fn() -> Vec<Evidence>);

const HARNESS: &str = "The harness itself";
const PARTS: &[Part] = &[
    // First, since it reports this process's peak memory.
    ("history", 5, HARNESS, history::measure),
    ("contract", -1, "Who keeps the contract", checker::contract),
    ("speed", 1, "The ring against its targets", speed::measure),
    ("futures", 2, "The ring against its targets", futures::measure),
    ("lifecycle", 3, "Task groups and expiry beside their controls", lifecycle::measure),
    ("checker", 4, HARNESS, checker::measure),
    ("gate", 6, HARNESS, gate::measure),
    ("theory", 7, HARNESS, theory::measure),
    ("adapters", 8, HARNESS, adapters::measure),
    ("scale", 9, HARNESS, scale::measure),
];

#[derive(Clone, Copy, strum::Display)]
enum Target {
    #[strum(to_string = "at least {0}")]
    AtLeast(f64),
    #[strum(to_string = "at most {0}")]
    AtMost(f64),
}

impl Target {
    /// The median of `rounds` with its interval, and how that stands to the target.
    fn judge(self, rounds: &[f64]) -> String {
        let estimate = Estimate::of(rounds.iter().copied()).unwrap();
        let (low, high) = estimate.interval().expect("there are six rounds");
        let verdict = match [low, high].map(|end| match self {
            Self::AtLeast(target) => end >= target,
            Self::AtMost(target) => end <= target,
        }) {
            [true, true] => "met",
            [false, false] => "MISSED",
            _ => "unclear",
        };
        let digits = if estimate.median < 0.5 { 3 } else { 2 };
        format!("{:.digits$} ({low:.digits$}–{high:.digits$}) {verdict}", estimate.median)
    }
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    Estimate::of(values).unwrap().median
}

/// One table of measurements.
#[derive(serde::Serialize)]
struct Evidence {
    title: String,
    /// What was done, in a sentence or two. It holds no result.
    method: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Evidence {
    fn new(title: &str, method: &str, header: &[&str]) -> Self {
        let header = header.iter().map(|title| title.to_string()).collect();
        Self { title: title.into(), method: method.into(), header, rows: Vec::new() }
    }

    fn row(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        let row: Vec<_> = cells.into_iter().map(|cell| cell.to_string()).collect();
        eprintln!("{}: {}", self.title, row.join(" | "));
        self.rows.push(row);
    }
}

/// The `stress` command with these arguments, which are split at spaces, and `--json`.
fn stress(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stress"));
    command.args(arguments.split_whitespace()).arg("--json");
    command
}

/// Runs `command` in a folder that is then thrown away, and returns its exit status and JSON.
fn outcome(command: &mut Command) -> (i32, Value) {
    let scratch = tempfile::tempdir().unwrap();
    let output = command.current_dir(&scratch).output().unwrap();
    let json = serde_json::from_slice(&output.stdout);
    let json =
        json.unwrap_or_else(|_| panic!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)));
    (output.status.code().unwrap(), json)
}

fn main() -> ExitCode {
    if std::env::var_os("STRESS_TRIAL").is_some() {
        return stress_harness::main(gate::registry());
    }
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [folder, commit, wanted @ ..] = &arguments[..] else {
        eprintln!("run this through scripts/validate.sh");
        return ExitCode::SUCCESS;
    };
    let names: Vec<_> = PARTS.iter().map(|part| part.0).collect();
    if let Some(name) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("no part is called {name}; there are {}", names.join(", "));
        return ExitCode::from(2);
    }
    for (name, place, heading, measure) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            let cores = stress_scenarios::os::cores();
            let part = json!({ "place": place, "heading": heading, "commit": commit, "cores": cores, "tables": measure() });
            std::fs::write(Path::new(folder).join(format!("{name}.json")), format!("{part:#}\n"))
                .unwrap();
        }
    }
    ExitCode::SUCCESS
}
