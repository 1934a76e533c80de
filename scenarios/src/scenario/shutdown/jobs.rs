//! The ways in which a job can take a stop request.

use std::time::Duration;

use stress_impls::service::Outcome;
use stress_impls::stop::StopToken;
use strum::EnumString;

use crate::work::{JobTime, Jobs, Work};
use crate::{Breakdown, Setup};

/// The job where `--work` names none: a few of them outlast the default D.
const USUAL_JOB: Work = Work::Sleep(JobTime::Fixed(Duration::from_millis(6)));
/// How often a polling job looks at its token, unless it sleeps in a crowd.
pub(super) const POLL: Duration = Duration::from_micros(250);
/// How many sleepers a core can wake in each [`POLL`], and still be mostly idle.
const SLEEPERS_PER_CORE: usize = 16;

#[derive(Clone, Copy, PartialEq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Kind {
    Instant,
    Polling,
    Blocking,
    Ignoring,
}

impl Kind {
    pub(super) fn of(setup: &Setup) -> Self {
        Breakdown::unless("choosing the job kind", setup.variant.parse())
    }

    /// The job model's own part of T_stop.
    pub(super) fn stop_time(self, jobs: &Jobs, poll: Duration, workers: usize) -> Duration {
        let alone = match self {
            Self::Instant | Self::Blocking => Duration::ZERO,
            Self::Polling => poll.min(jobs.longest()),
            Self::Ignoring => jobs.longest(),
        };
        alone * jobs.crowding(workers)
    }

    pub(super) fn run(self, jobs: &Jobs, poll: Duration, number: u64, stop: &StopToken) -> Outcome {
        match self {
            Self::Instant => {}
            Self::Ignoring => jobs.run(number),
            Self::Blocking => {
                return stop.sleep(Duration::MAX).map_or(Outcome::Cancelled, |()| Outcome::Done);
            }
            Self::Polling => {
                let mut left = jobs.time(number);
                while !left.is_zero() {
                    if stop.stop_requested() {
                        return Outcome::Cancelled;
                    }
                    jobs.run_for(left.min(poll));
                    left = left.saturating_sub(poll);
                }
            }
        }
        Outcome::Done
    }
}

/// The time between a polling job's looks. Hundreds of sleepers that woke every [`POLL`] would fill
/// the cores and starve the shutdown, and the queue would get the blame.
pub(super) fn poll_interval(jobs: &Jobs, workers: usize, cores: usize) -> Duration {
    if jobs.spins() { POLL } else { POLL * workers.div_ceil(SLEEPERS_PER_CORE * cores) as u32 }
}

pub(super) fn work(setup: &Setup) -> &Work {
    if setup.work == Work::None { &USUAL_JOB } else { &setup.work }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_crowd_of_sleepers_polls_less_often() {
        let sleeping = Jobs::draw(&USUAL_JOB, 1, 0);
        assert_eq!(poll_interval(&sleeping, 32, 2), POLL);
        assert_eq!(poll_interval(&sleeping, 256, 2), Duration::from_millis(2));
        let spinning = Jobs::draw(&Work::Spin(JobTime::Fixed(POLL)), 1, 0);
        assert_eq!(poll_interval(&spinning, 256, 2), POLL);
    }
}
