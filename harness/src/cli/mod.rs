//! The command line.

pub(crate) mod campaign;
mod completions;
pub(crate) mod values;

use std::ffi::OsString;

use anyhow::Result;
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};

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
  stress size --rate 2000 --work sleep:exp:2ms --p99 20ms --grace 5s
  stress check --impl ring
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

fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Cli, clap::Error> {
    // So that `--workers -3` is told what the flag takes, and not that there is no flag `-3`.
    let may_be_negative = |flag: Arg| {
        let takes = flag.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
        let is_quantity = ["N", "I/N", "LIST", "TIME", "SHARE", "PERCENT"].contains(&takes);
        flag.allow_hyphen_values(is_quantity)
    };
    let command = Cli::command().mut_subcommands(|command| command.mut_args(may_be_negative));
    Cli::from_arg_matches(&command.try_get_matches_from(arguments)?)
}

pub(crate) fn run(
    arguments: impl Iterator<Item = OsString>,
    host: &mut Host<'_>,
) -> Result<Status> {
    let cli = match parse(arguments) {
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
            host.print(completions::script(shell, Cli::command(), host.registry)?)?;
            Ok(Status::Fine)
        }
    }
}
