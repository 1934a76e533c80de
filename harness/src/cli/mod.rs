//! The command line.

pub(crate) mod values;

use std::ffi::OsString;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::command::*;
use crate::exit::Status;
use crate::host::Host;

/// Benchmark and stress harness for bounded queues and the worker services built on them.
#[derive(Parser)]
#[command(name = "stress", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  stress run --producers 16 --workers 1 --capacity 4
  stress list

Exit status: 0 all is well; 1 a violation, a regression, or no configuration meets the target; \
2 bad flags or input; 3 no verdict; 130 interrupted.";

#[derive(Subcommand)]
enum Command {
    /// Measure scenarios on queues and store the results
    Run(Box<run::Flags>),
    /// Hunt for violations of the queue and service contract
    Check(check::Flags),
    /// Run a finding's workload again until it shows
    Replay(replay::Flags),
    /// Judge a new build against a base build, for a CI gate
    Compare(Box<compare::Flags>),
    /// Find a queue, worker count, capacity and drain timeout that meet a latency target
    Size(Box<size::Flags>),
    /// Draw plots, REPORT.md and report.html from stored results
    #[cfg(feature = "report")]
    Report(report::Flags),
    /// Show the queues with their claims, the scenarios with their metrics, and the planted faults
    List(list::Flags),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will load the script
        shell: clap_complete::Shell,
    },
}

pub(crate) fn run(
    arguments: impl Iterator<Item = OsString>,
    host: &mut Host<'_>,
) -> Result<Status> {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(error) => {
            _ = error.print();
            return Ok(if error.use_stderr() { Status::BadInput } else { Status::Fine });
        }
    };
    match cli.command {
        Command::Run(flags) => run::run(&flags, host),
        Command::Check(flags) => check::run(&flags, host),
        Command::Replay(flags) => replay::run(&flags, host),
        Command::Size(flags) => size::run(&flags, host),
        Command::Compare(flags) => compare::run(&flags, host),
        #[cfg(feature = "report")]
        Command::Report(flags) => report::run(&flags, host),
        Command::List(flags) => list::run(&flags, host),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "stress", &mut script);
            host.print(String::from_utf8(script)?)?;
            Ok(Status::Fine)
        }
    }
}
