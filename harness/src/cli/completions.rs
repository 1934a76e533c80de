//! Completion scripts that know the names of queues, scenarios and rules.

use std::path::Path;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::Shell;
use itertools::Itertools;
use stress_impls::adapter::Rule;
use stress_scenarios::scenario::SCENARIOS;

use crate::Registry;
use crate::host::program;
use crate::plan::POLICIES;

pub(super) fn script(shell: Shell, command: Command, registry: &Registry) -> Result<String> {
    // A shell would expand other characters, and a user's queue may have any name.
    let is_plain = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "-_/.".contains(c));
    let with_names = |flag: Arg| {
        let names = match flag.get_long() {
            Some("impl") => registry.subjects().iter().map(|queue| &*queue.name).collect_vec(),
            Some("scenario") => SCENARIOS.iter().map(|scenario| scenario.name).collect(),
            Some("rule" | "fail-fast") => Rule::ALL.iter().map(|rule| rule.name()).collect(),
            Some("policy") => POLICIES.iter().map(|(name, _)| *name).collect(),
            _ => return flag,
        };
        let names = names.into_iter().filter(is_plain).map(String::from);
        flag.value_parser(PossibleValuesParser::new(names))
    };
    let mut command = command.mut_subcommands(|command| command.mut_args(with_names));
    let name = Path::new(program()).file_name().unwrap_or_default().to_string_lossy();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    Ok(String::from_utf8(script)?)
}
