//! `stress report`.

use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use crate::console::tell;
use crate::exit::{Status, refuse};
use crate::host::Host;
use crate::store::{Run, make_folder};
use crate::summary::Summary;
use crate::view::json;
use crate::view::report::{self, Validation};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  stress report my-run
  stress report shard-1 shard-2 shard-3 --out campaign")]
pub(crate) struct Flags {
    /// Folders of stored runs, or of several. Timings from different ones are set side by side, never pooled
    #[arg(required = true, value_name = "DIR")]
    runs: Vec<PathBuf>,
    /// The folder for REPORT.md, report.html and the plots [default: DIR, if there is only one]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also show the tables that scripts/validate.sh stored in this folder
    #[arg(long, value_name = "DIR")]
    validation: Option<PathBuf>,
    /// Also print the results as one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(flags: &Flags, host: &mut Host<'_>) -> Result<Status> {
    if flags.runs.len() > 1 && flags.out.is_none() {
        refuse!("a report on several folders needs one of its own; name it with --out");
    }
    let folders = flags.runs.iter().flat_map(|folder| Run::folders_in(folder));
    let folders =
        folders.unique_by(|folder| folder.canonicalize().unwrap_or_else(|_| folder.into()));
    let runs: Vec<Run> = folders.map(|folder| Run::open(&folder)).try_collect()?;
    let validation =
        flags.validation.as_deref().map(Validation::read).transpose()?.unwrap_or_default();
    let out = make_folder(flags.out.as_deref().or(Some(&flags.runs[0])))?;
    let summaries = runs.iter().map(Summary::of).collect_vec();
    report::write(&summaries, &validation, &out)?;

    let missing = report::missing_shards(&summaries);
    if !missing.is_empty() {
        tell(format_args!("warning: missing shards: {}", missing.join(", ")));
    }
    host.print(if flags.json {
        let about = json!({ "out": out.to_string_lossy(), "missing_shards": missing });
        json::document(json::merged([about, json::results(&summaries)]))
    } else {
        format!("REPORT.md, report.html and the plots are in {}", out.display())
    })?;
    Ok(Status::Fine)
}
