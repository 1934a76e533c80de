//! The flags that say what to measure. A plan file's keys are the same flags.

use std::time::Duration;

use itertools::Itertools;
use stress_impls::service::Policy;
use stress_scenarios::work::{Arrivals, Work};
use stress_scenarios::{Scenario, os};

use crate::cli::values::{
    self, HOUR, LARGEST_CAPACITY, LARGEST_PAYLOAD, MICROSECOND, MILLISECOND, MOST_THREADS, choice,
    count, time,
};

pub(crate) const POLICIES: &[(&str, Policy)] =
    &[("block", Policy::Block), ("reject", Policy::Reject), ("close", Policy::Close)];

/// Producers, workers and capacity.
type Shape = (usize, usize, usize);

/// The shapes that the project's speed is judged on.
const GRID: [Shape; 8] = [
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
    #[arg(long, value_name = "LIST", value_delimiter = ',',
          value_parser = count(MOST_THREADS), default_value = "4")]
    pub(crate) producers: Vec<usize>,
    /// Threads that pop: W
    #[arg(long, value_name = "LIST", value_delimiter = ',',
          value_parser = count(MOST_THREADS), default_value = "2")]
    pub(crate) workers: Vec<usize>,
    /// Items that the queue holds: C
    #[arg(long, value_name = "LIST", value_delimiter = ',',
          value_parser = count(LARGEST_CAPACITY), default_value = "64")]
    pub(crate) capacity: Vec<usize>,
    /// Producers, workers and capacity together, as 16x1x4; `grid` is eight telling shapes
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = shapes,
          conflicts_with_all = ["producers", "workers", "capacity"])]
    pub(crate) shape: Vec<Vec<Shape>>,
    /// Queues, from `stress list`; also `all` and `faulty`. A name given twice shows the noise
    /// [default: mutex,herd,crossbeam,ring]
    #[arg(long = "impl", alias = "queue", value_name = "LIST", value_delimiter = ',')]
    pub(crate) impls: Vec<String>,
    /// Scenarios, from `stress list`
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = values::scenario,
          default_value = "integrity,throughput,shutdown")]
    pub(crate) scenario: Vec<&'static Scenario>,
    /// Only these variants of a scenario that has some, such as the job kinds of shutdown
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub(crate) variant: Vec<String>,
    /// Trials of each queue; for shutdown, of each job kind
    #[arg(long, value_name = "N", value_parser = count(100_000), default_value = "12")]
    pub(crate) runs: usize,
    /// Length of a timed trial [default: 100ms; longer where a scenario needs it]
    #[arg(long, value_name = "TIME", value_parser = time(MILLISECOND, HOUR))]
    pub(crate) duration: Option<Duration>,
    /// The job for each item: none, spin:DIST or sleep:DIST, where DIST is like 10us, exp:2ms,
    /// lognormal:2ms:1.5 or trace:FILE.csv (then `:column=NAME` and `:unit=ms`, if needed)
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "none")]
    pub(crate) work: Vec<Work>,
    /// Arrivals a second over all producers, for latency [default: half of what the workers can
    /// do, up to 10000]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = values::rate())]
    pub(crate) rate: Vec<f64>,
    /// How those arrivals are spread: constant, poisson or bursty
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = values::arrivals(),
          default_value = "poisson")]
    pub(crate) arrivals: Vec<Arrivals>,
    /// Frame size in bytes [default: 8-byte items; 65536 in memory]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = count(LARGEST_PAYLOAD))]
    pub(crate) payload: Vec<usize>,
    /// What the service does when the queue is full: block, reject or close
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = choice("policy", POLICIES),
          default_value = "block")]
    pub(crate) policy: Vec<Policy>,
    /// Submitters that may wait for room: P [default: the number of producers; half in memory]
    #[arg(long, value_name = "N", value_parser = count(MOST_THREADS))]
    pub(crate) max_waiting: Option<usize>,
    /// How long shutdown lets accepted work go on: D
    #[arg(long, value_name = "TIME", value_parser = time(MICROSECOND, HOUR),
          default_value = "20ms")]
    pub(crate) drain_timeout: Duration,
    /// The part of T_stop that is set aside for waking and joining [default: 25ms, or 200us for
    /// each thread if that is more]
    #[arg(long, value_name = "TIME", value_parser = time(MICROSECOND, HOUR))]
    pub(crate) stop_allowance: Option<Duration>,
    /// Make each integrity trial go on until this many items have passed
    #[arg(long, value_name = "N", value_parser = count(1_000_000_000))]
    pub(crate) items: Option<usize>,
    /// Confine trials to this many cores
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = cpus)]
    pub(crate) cpus: Vec<usize>,
}

impl Settings {
    /// To conflict with one by one: a conflict with their group would name them all.
    pub(crate) fn flags() -> Vec<clap::Id> {
        let command = <Self as clap::Args>::augment_args(clap::Command::default());
        command.get_arguments().map(|flag| flag.get_id().clone()).collect()
    }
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
