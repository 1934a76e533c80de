//! `stress check`.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;
use stress_impls::adapter::Rule;
use stress_scenarios::Subject;

use crate::check::{Chaser, Checked, Search, Verdict, junit, shrink, view};
use crate::cli::values::{self, HOUR};
use crate::console::{progress_bar, tell};
use crate::exit::{OrRefuse, Status, catch_interrupts, interrupted, refuse};
use crate::host::Host;
use crate::plan::seed_or_random;
use crate::store::{Machine, make_folder};
use crate::view::json::document;
use crate::view::units::plural;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  stress check
  stress check --impl all --budget 20s --junit check.xml
  stress check --impl faulty --fail-fast
  stress check --impl kanal --rule drop-once,idle-cpu")]
pub(crate) struct Flags {
    /// Queues, from `stress list`; also `all` and `faulty` [default: mutex,herd,crossbeam,ring]
    #[arg(long = "impl", alias = "queue", value_name = "LIST", value_delimiter = ',')]
    impls: Vec<String>,
    /// The time for each queue. A queue passes only once every kind of workload has run on it
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = values::budget())]
    budget: Duration,
    /// Look only for violations of these rules, from `stress list` [default: all]
    #[arg(long = "rule", value_name = "LIST", value_delimiter = ',', value_parser = rule)]
    rules: Vec<Rule>,
    /// Go on to the next queue at the first finding, or at the first for one of these rules
    #[arg(long, value_name = "RULES", num_args = 0.., require_equals = true, value_delimiter = ',', value_parser = rule)]
    fail_fast: Option<Vec<Rule>>,
    /// The time for making each finding's workload smaller, beyond the budget
    #[arg(long, value_name = "TIME", default_value = "500ms", value_parser = values::time(Duration::ZERO, HOUR))]
    shrink: Duration,
    /// The source of every random choice [default: a new one]
    #[arg(long, value_name = "N", value_parser = values::seed())]
    seed: Option<u64>,
    /// The folder for replay files [default: results/findings]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also write the verdicts to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
}

fn rule(name: &str) -> Result<Rule, String> {
    let known = || Rule::ALL.iter().map(|rule| rule.name()).collect_vec();
    Rule::named(&name.trim().to_lowercase()).ok_or_else(|| values::unknown("rule", name, &known()))
}

impl Flags {
    fn search(&self) -> Search {
        let or_all = |named: &[Rule]| {
            Rule::ALL
                .iter()
                .copied()
                .filter(|rule| named.is_empty() || named.contains(rule))
                .collect()
        };
        Search {
            rules: or_all(&self.rules),
            budget: self.budget,
            seed: seed_or_random(self.seed),
            ends_at: self.fail_fast.as_deref().map(or_all).unwrap_or_default(),
        }
    }

    /// Shrinks the findings and writes their replay files. One that cannot be written is still shown.
    fn keep_findings(&self, chaser: Chaser<'_>, checked: &mut Checked<'_>) -> Result<()> {
        let folder = self.out.as_deref().unwrap_or(Path::new("results/findings"));
        for finding in &mut checked.findings {
            shrink(chaser, &mut finding.replay, self.shrink)?;
            let warn = |error| {
                tell(format_args!("warning: cannot write to {}: {error}", folder.display()))
            };
            finding.file = finding.replay.write(folder).map_err(warn).ok();
        }
        Ok(())
    }
}

pub(crate) fn run(flags: &Flags, host: &mut Host<'_>) -> Result<Status> {
    let (search, queues) = (flags.search(), host.registry.select(&flags.impls)?);
    let applies = |(rule, (_, queue)): (&Rule, &(String, &Subject))| {
        queue.claims.exemption(*rule).is_none() && queue.claims.lacks_for(*rule).is_none()
    };
    if !search.rules.iter().cartesian_product(&queues).any(applies) {
        refuse!("nothing to check: no queue in --impl has the calls for --rule and claims it");
    }
    flags.out.as_deref().map(|out| make_folder(Some(out))).transpose()?;
    let junit_file = flags.junit.as_deref().map(create).transpose()?;
    catch_interrupts()?;
    let budget = humantime::format_duration(search.budget);
    tell(format_args!("Checking {} with {budget} for each.", plural(queues.len(), "queue")));
    if Machine::this().was_busy() {
        tell("The cores were busy just now. While they are, a check finds less and takes longer.");
    }

    let millis = |time: Duration| time.min(search.budget).as_millis() as u64;
    let bar = progress_bar(millis(search.budget) * queues.len() as u64);
    let mut all = Vec::new();
    for (label, subject) in queues.into_iter().take_while(|_| !interrupted()) {
        let (chaser, before) = (Chaser { launcher: &host.launcher, subject }, all.len() as u64);
        bar.set_message(label.clone());
        let progress = |spent| bar.set_position(before * millis(search.budget) + millis(spent));
        let mut checked = search.run(label, subject, &host.launcher, progress)?;
        flags.keep_findings(chaser, &mut checked)?;
        all.push(checked);
    }
    drop(bar);

    host.print(match flags.json {
        true => document(view::as_json(&search, &all)),
        false => view::as_text(&search, &all),
    })?;
    if let Some(file) = junit_file {
        junit::write(file, &search.rules, &all).context("writing the JUnit file")?;
    }
    Ok(status(&search.rules, &all))
}

fn create(path: &Path) -> Result<File> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    let file = folder.and_then(|()| File::create(path));
    file.or_refuse(format_args!("--junit: cannot write to {}", path.display()))
}

fn status(rules: &[Rule], all: &[Checked<'_>]) -> Status {
    let mut verdicts =
        all.iter().flat_map(|checked| rules.iter().map(|rule| checked.verdict(*rule)));
    if interrupted() {
        Status::Interrupted
    } else if all.iter().any(Checked::has_failed) {
        Status::Found
    } else if verdicts.any(|verdict| matches!(verdict, Verdict::Emulation(_) | Verdict::Unchecked))
    {
        Status::NoVerdict
    } else {
        Status::Fine
    }
}
