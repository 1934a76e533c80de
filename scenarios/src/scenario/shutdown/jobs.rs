//! The ways in which a job can take a stop request.

use std::time::Duration;

use stress_impls::service::Outcome;
use stress_impls::stop::StopToken;
use strum::EnumString;

use crate::work::{JobTime, Jobs, Work};
use crate::{Breakdown, Setup};

/// The job where `--work` names none: a few of them outlast the default D.
const USUAL_JOB: Work = Work::Sleep(JobTime::Fixed(Duration::from_millis(6)));
/// How often a polling job looks at its token.
pub(super) const POLL: Duration = Duration::from_micros(250);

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
    pub(super) fn stop_time(self, jobs: &Jobs, workers: usize) -> Duration {
        let alone = match self {
            Self::Instant | Self::Blocking => Duration::ZERO,
            Self::Polling => POLL.min(jobs.longest()),
            Self::Ignoring => jobs.longest(),
        };
        alone * jobs.crowding(workers)
    }

    pub(super) fn run(self, jobs: &Jobs, number: u64, stop: &StopToken) -> Outcome {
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
                    jobs.run_for(left.min(POLL));
                    left = left.saturating_sub(POLL);
                }
            }
        }
        Outcome::Done
    }
}

pub(super) fn work(setup: &Setup) -> &Work {
    if setup.work == Work::None { &USUAL_JOB } else { &setup.work }
}
