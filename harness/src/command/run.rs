//! `stress run`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::campaign::Campaign;
use crate::console::tell;
use crate::exit::{Status, catch_interrupts, interrupted};
use crate::host::{Host, program};
use crate::measure::measure;
use crate::plan::Settings;
use crate::store::{Manifest, Recorder};
use crate::summary::Summary;
use crate::view::conditions::command;
use crate::view::{json, terminal};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  stress run --producers 16 --workers 1 --capacity 4
  stress run --scenario throughput --impl all --capacity 1,16,256
  stress run --scenario shutdown --workers 8 --work sleep:exp:5ms --drain-timeout 100ms")]
pub(crate) struct Flags {
    /// Go on with the interrupted run in this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["plan", "shard", "seed", "out"],
          conflicts_with_all = Settings::flags())]
    resume: Option<PathBuf>,
    #[command(flatten)]
    campaign: Campaign,
}

pub(crate) fn run(
    Flags { resume, campaign: flags }: &Flags,
    host: &mut Host<'_>,
) -> Result<Status> {
    catch_interrupts()?;
    #[cfg(feature = "report")]
    if let Some(folder) = resume.as_ref().or(flags.out.as_ref()) {
        crate::view::report::refuse_to_replace_others_files(folder)?;
    }
    let mut recorder = match resume {
        Some(folder) => Recorder::resume(folder)?,
        None => Recorder::create(
            flags.out.as_deref(),
            Manifest::new(flags.plan(&|settings| settings.groups(host.registry))?),
        )?,
    };
    // What was stored is shown however the measuring ended.
    let measured = measure(&mut recorder, &host.launcher);
    let summary = Summary::of(&recorder.run);
    let drawn = draw(&summary);
    let folder = recorder.run.folder.to_string_lossy();
    let status = summary.status();
    host.print(if flags.json {
        let about = json!({ "out": folder, "seed": recorder.run.manifest.plan.seed });
        json::document(json::merged([about, json::results(&[summary])]))
    } else {
        let files = if cfg!(feature = "report") { "report.html, SVG plots, " } else { "" };
        format!(
            "{}\n\nResults are in {folder}\n  {files}run.json and trials.csv",
            terminal::run(&summary)
        )
    })?;
    if interrupted() || measured.is_err() {
        tell(format_args!(
            "The run is unfinished. To go on: {}",
            command([program(), "run", "--resume", &folder])
        ));
    }
    measured.and(drawn)?;
    Ok(if interrupted() { Status::Interrupted } else { status })
}

#[cfg(feature = "report")]
fn draw(summary: &Summary<'_>) -> Result<()> {
    crate::view::report::write(
        std::slice::from_ref(summary),
        &Default::default(),
        &summary.run.folder,
    )
}

#[cfg(not(feature = "report"))]
fn draw(_: &Summary<'_>) -> Result<()> {
    Ok(())
}
