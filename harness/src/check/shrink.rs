//! Making a finding's workload smaller for as long as it still breaks the same rule.

use std::time::{Duration, Instant};

use anyhow::Result;
use stress_scenarios::check::Hunt;

use super::{Chaser, End};
use crate::store::Replay;

/// How long a candidate is tried at first. That doubles whenever none shows the fault.
const FIRST_TRY: Duration = Duration::from_millis(2);
const LONGEST_TRY: Duration = Duration::from_millis(40);
/// A process is given this many candidates, so that the time limit is looked at often.
const AT_ONCE: usize = 4;

/// Shrinks for about `limit` at most. The workload that is left has shown the fault.
pub(crate) fn shrink(chaser: Chaser<'_>, replay: &mut Replay, limit: Duration) -> Result<()> {
    let (began, mut tried) = (Instant::now(), 0);
    let (mut time, at_once) = match replay.workload.is_deterministic() {
        true => (Duration::ZERO, usize::MAX),
        false => (FIRST_TRY, AT_ONCE),
    };
    while began.elapsed() < limit {
        let candidates = replay.workload.smaller(chaser.subject).into_iter();
        let hunt =
            Hunt::repeating(candidates.skip(tried).take(at_once), time, replay.rule, replay.seed);
        if hunt.legs.is_empty() {
            if tried == 0 || time.is_zero() || time >= LONGEST_TRY {
                break;
            }
            (tried, time) = (0, 2 * time);
            continue;
        }
        match chaser.chase(&hunt, |_, _| {})? {
            End::Caught(catch) if catch.violation.rule == replay.rule => {
                (replay.workload, replay.message) = (catch.workload, catch.violation.message);
                tried = 0;
            }
            End::Caught(other) => tried += other.leg + 1,
            End::Clean => tried += hunt.legs.len(),
            End::Broke(_) | End::Interrupted => break,
        }
    }
    Ok(())
}
