//! Running each trial in a process of its own, so that a hang or a crash is a result.

mod child;
mod process;
mod protocol;
mod witness;

use std::time::Duration;

use anyhow::{Result, bail};
pub(crate) use child::serve_if_child;
pub(crate) use process::{Event, Launcher};
pub(crate) use protocol::{Reply, Request, marked};
use stress_impls::adapter::Rule;
use stress_scenarios::record::Violation;
use stress_scenarios::{Record, Scenario, Setup};
use witness::Witness;

use crate::plan::{Contender, Group};

/// How a trial ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Ending {
    /// It broke no rule.
    Pass,
    /// It broke a rule.
    Fail,
    /// It ran late while the machine itself stalled for long enough to explain that.
    Disturbed,
    /// It never ended.
    Hang,
    /// It panicked or its process died.
    Crash,
    /// The harness could not run it. This says nothing about the queue.
    Error,
}

impl Ending {
    /// Whether the queue is to blame.
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Hang | Self::Crash)
    }
}

/// A trial that is over.
#[derive(Clone, Debug)]
pub(crate) struct Finished {
    pub(crate) ending: Ending,
    pub(crate) record: Record,
}

impl Finished {
    fn broken(ending: Ending, rule: Rule, message: String) -> Self {
        let violations = vec![Violation::new(rule, message)];
        Self { ending, record: Record { violations, ..Record::default() } }
    }
}

/// How long a trial may be silent. Generous, since only a broken queue ever waits it out.
fn patience(scenario: &Scenario, setup: &Setup) -> Duration {
    let threads = (setup.producers + setup.workers) as u32;
    let memory = Duration::from_nanos(5 * setup.memory());
    let tail = 20 * setup.work.mean()
        + 2 * setup.work.longest()
        + 2 * setup.drain_timeout
        + 8 * setup.stop_allowance;
    Duration::from_secs(2)
        + 2 * (scenario.takes)(setup)
        + threads * Duration::from_millis(10)
        + memory
        + tail
}

impl Launcher {
    /// For each group, the contenders that this program has for `--impl`.
    pub(crate) fn contenders(
        &self,
        impls: &[String],
        groups: &[Group],
    ) -> Result<Vec<Vec<Contender>>> {
        let cases =
            groups.iter().map(|group| (group.scenario.clone(), group.setup.clone())).collect();
        match self
            .start(&Request::Contenders { impls: impls.to_vec(), cases })?
            .next(Duration::from_secs(1))?
        {
            Event::Reply(Reply::Contenders(contenders)) => Ok(contenders),
            Event::Broke(why) | Event::Crashed(why) | Event::Hung(why) => bail!(why),
            other => bail!("it answered with {other:?}"),
        }
    }

    /// Runs one trial. `None` means that the user interrupted it.
    pub(crate) fn trial(
        &self,
        scenario: &Scenario,
        queue: &str,
        setup: &Setup,
        seed: u64,
    ) -> Result<Option<Finished>> {
        let (name, queue) = (scenario.name.to_owned(), queue.to_owned());
        let request = Request::Trial { scenario: name, queue, setup: setup.clone(), seed };
        let witness = scenario.witnessed.then(Witness::start).transpose()?;
        let event = self.start(&request)?.next(patience(scenario, setup))?;
        let stalls = witness.map(Witness::finish);
        Ok(Some(match event {
            Event::Reply(Reply::Record(record)) => {
                let excused = |violation: &Violation| {
                    violation
                        .lateness
                        .zip(stalls.as_ref())
                        .is_some_and(|(late, stalls)| stalls.explain(late))
                };
                let mut record = *record;
                // The first violation is the one that is stored, so it must be one that stands.
                record.violations.sort_by_key(excused);
                let ending = match record.violations.first() {
                    None => Ending::Pass,
                    Some(first) if excused(first) => Ending::Disturbed,
                    Some(_) => Ending::Fail,
                };
                Finished { ending, record }
            }
            Event::Reply(other) => bail!("a trial answered with {other:?}"),
            Event::Hung(how) => Finished::broken(Ending::Hang, scenario.hang_breaks, how),
            Event::Crashed(how) => Finished::broken(Ending::Crash, Rule::NoCrash, how),
            Event::Broke(why) => Finished {
                ending: Ending::Error,
                record: Record { warning: Some(why), ..Record::default() },
            },
            Event::Interrupted => return Ok(None),
        }))
    }
}
