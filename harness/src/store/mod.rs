//! A run's folder: `run.json` says what was planned, and each finished trial is appended at once.

#[cfg_attr(not(feature = "report"), expect(dead_code, reason = "only reports read them back"))]
mod histograms;
mod machine;
mod manifest;
mod recorder;
mod replay;
mod rows;

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Result;
#[cfg(feature = "report")]
pub(crate) use histograms::Pooled;
pub(crate) use machine::{Build, Machine, fingerprint};
pub(crate) use manifest::Manifest;
pub(crate) use recorder::{Recorder, make_folder};
pub(crate) use replay::{AnyWorkload, Replay};
pub(crate) use rows::Row;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::console::tell;
use crate::exit::{OrRefuse, refuse};

/// The version of stored results and of JSON output.
pub(crate) const FORMAT: u32 = 1;

const MANIFEST: &str = "run.json";
const TRIALS: &str = "trials.csv";
const TIMES: &str = "times.hlog";
const FINDINGS: &str = "findings";

/// A stored run.
pub(crate) struct Run {
    pub(crate) folder: PathBuf,
    pub(crate) manifest: Manifest,
    pub(crate) rows: Vec<Row>,
}

impl Run {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let (manifest, path) = (Manifest::read(folder)?, folder.join(TRIALS));
        let file = whole_lines(&path).or_refuse(path.display())?;
        let rows = rows::decode(&manifest.plan, &file)
            .or_refuse(format_args!("{} is damaged", path.display()))?;
        Ok(Self { folder: folder.to_owned(), manifest, rows })
    }

    /// The file that replays the trial of `row`, if it broke a rule and was the first of its cell to.
    pub(crate) fn replay_file(&self, row: &Row) -> Option<PathBuf> {
        let file = Replay::of_trial(&self.manifest.plan, row)?.path_in(&self.folder.join(FINDINGS));
        file.exists().then_some(file)
    }

    /// `folder` itself, unless it holds no run and its subfolders do.
    #[cfg(feature = "report")]
    pub(crate) fn folders_in(folder: &Path) -> Vec<PathBuf> {
        let holds_a_run = |folder: &PathBuf| folder.join(MANIFEST).exists();
        let below = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut below: Vec<_> = below.filter(holds_a_run).collect();
        below.sort();
        if below.is_empty() || holds_a_run(&folder.into()) { vec![folder.into()] } else { below }
    }

    /// The distributions that the trials recorded.
    #[cfg(feature = "report")]
    pub(crate) fn times(&self) -> Result<Pooled> {
        let path = self.folder.join(TIMES);
        if !path.exists() {
            return Ok(Pooled::new());
        }
        let stored: std::collections::HashSet<_> = self.rows.iter().map(|row| row.turn).collect();
        let pooled = histograms::decode(&whole_lines(&path)?, |turn| stored.contains(&turn));
        pooled.or_refuse(format_args!("{} is damaged", path.display()))
    }
}

fn length_of_whole_lines(file: &[u8]) -> usize {
    file.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1)
}

/// The file up to its last line end. What follows was cut off in the middle of a write.
fn whole_lines(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = fs::read(path)?;
    let whole = length_of_whole_lines(&file);
    if whole < file.len() {
        tell(format_args!("warning: the last row of {} is torn, and is left out", path.display()));
    }
    file.truncate(whole);
    Ok(file)
}

/// The JSON `text` of the file at `path`, unless its format is newer or it has this `fault`.
fn parse_versioned<T: DeserializeOwned>(path: &Path, text: &[u8], fault: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let path = path.display();
    let faulty = format_args!("{path} {fault}");
    let Versioned { format } = serde_json::from_slice(text).or_refuse(faulty)?;
    if format > FORMAT {
        refuse!("{path} has format {format}, but this stress reads up to {FORMAT}; upgrade it");
    }
    serde_json::from_slice(text).or_refuse(faulty)
}
