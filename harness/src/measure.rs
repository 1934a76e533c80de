//! Taking a plan's trials, one after another, into its store.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::console::{progress_bar, tell};
use crate::plan::Turn;
use crate::store::{Recorder, Run};
use crate::trial::{Ending, Launcher};
use crate::view::units::plural;

/// The cells that have hung. More rounds would only wait for the watchdog again.
fn hung_cells(run: &Run) -> HashSet<(usize, usize)> {
    let hung = run.rows.iter().filter(|row| row.ending == Ending::Hang);
    hung.map(|row| (row.turn.group, row.turn.contender)).collect()
}

/// Runs and stores every trial of the plan that is not stored yet, unless interrupted.
pub(crate) fn measure(recorder: &mut Recorder, launcher: &Launcher) -> Result<()> {
    let plan = recorder.run.manifest.plan.clone();
    let (mut hung, stored) =
        (hung_cells(&recorder.run), recorder.run.rows.iter().map(|row| row.turn));
    let stored: HashSet<Turn> = stored.collect();
    let turns = plan.turns().filter(|turn| !stored.contains(turn)).collect_vec();
    if turns.is_empty() {
        tell("There is nothing left to measure.");
        return Ok(());
    }

    let expected = |turn: &Turn| plan.groups[turn.group].trial_time();
    let total: Duration = turns.iter().map(expected).sum();
    let about = humantime::format_duration(Duration::from_secs(total.as_secs_f64().ceil() as u64));
    tell(format_args!("Measuring {}, which takes about {about}.", plural(turns.len(), "trial")));
    let bar = progress_bar(total.as_millis() as u64);
    for turn in turns {
        bar.inc(expected(&turn).as_millis() as u64);
        if hung.contains(&(turn.group, turn.contender)) {
            continue;
        }
        let group = &plan.groups[turn.group];
        let contender = &group.contenders[turn.contender];
        bar.set_message(format!(
            "round {}: {} on {}",
            turn.round + 1,
            group.scenario,
            contender.label
        ));
        let scenario = group.known_scenario()?;
        let seed = plan.seed_of(turn.group, turn.round);
        let Some(finished) = launcher.trial(scenario, &contender.queue, &group.setup, seed)? else {
            break;
        };
        recorder.store(turn, &finished).context("cannot store a trial")?;
        if finished.ending == Ending::Hang {
            hung.insert((turn.group, turn.contender));
        }
    }
    Ok(())
}
