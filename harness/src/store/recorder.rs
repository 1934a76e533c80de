//! Writing a run, so that a crash loses no finished trial.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::{
    Build, FINDINGS, MANIFEST, Machine, Manifest, Replay, Row, Run, TIMES, TRIALS, histograms,
    length_of_whole_lines, rows,
};
use crate::exit::{OrRefuse, refuse};
use crate::plan::Turn;
use crate::trial::Finished;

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
        if let Some(replay) = Replay::of_trial(plan, &row)
            && !rows.iter().any(|earlier| earlier.breaks_the_same(&row))
        {
            replay.write(&folder.join(FINDINGS)).context(FINDINGS)?;
        }
        append(&mut self.trials, &rows::encode(plan, &row)?).context(TRIALS)?;
        rows.push(row);
        Ok(())
    }
}

fn append(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)?;
    file.sync_data()
}
