//! From the flags' comma lists to a group for each combination.

use std::time::Duration;

use anyhow::Result;
use itertools::{Itertools, iproduct};
use stress_scenarios::scenario::latency::{self, LATENCY};
use stress_scenarios::scenario::memory::{self, MEMORY};
use stress_scenarios::{Scenario, Setup};

use super::{Contender, Group, MOST_GROUPS, Settings};
use crate::Registry;
use crate::cli::values::{self, HOUR, LARGEST_CAPACITY, LARGEST_PAYLOAD, MOST_THREADS};
use crate::console::tell;
use crate::exit::refuse;
use crate::store::Machine;
use crate::view::units::bytes;

/// Each of `values` in turn, or just `None` if there are none.
fn optional<T: Copy>(values: &[T]) -> Vec<Option<T>> {
    if values.is_empty() { vec![None] } else { values.iter().copied().map(Some).collect() }
}

fn fits(setup: &Setup, free: u64) -> Result<()> {
    if setup.memory() > free {
        refuse!(
            "--capacity {} and --payload {} with {} threads need about {}, but {} of memory is free",
            setup.capacity,
            setup.payload.unwrap_or(8),
            setup.producers + setup.workers,
            bytes(setup.memory() as f64),
            bytes(free as f64),
        );
    }
    Ok(())
}

/// Refuses a setup from a file that the flags would not have let through.
pub(crate) fn fits_this_machine(setup: &Setup) -> Result<()> {
    let counts = [
        (setup.producers, MOST_THREADS),
        (setup.workers, MOST_THREADS),
        (setup.capacity, LARGEST_CAPACITY),
        (setup.payload.unwrap_or(1), LARGEST_PAYLOAD),
    ];
    let times = [setup.duration, setup.drain_timeout, setup.stop_allowance];
    let in_range = counts.iter().all(|(count, most)| (1..=*most).contains(count))
        && times.iter().all(|time| (Duration::from_nanos(1)..=HOUR).contains(time));
    if !in_range {
        refuse!("a count or a time in it is out of range");
    }
    fits(setup, Machine::free_memory())
}

impl Settings {
    /// Every combination of the swept values.
    fn setups(&self) -> impl Iterator<Item = Setup> {
        let swept =
            iproduct!(&self.producers, &self.workers, &self.capacity).map(|(p, w, c)| (*p, *w, *c));
        let named = self.shape.iter().flatten().copied();
        let shapes =
            named.chain(swept.take(if self.shape.is_empty() { usize::MAX } else { 0 })).unique();
        let shapes = shapes
            .map(|(producers, workers, capacity)| Setup::shaped(producers, workers, capacity));
        iproduct!(shapes, &self.work, optional(&self.payload), &self.policy, optional(&self.cpus))
            .map(|(shaped, work, payload, policy, cpus)| Setup {
                work: work.clone(),
                payload,
                policy: *policy,
                max_waiting: self.max_waiting,
                drain_timeout: self.drain_timeout,
                stop_allowance: self.stop_allowance.unwrap_or(shaped.stop_allowance),
                items: self.items.unwrap_or(0) as u64,
                cpus,
                ..shaped
            })
    }

    /// The setups that `scenario` runs for one combination, with its own defaults filled in.
    fn setups_for(&self, scenario: &Scenario, setup: Setup) -> Vec<Setup> {
        let setup = Setup { duration: self.duration.unwrap_or(scenario.duration), ..setup };
        let scheduled = |(&arrivals, rate)| {
            let setup = Setup { rate, arrivals, ..setup.clone() };
            let duration = self.duration.unwrap_or_else(|| latency::long_enough(&setup));
            Setup { rate: Some(latency::rate(&setup)), duration, ..setup }
        };
        if scenario.name == LATENCY.name {
            iproduct!(&self.arrivals, optional(&self.rate)).map(scheduled).collect()
        } else if scenario.name == MEMORY.name {
            vec![memory::overloaded(&setup)]
        } else {
            let variant = |name: &str| Setup { variant: name.to_owned(), ..setup.clone() };
            self.variants(scenario).into_iter().map(variant).collect()
        }
    }

    fn variants(&self, scenario: &Scenario) -> Vec<&'static str> {
        let names = scenario.variants.iter().map(|(name, _)| *name);
        let chosen =
            names.clone().filter(|name| self.variant.iter().any(|v| v == name)).collect_vec();
        match (chosen.is_empty(), scenario.variants.is_empty()) {
            (_, true) => vec![""],
            (true, _) => names.collect(),
            _ => chosen,
        }
    }

    /// Every scenario under every combination, on the queues of `registry`.
    pub(crate) fn groups(&self, registry: &Registry) -> Result<Vec<Group>> {
        let subjects = registry.select(&self.impls)?;
        self.groups_of(|scenario, setup| Contender::all(&subjects, scenario, setup))
    }

    /// Every scenario under every combination, on the queues that `contenders` gives for it.
    pub(crate) fn groups_of(
        &self,
        contenders: impl Fn(&Scenario, &Setup) -> Vec<Contender>,
    ) -> Result<Vec<Group>> {
        let known =
            self.scenario.iter().flat_map(|s| s.variants).map(|(name, _)| *name).collect_vec();
        if let Some(name) = self.variant.iter().find(|name| !known.contains(&name.as_str())) {
            refuse!(
                "invalid value for '--variant': {}",
                values::unknown("variant here", name, &known)
            );
        }
        if !self.rate.is_empty() && self.scenario.iter().all(|s| s.name != LATENCY.name) {
            tell("warning: --rate has no effect without --scenario latency");
        }
        let (free, mut groups) = (Machine::free_memory(), Vec::new());
        let scenarios = self.scenario.iter().unique_by(|scenario| scenario.name).collect_vec();
        for (setup, scenario) in self.setups().cartesian_product(scenarios) {
            for setup in self.setups_for(scenario, setup) {
                fits(&setup, free)?;
                let contenders = contenders(scenario, &setup);
                groups.push(Group {
                    scenario: scenario.name.to_owned(),
                    setup,
                    runs: self.runs,
                    contenders,
                    topic: Default::default(),
                });
            }
            if groups.len() > MOST_GROUPS {
                refuse!(
                    "the sweeps make more than {MOST_GROUPS} combinations; shorten the comma lists"
                );
            }
        }
        Ok(groups)
    }
}
