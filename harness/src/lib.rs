//! The `stress` command as a library, so that anyone's queue can stand beside the built-in ones.
//!
//! Data takes one road: flags or a plan file → plan → one child process per trial → trial record →
//! result store → statistics → table, JSON, plots and report.

#![forbid(unsafe_code)]

#[cfg(feature = "bench")]
pub mod bench;
mod check;
mod cli;
mod command;
mod console;
mod exit;
mod gate;
mod host;
mod measure;
mod plan;
mod registry;
mod size;
mod stats;
mod store;
mod summary;
mod trial;
mod view;

use std::process::ExitCode;

pub use registry::Registry;
pub use stats::Estimate;
pub use stress_impls::adapter;
pub use stress_scenarios::Subject;
use stress_scenarios::subject::AnyAdapter;

use crate::host::Host;
use crate::trial::Launcher;

/// Runs the whole command line on the queues in `registry`.
///
/// Call it first thing in `main`: each trial is this same program, started again.
pub fn main(registry: Registry) -> ExitCode {
    trial::serve_if_child(&registry);
    host::take_own_name();
    let (launcher, output) = (Launcher::this_program(), &mut std::io::stdout());
    exit::conclude(cli::run(
        std::env::args_os(),
        &mut Host { registry: &registry, launcher, output },
    ))
    .into()
}

/// As [`main`], for a `#[test]`: runs `stress` with these arguments, and returns its exit status and
/// standard output.
///
/// Call it first thing, and on the test's own thread: each trial is this same test, started again.
pub fn main_in_test(registry: &Registry, arguments: &[&str]) -> (u8, String) {
    trial::serve_if_child(registry);
    let (launcher, mut output) = (Launcher::this_test(), Vec::new());
    let arguments = ["stress"].iter().chain(arguments).map(Into::into);
    let status =
        exit::conclude(cli::run(arguments, &mut Host { registry, launcher, output: &mut output }));
    (status, String::from_utf8_lossy(&output).into_owned())
}

/// Runs `stress check` on the queue that `adapter` makes, as the whole of a `#[test]`.
///
/// As with [`main_in_test`], which takes flags as well, call it first thing and on the test's own
/// thread. Replay files go beside the test's binary.
///
/// # Panics
/// With the findings, if there are any, and if the check reached no verdict.
#[track_caller]
pub fn assert_sound(name: &str, adapter: impl AnyAdapter) {
    let registry = Registry::default().with_queue(name, "the queue under test", adapter);
    let out = std::env::current_exe().unwrap_or_default().with_file_name("stress-findings");
    let (status, output) = main_in_test(&registry, &["check", "--out", &out.to_string_lossy()]);
    assert!(status == 0, "`stress check` on {name} ended with status {status}\n{output}");
}

/// The examples in the manual run as doctests.
#[cfg(doctest)]
mod manual {
    #[cfg(feature = "async")]
    #[doc = include_str!("../../docs/async.md")]
    struct Async;
    #[doc = include_str!("../../docs/own-queue.md")]
    struct OwnQueue;
    #[doc = include_str!("../../docs/task-groups.md")]
    struct TaskGroups;
    #[doc = include_str!("../../docs/ttl-store.md")]
    struct TtlStore;
}
