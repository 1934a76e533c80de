//! What a run will measure, and in which order.

pub(crate) mod file;
mod settings;
mod shard;
mod sweep;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use rand::seq::SliceRandom;
use rand::{Rng, RngCore};
use serde::{Deserialize, Serialize};
pub(crate) use settings::{POLICIES, Settings};
pub(crate) use shard::Shard;
use stress_scenarios::record::Metric;
use stress_scenarios::subject::Role;
use stress_scenarios::{Scenario, Setup, Subject, seeded};
pub(crate) use sweep::fits_this_machine;

use crate::exit::refuse;

const MOST_GROUPS: usize = 20_000;
const MOST_TRIALS: usize = 5_000_000;
/// Starting a trial's process and storing its record.
const OVERHEAD: Duration = Duration::from_millis(4);
/// Starting and ending a thread among very many.
const PER_THREAD: Duration = Duration::from_micros(300);

/// A campaign. It describes its scenarios itself, so that stored results outlive them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) seed: u64,
    pub(crate) shard: Option<Shard>,
    pub(crate) scenarios: BTreeMap<String, Described>,
    pub(crate) groups: Vec<Group>,
}

/// What views need to know of a scenario.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Described {
    pub(crate) about: String,
    pub(crate) metrics: Vec<Metric>,
    pub(crate) variants: BTreeMap<String, String>,
    pub(crate) witnessed: bool,
}

/// Queues that run one scenario under the same conditions, and are compared with each other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Group {
    pub(crate) scenario: String,
    pub(crate) setup: Setup,
    pub(crate) runs: usize,
    pub(crate) contenders: Vec<Contender>,
    #[serde(default, flatten)]
    pub(crate) topic: Topic,
}

/// What a plan file says a group is for. A report has a chapter for each title.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Topic {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) note: String,
}

/// One queue in a group. Its results are a *cell*.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contender {
    /// Its name in the results, which tells two runs of one queue apart.
    pub(crate) label: String,
    /// Its name in the registry.
    pub(crate) queue: String,
    pub(crate) role: Role,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) skipped: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) emulated: String,
}

/// One trial's place in the plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Turn {
    pub(crate) group: usize,
    pub(crate) contender: usize,
    pub(crate) round: usize,
}

/// The seed that was asked for, or a fresh one that is short enough to retype.
pub(crate) fn seed_or_random(seed: Option<u64>) -> u64 {
    seed.unwrap_or_else(|| rand::rng().random_range(0..1_000_000_000))
}

impl Contender {
    /// `subject` as it stands to this scenario and setup.
    pub(crate) fn of(label: &str, subject: &Subject, scenario: &Scenario, setup: &Setup) -> Self {
        Self {
            label: label.to_owned(),
            queue: subject.name.clone(),
            role: subject.role,
            skipped: (scenario.skip)(subject, setup).map(str::to_owned),
            emulated: subject.claims.emulations().join("; "),
        }
    }

    /// The same for each queue of a selection.
    pub(crate) fn all(
        selection: &[(String, &Subject)],
        scenario: &Scenario,
        setup: &Setup,
    ) -> Vec<Self> {
        selection.iter().map(|(label, subject)| Self::of(label, subject, scenario, setup)).collect()
    }

    /// Whether it is a queue that someone could choose, and not there only to make a point.
    #[cfg(feature = "report")]
    pub(crate) fn is_a_choice(&self) -> bool {
        matches!(self.role, Role::Default | Role::Peer)
    }
}

impl Group {
    fn running(&self) -> impl Iterator<Item = usize> {
        self.contenders
            .iter()
            .enumerate()
            .filter(|(_, c)| c.skipped.is_none())
            .map(|(index, _)| index)
    }

    pub(crate) fn known_scenario(&self) -> Result<&'static Scenario> {
        Scenario::named(&self.scenario).context("this build lacks a scenario of the plan")
    }

    /// About how long one trial takes.
    pub(crate) fn trial_time(&self) -> Duration {
        let threads = (self.setup.producers + self.setup.workers) as u32;
        let own = self.known_scenario().map_or(Duration::ZERO, |known| (known.takes)(&self.setup));
        own + OVERHEAD.max(PER_THREAD * threads)
    }

    fn trials(&self) -> usize {
        self.runs * self.running().count()
    }
}

impl Plan {
    pub(crate) fn new(groups: Vec<Group>, seed: u64) -> Result<Self> {
        if groups.len() > MOST_GROUPS
            || groups.iter().map(Group::trials).sum::<usize>() > MOST_TRIALS
        {
            refuse!(
                "that is more than {MOST_TRIALS} trials or {MOST_GROUPS} combinations; lower --runs"
            );
        }
        let describe = |scenario: &Scenario| Described {
            about: scenario.about.to_owned(),
            metrics: scenario.metrics.to_vec(),
            variants: scenario
                .variants
                .iter()
                .map(|&(name, about)| (name.into(), about.into()))
                .collect(),
            witnessed: scenario.witnessed,
        };
        let used = groups.iter().filter_map(|group| Scenario::named(&group.scenario));
        let scenarios =
            used.map(|scenario| (scenario.name.to_owned(), describe(scenario))).collect();
        Ok(Self { seed, shard: None, scenarios, groups })
    }

    pub(crate) fn scenario(&self, group: &Group) -> &Described {
        &self.scenarios[&group.scenario]
    }

    /// The seed of a round. All its contenders get it, so that they face the same draws.
    pub(crate) fn seed_of(&self, group: usize, round: usize) -> u64 {
        let place = (group as u64) << 32 | round as u64;
        // 48 bits, which a spreadsheet keeps exact.
        seeded(seeded(self.seed).next_u64() ^ place).next_u64() >> 16
    }

    /// One round of one group: each contender once, in a seeded random order.
    pub(crate) fn round(&self, group: usize, round: usize) -> impl Iterator<Item = Turn> + use<> {
        let mut order: Vec<_> = self.groups[group].running().collect();
        order.shuffle(&mut seeded(!self.seed_of(group, round)));
        order.into_iter().map(move |contender| Turn { group, contender, round })
    }

    /// Every trial. All groups get a round before any gets the next, so a cell samples the whole run.
    pub(crate) fn turns(&self) -> impl Iterator<Item = Turn> {
        let rounds = self.groups.iter().map(|group| group.runs).max().unwrap_or(0);
        (0..rounds).flat_map(move |round| {
            let due = (0..self.groups.len()).filter(move |&group| round < self.groups[group].runs);
            due.flat_map(move |group| self.round(group, round))
        })
    }
}
