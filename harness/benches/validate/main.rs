//! Measures the harness itself, for `scripts/validate.sh`.
//!
//! Takes a folder, a commit and the names of the parts to measure (none means all), and writes each
//! part's tables to `PART.json` there. `stress report` shows them as they are.

mod adapters;
mod busy;
mod checker;
mod contract;
mod evidence;
mod futures;
mod gate;
mod history;
mod library;
mod lifecycle;
mod scale;
mod speed;
mod theory;

use std::path::Path;
use std::process::{Command, ExitCode};

use serde_json::{Value, json};

use self::evidence::{Evidence, Target, median};

/// A part's name, its place and heading in the report, and what measures it.
/// Places below zero come before the reference run.
type Part = (&'static str, i32, &'static str, fn() -> Vec<Evidence>);

const HARNESS: &str = "The harness itself";
const COSTS: &str = "What the commands and the library cost";
const PARTS: &[Part] = &[
    // First, since it reports this process's peak memory.
    ("history", 5, HARNESS, history::measure),
    ("contract", -1, "Who keeps the contract", contract::measure),
    ("speed", 1, "The ring against its targets", speed::measure),
    ("futures", 2, "The ring against its targets", futures::measure),
    ("lifecycle", 3, "Task groups and expiry beside their controls", lifecycle::measure),
    ("checker", 4, HARNESS, checker::measure),
    ("gate", 6, HARNESS, gate::measure),
    ("theory", 7, HARNESS, theory::measure),
    ("adapters", 8, HARNESS, adapters::measure),
    ("scale", 9, COSTS, scale::measure),
    ("library", 10, COSTS, library::measure),
];

/// The `stress` command with these arguments, which are split at spaces, and `--json`.
fn stress(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stress"));
    command.args(arguments.split_whitespace()).arg("--json");
    command
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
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

/// The machine, as a run records it.
fn machine() -> Value {
    let scratch = tempfile::tempdir().unwrap();
    outcome(
        stress("run --scenario throughput --impl mutex --runs 1").arg("--out").arg(scratch.path()),
    );
    let run = std::fs::read(scratch.path().join("run.json")).unwrap();
    serde_json::from_slice::<Value>(&run).unwrap()["machine"].take()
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
    let machine = machine();
    for (name, place, heading, measure) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            let part = json!({
                "place": place, "heading": heading, "commit": commit,
                "cpu": machine["cpu"], "cores": machine["cores"], "tables": measure(),
            });
            std::fs::write(Path::new(folder).join(format!("{name}.json")), format!("{part:#}\n"))
                .unwrap();
        }
    }
    ExitCode::SUCCESS
}
