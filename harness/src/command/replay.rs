//! `stress replay`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::{Value, json};
use stress_scenarios::check::{Hunt, Workload};
use stress_scenarios::{Setup, Subject};

use crate::check::{Chaser, End, Finding};
use crate::cli::values;
use crate::exit::{OrRefuse, Status, catch_interrupts, interrupted, refuse};
use crate::host::Host;
use crate::plan::fits_this_machine;
use crate::store::{AnyWorkload, Replay};
use crate::trial::{Ending, Launcher};
use crate::view::conditions::in_short;
use crate::view::json::document;
use crate::view::table::wrap;
use crate::view::units::{listed, plural};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  stress replay results/findings/FILE.json
  stress replay results/findings/FILE.json --impl ring --budget 30s

Exit status: 1 if the workload breaks the rule again, or hangs or crashes; 0 if it does not.")]
pub(crate) struct Flags {
    /// A replay file that `stress check` or `stress run` wrote
    file: PathBuf,
    /// Run the workload on this queue instead
    #[arg(long = "impl", alias = "queue", value_name = "NAME")]
    queue: Option<String>,
    /// How long to try
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = values::budget())]
    budget: Duration,
    /// The source of every random choice [default: the file's]
    #[arg(long, value_name = "N", value_parser = values::seed())]
    seed: Option<u64>,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
}

/// One replay file, on one queue.
struct Attempt<'a> {
    flags: &'a Flags,
    launcher: &'a Launcher,
    subject: &'a Subject,
    replay: &'a Replay<AnyWorkload>,
}

/// What came of it.
struct Outcome {
    episodes: u64,
    workload: String,
    /// As text and as JSON.
    finding: Option<(String, Value)>,
}

pub(crate) fn run(flags: &Flags, host: &mut Host<'_>) -> Result<Status> {
    let mut replay = Replay::read(&flags.file)?;
    replay.seed = flags.seed.unwrap_or(replay.seed);
    let (registry, file) = (host.registry, flags.file.display());
    let subject = match (&flags.queue, registry.get(&replay.queue)) {
        (None, Some(subject)) => subject,
        (None, None) => refuse!(
            "{file} is about the queue {:?}, which this build lacks; replay it with the program \
             that found it, or name another with --impl",
            replay.queue
        ),
        (Some(name), _) => match registry.select(std::slice::from_ref(name))?[..] {
            [(_, subject)] => subject,
            _ => refuse!("invalid value for '--impl': it takes one queue"),
        },
    };
    catch_interrupts()?;
    let attempt = Attempt { flags, launcher: &host.launcher, subject, replay: &replay };
    let Outcome { episodes, workload, finding } = match &replay.workload {
        AnyWorkload::Hunted(workload) => attempt.hunt(workload)?,
        AnyWorkload::Trial { scenario, setup } => attempt.trials(scenario, setup)?,
    };

    let (text, json) = finding.unzip();
    let status = if text.is_some() { Status::Found } else { Status::Fine };
    host.print(if flags.json {
        document(
            json!({ "seed": replay.seed, "episodes": episodes, "findings": Vec::from_iter(json) }),
        )
    } else {
        let (name, runs) = (&subject.name, plural(episodes as usize, "episode"));
        text.unwrap_or(wrap(
            0,
            &format!("{name} did not break {} in {runs} of: {workload}", replay.rule),
        ))
    })?;
    Ok(if interrupted() { Status::Interrupted } else { status })
}

impl Attempt<'_> {
    fn hunt(&self, workload: &Workload) -> Result<Outcome> {
        let Self { flags, launcher, subject, replay } = *self;
        if !workload.fits(subject) {
            let (file, name) = (flags.file.display(), &subject.name);
            refuse!(
                "the workload in {file} needs a call or a handle that {name} lacks, or is out of range"
            );
        }
        let (began, mut episodes) = (Instant::now(), 0);
        let hunt = Hunt::repeating([workload.clone()], flags.budget, replay.rule, replay.seed);
        let finding = match (Chaser { launcher, subject })
            .chase(&hunt, |_, lap| episodes = lap.at.episodes)?
        {
            End::Clean | End::Interrupted => None,
            End::Caught(catch) => {
                episodes = catch.lap.at.episodes + 1;
                let found = Finding::new(subject, replay.seed, *catch, began.elapsed(), episodes);
                let found = Finding { file: Some(flags.file.clone()), ..found };
                Some((found.to_text(&subject.name), found.to_json(&subject.name)))
            }
            End::Broke(why) => bail!(why),
        };
        Ok(Outcome { episodes, workload: workload.to_string(), finding })
    }

    fn trials(&self, scenario: &str, setup: &Setup) -> Result<Outcome> {
        let Self { flags, launcher, subject, replay } = *self;
        let (file, name) = (flags.file.to_string_lossy(), &subject.name);
        let scenario = values::scenario(scenario).or_refuse(&file)?;
        fits_this_machine(setup).or_refuse(&file)?;
        if let Some(reason) = (scenario.skip)(subject, setup) {
            refuse!("{name} cannot run the trial in {file}: {reason}");
        }
        let workload =
            format!("a trial of {}", listed([scenario.name, &setup.variant, &in_short(setup)]));
        let (began, mut episodes, mut finding) = (Instant::now(), 0, None);
        while finding.is_none()
            && (episodes == 0 || began.elapsed() < flags.budget)
            && let Some(trial) = launcher.trial(scenario, name, setup, replay.seed)?
        {
            episodes += 1;
            if trial.ending == Ending::Error {
                bail!(trial.record.warning.unwrap_or_default());
            }
            finding =
                trial.record.violations.first().filter(|_| trial.ending.is_failure()).map(|seen| {
                    let (rule, message) = (seen.rule.name(), &seen.message);
                    let text = format!(
                        "{name} breaks {rule} in episode {episodes} of {workload}: {message}"
                    );
                    (
                        wrap(0, &text),
                        json!({ "impl": name, "rule": rule, "message": message, "replay": file }),
                    )
                });
        }
        Ok(Outcome { episodes, workload, finding })
    }
}
