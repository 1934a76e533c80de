//! What parent and child say to each other: lines of JSON on a socket that is the child's standard
//! input. The child greets, reads one request and replies. When the socket closes, it exits.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use stress_scenarios::check::{Hunt, Position};
use stress_scenarios::record::Violation;
use stress_scenarios::{Record, Setup};

/// Set in a child's environment.
pub(super) const CHILD_VARIABLE: &str = "STRESS_TRIAL";

/// The child's first line. Change the number with any change to the messages or what they mean.
pub(super) const GREETING: &str = "stress trial protocol 1";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    Trial {
        scenario: String,
        queue: String,
        setup: Setup,
        seed: u64,
    },
    /// Answered by a `LegDone` for each leg, and then by `HuntOver` or `Caught`.
    Hunt {
        queue: String,
        hunt: Hunt,
        marker: PathBuf,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    Record(Box<Record>),
    LegDone(Position),
    /// The workload at the marker broke a rule.
    Caught(Violation),
    /// Every leg is done.
    HuntOver,
    /// Code under test panicked.
    Panicked(String),
    /// The harness could not go on.
    Broke(String),
}

/// Sends `message` in one write, so that lines from different threads do not mix.
pub(super) fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

/// Notes in a hunt's marker file which workload starts. Unlike a message this wakes nobody, and it
/// outlasts a crash.
pub(super) fn mark(marker: &File, at: Position) -> io::Result<()> {
    marker.write_all_at([at.number, at.episodes].map(u64::to_le_bytes).as_flattened(), 0)
}

/// What was last noted by [`mark`].
pub(crate) fn marked(marker: &File) -> io::Result<Position> {
    let mut words = [[0; 8]; 2];
    marker.read_exact_at(words.as_flattened_mut(), 0)?;
    let [number, episodes] = words.map(u64::from_le_bytes);
    Ok(Position { number, episodes })
}
