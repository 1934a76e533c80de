//! A run's folder: `run.json` says what was planned, and each finished trial is appended at once.

#[cfg_attr(not(feature = "report"), expect(dead_code, reason = "only reports read them back"))]
mod histograms;
mod machine;
mod rows;

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
#[cfg(feature = "report")]
pub(crate) use histograms::Pooled;
pub(crate) use machine::{Build, Machine, fingerprint};
pub(crate) use rows::Row;
use serde::{Deserialize, Serialize};

use crate::exit::{OrRefuse, refuse, tell};
use crate::plan::{Plan, Turn};
use crate::trial::Finished;

/// The version of stored results and of JSON output.
pub(crate) const FORMAT: u32 = 1;
const MANIFEST: &str = "run.json";
const TRIALS: &str = "trials.csv";
const TIMES: &str = "times.hlog";

/// `run.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) format: u32,
    pub(crate) started: String,
    pub(crate) command: Vec<String>,
    pub(crate) machine: Machine,
    pub(crate) build: Build,
    #[serde(flatten)]
    pub(crate) plan: Plan,
}

impl Manifest {
    /// For a run of `plan` that starts here and now.
    pub(crate) fn new(plan: Plan) -> Self {
        let arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
        Self {
            format: FORMAT,
            started: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            command: std::iter::once("stress".to_owned()).chain(arguments).collect(),
            machine: Machine::this(),
            build: Build::this(),
            plan,
        }
    }

    fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let path = folder.join(MANIFEST);
        let damaged = format_args!("{} is damaged", path.display());
        let text = fs::read(&path)
            .or_refuse(format_args!("{} holds no run: {MANIFEST}", folder.display()))?;
        let Versioned { format } = serde_json::from_slice(&text).or_refuse(damaged)?;
        if format > FORMAT {
            refuse!(
                "{} has format {format}, but this stress reads up to {FORMAT}; upgrade it",
                path.display()
            );
        }
        let manifest: Self = serde_json::from_slice(&text).or_refuse(damaged)?;
        let Plan { groups, scenarios, .. } = &manifest.plan;
        let described = |name| scenarios.get(name).is_some_and(|known| !known.metrics.is_empty());
        if let Some(group) = groups.iter().find(|group| !described(&group.scenario)) {
            refuse!("{damaged}: it does not describe the scenario '{}'", group.scenario);
        }
        Ok(manifest)
    }
}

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
        let stored: std::collections::HashSet<Turn> =
            self.rows.iter().map(|row| row.turn).collect();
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

/// Makes the folder that `--out` names, or else a new one under `results/runs`.
pub(crate) fn make_folder(out: Option<&Path>) -> Result<PathBuf> {
    let folder = out.unwrap_or(Path::new("results/runs"));
    let unwritable = format_args!("--out: cannot write to {}", folder.display());
    fs::create_dir_all(folder).or_refuse(unwritable)?;
    if out.is_some() {
        tempfile::tempfile_in(folder).or_refuse(unwritable)?;
        return Ok(folder.to_owned());
    }
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "-");
    for attempt in 1.. {
        let name = if attempt == 1 { now.clone() } else { format!("{now}-{attempt}") };
        match fs::create_dir(folder.join(&name)) {
            Err(taken) if taken.kind() == ErrorKind::AlreadyExists => {}
            made => return made.map(|()| folder.join(name)).or_refuse(unwritable),
        }
    }
    unreachable!("some name is free")
}

/// A run that is being measured. It holds the lock on its folder.
pub(crate) struct Recorder {
    pub(crate) run: Run,
    trials: File,
}

impl Recorder {
    pub(crate) fn create(out: Option<&Path>, manifest: Manifest) -> Result<Self> {
        let folder = make_folder(out)?;
        let claimed = match folder.join(MANIFEST).exists() {
            true => Err(ErrorKind::AlreadyExists.into()),
            false => File::options().append(true).create_new(true).open(folder.join(TRIALS)),
        };
        if claimed.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists) {
            refuse!("--out: {} holds a run already; name a new folder", folder.display());
        }
        let begun = claimed.map_err(anyhow::Error::from).and_then(|mut trials| {
            trials.lock()?;
            trials.write_all(&rows::header(&manifest.plan)?)?;
            // Renamed into place, so that a manifest is either whole or absent.
            let draft = folder.join("run.json.part");
            append(&mut File::create(&draft)?, &serde_json::to_vec_pretty(&manifest)?)?;
            fs::rename(draft, folder.join(MANIFEST))?;
            Ok(trials)
        });
        let trials =
            begun.or_refuse(format_args!("--out: cannot write to {}", folder.display()))?;
        Ok(Self { run: Run { folder, manifest, rows: Vec::new() }, trials })
    }

    pub(crate) fn resume(folder: &Path) -> Result<Self> {
        let cannot = format_args!("--resume {}", folder.display());
        let Manifest { machine, build, plan, .. } = Manifest::read(folder)?;
        if machine.id != Machine::this().id {
            refuse!(
                "{cannot}: it was measured on another machine or core count, and timings are never pooled"
            );
        }
        if build != Build::this() {
            refuse!("{cannot}: it was measured by another build, and timings are never pooled");
        }
        let mut trials =
            File::options().append(true).open(folder.join(TRIALS)).or_refuse(cannot)?;
        if trials.try_lock().is_err() {
            refuse!("{cannot}: another stress is measuring into it");
        }
        let run = Run::open(folder)?;
        for path in
            [TRIALS, TIMES].map(|name| folder.join(name)).iter().filter(|path| path.exists())
        {
            let whole = length_of_whole_lines(&fs::read(path)?);
            File::options().write(true).open(path)?.set_len(whole as u64)?;
        }
        if trials.metadata()?.len() == 0 {
            trials.write_all(&rows::header(&plan)?)?;
        }
        Ok(Self { run, trials })
    }

    /// Stores a trial, and returns once it is on the disk.
    pub(crate) fn store(&mut self, turn: Turn, finished: &Finished) -> Result<()> {
        let Run { folder, manifest: Manifest { plan, .. }, rows } = &mut self.run;
        // The row comes last: it is what says that the trial is stored.
        if !finished.record.times.is_empty() {
            let mut log = File::options().append(true).create(true).open(folder.join(TIMES))?;
            append(&mut log, &histograms::encode(turn, &finished.record.times)?).context(TIMES)?;
        }
        let row = Row::new(plan, turn, finished);
        append(&mut self.trials, &rows::encode(plan, &row)?).context(TRIALS)?;
        rows.push(row);
        Ok(())
    }
}

fn append(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)?;
    file.sync_data()
}
