//! The flags that say what to measure. A plan file's keys are the same flags.

use std::time::Duration;

use anyhow::Result;
use itertools::{Itertools, iproduct};
use stress_impls::service::Policy;
use stress_scenarios::scenario::latency::{self, LATENCY};
use stress_scenarios::scenario::memory::{self, MEMORY};
use stress_scenarios::work::{Arrivals, Work};
use stress_scenarios::{Scenario, Setup, os};

use super::{Contender, Group, MOST_GROUPS};
use crate::Registry;
use crate::cli::values::{self, HOUR, LARGEST_CAPACITY, MOST_THREADS, choice, count, time};
use crate::exit::{refuse, tell};
use crate::store::Machine;
use crate::view::units::bytes;

const MICROSECOND: Duration = Duration::from_micros(1);
const MILLISECOND: Duration = Duration::from_millis(1);
pub(crate) const POLICIES: &[(&str, Policy)] =
    &[("block", Policy::Block), ("reject", Policy::Reject), ("close", Policy::Close)];

/// Producers, workers and capacity.
type Shape = (usize, usize, usize);

/// The shapes that the project's speed is judged on.
pub(crate) const GRID: [Shape; 8] = [
    (16, 1, 4),
    (1, 1, 4),
    (1, 16, 4),
    (16, 1, 1),
    (16, 16, 4),
    (4, 4, 64),
    (1, 1, 1024),
    (16, 16, 1024),
];

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "What to measure (a comma list sweeps a LIST)")]
pub(crate) struct Settings {
    /// Threads that push
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true,
          value_parser = count(MOST_THREADS), default_value = "4")]
    pub(crate) producers: Vec<usize>,
    /// Threads that pop: W
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true,
          value_parser = count(MOST_THREADS), default_value = "2")]
    pub(crate) workers: Vec<usize>,
    /// Items that the queue holds: C
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true,
          value_parser = count(LARGEST_CAPACITY), default_value = "64")]
    pub(crate) capacity: Vec<usize>,
    /// Producers, workers and capacity together, as 16x1x4; `grid` is eight telling shapes
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = shapes,
          conflicts_with_all = ["producers", "workers", "capacity"])]
    pub(crate) shape: Vec<Vec<Shape>>,
    /// Queues, from `stress list`; also `all` and `faulty`. A name given twice shows the noise
    /// [default: mutex,herd,crossbeam,ring]
    #[arg(long = "impl", value_name = "LIST", value_delimiter = ',')]
    pub(crate) impls: Vec<String>,
    /// Scenarios, from `stress list`
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = values::scenario,
          default_value = "integrity,throughput,shutdown")]
    pub(crate) scenario: Vec<&'static Scenario>,
    /// Only these variants of a scenario that has some, such as the job kinds of shutdown
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub(crate) variant: Vec<String>,
    /// Trials of each queue; for shutdown, of each job kind
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = count(100_000),
          default_value = "12")]
    pub(crate) runs: usize,
    /// Length of a timed trial [default: 100ms; longer where a scenario needs it]
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = time(MILLISECOND, HOUR))]
    pub(crate) duration: Option<Duration>,
    /// The job for each item: none, spin:DIST or sleep:DIST, where DIST is like 10us, exp:2ms,
    /// lognormal:2ms:1.5 or trace:FILE.csv (then `:column=NAME` and `:unit=ms`, if needed)
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "none")]
    pub(crate) work: Vec<Work>,
    /// Arrivals a second over all producers, for latency [default: half of what the workers can
    /// do, up to 10000]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true,
          value_parser = values::rate())]
    pub(crate) rate: Vec<f64>,
    /// How those arrivals are spread: constant, poisson or bursty
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = values::arrivals(),
          default_value = "poisson")]
    pub(crate) arrivals: Vec<Arrivals>,
    /// Frame size in bytes [default: 8-byte items; 65536 in memory]
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true,
          value_parser = count(1 << 26))]
    pub(crate) payload: Vec<usize>,
    /// What the service does when the queue is full: block, reject or close
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = choice("policy", POLICIES),
          default_value = "block")]
    pub(crate) policy: Vec<Policy>,
    /// Submitters that may wait for room: P [default: the number of producers; half in memory]
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = count(MOST_THREADS))]
    pub(crate) max_waiting: Option<usize>,
    /// How long shutdown lets accepted work go on: D
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = time(MICROSECOND, HOUR),
          default_value = "20ms")]
    pub(crate) drain_timeout: Duration,
    /// The part of T_stop that is set aside for waking and joining the workers
    #[arg(long, value_name = "TIME", allow_hyphen_values = true, value_parser = time(MICROSECOND, HOUR),
          default_value = "25ms")]
    pub(crate) stop_allowance: Duration,
    /// Make each integrity trial go on until this many items have passed
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = count(1_000_000_000))]
    pub(crate) items: Option<usize>,
    /// Confine trials to this many cores
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true,
          value_parser = cpus)]
    pub(crate) cpus: Vec<usize>,
}

fn shapes(text: &str) -> Result<Vec<Shape>, String> {
    let text = text.trim().to_lowercase();
    match text.split(['x', '×']).collect_vec()[..] {
        ["grid"] => Ok(GRID.to_vec()),
        [producers, workers, capacity] => {
            let threads = count(MOST_THREADS);
            Ok(vec![(threads(producers)?, threads(workers)?, count(LARGEST_CAPACITY)(capacity)?)])
        }
        _ => Err("it takes producers x workers x capacity, such as 16x1x4, or grid".into()),
    }
}

fn cpus(text: &str) -> Result<usize, String> {
    let allowed = os::allowed_cpus().ok_or("this system cannot confine a process to cores")?;
    count(allowed.len())(text).map_err(|takes| format!("{takes}, the cores that are here"))
}

/// Each of `values` in turn, or just `None` if there are none.
fn optional<T: Copy>(values: &[T]) -> Vec<Option<T>> {
    if values.is_empty() { vec![None] } else { values.iter().copied().map(Some).collect() }
}

fn too_large(setup: &Setup, free: u64) -> String {
    format!(
        "--capacity {} and --payload {} with {} threads need about {}, but {} of memory is free",
        setup.capacity,
        setup.payload.unwrap_or(8),
        setup.producers + setup.workers,
        bytes(setup.memory() as f64),
        bytes(free as f64),
    )
}

impl Settings {
    /// Every combination of the swept values.
    fn setups(&self) -> impl Iterator<Item = Setup> {
        let swept =
            iproduct!(&self.producers, &self.workers, &self.capacity).map(|(p, w, c)| (*p, *w, *c));
        let named = self.shape.iter().flatten().copied();
        let shapes = named.chain(swept.take(if self.shape.is_empty() { usize::MAX } else { 0 }));
        iproduct!(shapes, &self.work, optional(&self.payload), &self.policy, optional(&self.cpus))
            .map(|((producers, workers, capacity), work, payload, policy, cpus)| Setup {
                work: work.clone(),
                payload,
                policy: *policy,
                max_waiting: self.max_waiting,
                drain_timeout: self.drain_timeout,
                stop_allowance: self.stop_allowance,
                items: self.items.unwrap_or(0) as u64,
                cpus,
                ..Setup::shaped(producers, workers, capacity)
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
                if setup.memory() > free {
                    refuse!("{}", too_large(&setup, free));
                }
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
