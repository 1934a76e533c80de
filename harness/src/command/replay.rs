//! `stress replay`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::json;

use super::check::budget;
use crate::check::{Chaser, End, Finding, Replay};
use crate::cli::values;
use crate::exit::{Status, catch_interrupts, refuse};
use crate::host::Host;
use crate::view::json::document;
use crate::view::table::wrap;
use crate::view::units::plural;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  stress replay results/findings/FILE.json
  stress replay results/findings/FILE.json --impl ring --budget 30s

Exit status: 1 if the workload breaks the rule again, or hangs or crashes; 0 if it does not.")]
pub(crate) struct Flags {
    /// A replay file that `stress check` wrote
    file: PathBuf,
    /// Run the workload on this queue instead
    #[arg(long = "impl", value_name = "NAME")]
    queue: Option<String>,
    /// How long to try
    #[arg(long, value_name = "TIME", default_value = "5s", allow_hyphen_values = true, value_parser = budget())]
    budget: Duration,
    /// The source of the threads' random pauses [default: the file's]
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = values::seed())]
    seed: Option<u64>,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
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
    if !replay.workload.fits(subject) {
        refuse!(
            "the workload in {file} is out of range, or makes a call that {} lacks",
            subject.name
        );
    }
    catch_interrupts()?;
    let (began, mut episodes) = (Instant::now(), 0);
    let hunt = replay.hunt([replay.workload.clone()], flags.budget);
    let chaser = Chaser { launcher: &host.launcher, subject };
    let finding = match chaser.chase(&hunt, |_, lap| episodes = lap.at.episodes)? {
        End::Clean => None,
        End::Caught(catch) => {
            episodes = catch.lap.at.episodes + 1;
            let finding = Finding::new(subject, replay.seed, *catch, began.elapsed(), episodes);
            Some(Finding { file: Some(flags.file.clone()), ..finding })
        }
        End::Broke(why) => bail!(why),
        End::Interrupted => return Ok(Status::Interrupted),
    };
    host.print(match &finding {
        _ if flags.json => {
            let findings = Vec::from_iter(finding.iter().map(|found| found.to_json(&subject.name)));
            document(json!({ "seed": replay.seed, "episodes": episodes, "findings": findings }))
        }
        Some(finding) => finding.to_text(&subject.name),
        None => {
            let (name, runs) = (&subject.name, plural(episodes as usize, "episode"));
            wrap(
                0,
                &format!("{name} did not break {} in {runs} of: {}", replay.rule, replay.workload),
            )
        }
    })?;
    Ok(if finding.is_some() { Status::Found } else { Status::Fine })
}
