//! What parent and child say to each other: lines of JSON on a socket that is the child's standard
//! input. The child greets, reads one request and replies. When the socket closes, it exits.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use stress_scenarios::{Record, Setup};

use crate::plan::Contender;

/// Set in a child's environment.
pub(super) const CHILD_VARIABLE: &str = "STRESS_TRIAL";

/// The child's first line. Change the number with any change to the messages or what they mean.
pub(super) const GREETING: &str = "stress trial protocol 1";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    /// Which queues does `--impl` name here, and can they run these scenarios and setups?
    Contenders {
        impls: Vec<String>,
        cases: Vec<(String, Setup)>,
    },
    Trial {
        scenario: String,
        queue: String,
        setup: Setup,
        seed: u64,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    Contenders(Vec<Vec<Contender>>),
    Record(Box<Record>),
    /// Code under test panicked.
    Panicked(String),
    /// The harness could not go on.
    Broke(String),
}

/// Sends `message` in one write, so that lines from different threads do not mix.
pub(super) fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}
