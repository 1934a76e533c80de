//! Measures the harness itself, for `scripts/validate.sh`.
//!
//! Takes a folder, a commit and the names of the parts to measure (none means all), and writes each
//! part's tables to `PART.json` there. `stress report` shows them as they are.

mod checker;
mod history;
mod lifecycle;
mod theory;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

/// A part's name, and what measures it.
type Part = (&'static str, fn() -> Vec<Evidence>);

const PARTS: &[Part] = &[
    ("checker", checker::measure),
    ("history", history::measure),
    ("theory", theory::measure),
    ("lifecycle", lifecycle::measure),
];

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

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [folder, commit, wanted @ ..] = &arguments[..] else {
        return eprintln!("run this through scripts/validate.sh");
    };
    for name in wanted {
        assert!(PARTS.iter().any(|(known, _)| known == name), "no part is called {name}");
    }
    for (name, measure) in
        PARTS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|w| w == name))
    {
        let cores = stress_scenarios::os::cores();
        let part = json!({ "format": 1, "commit": commit, "cores": cores, "tables": measure() });
        std::fs::write(Path::new(folder).join(format!("{name}.json")), format!("{part:#}\n"))
            .unwrap();
    }
}
