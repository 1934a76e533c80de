//! Everything that a trial is told, apart from its queue and its seed.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use stress_impls::service::{Config, Policy};

use crate::work::{Arrivals, Work};

/// What T_stop allows for waking and joining each thread, once there are too many for the usual
/// allowance. Bare threads take about a quarter of this.
const PER_THREAD: Duration = Duration::from_micros(200);

/// The conditions of a trial. All queues that are compared with each other get the same one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// Which of the scenario's variants runs; empty if it has none.
    pub variant: String,
    /// Threads that push or submit.
    pub producers: usize,
    /// W: threads that pop.
    pub workers: usize,
    /// C: the queue's capacity.
    pub capacity: usize,
    /// The length of the timed part.
    pub duration: Duration,
    /// The job that a worker does for each item.
    pub work: Work,
    /// Arrivals a second over all producers, in a scenario that has a schedule.
    pub rate: Option<f64>,
    /// How those arrivals are spread over time.
    pub arrivals: Arrivals,
    /// The size of a frame in bytes. Without it, items are 8-byte words.
    pub payload: Option<usize>,
    /// What the service does when the queue is full.
    #[serde(with = "PolicyName")]
    pub policy: Policy,
    /// P, if the scenario is not to choose it.
    pub max_waiting: Option<usize>,
    /// D.
    pub drain_timeout: Duration,
    /// The part of T_stop that is set aside for waking and joining.
    pub stop_allowance: Duration,
    /// `integrity` goes on until at least this many items have passed.
    pub items: u64,
    /// How many cores the trial is confined to.
    pub cpus: Option<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Policy", rename_all = "lowercase")]
enum PolicyName {
    Block,
    Reject,
    Close,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            variant: String::new(),
            producers: 4,
            workers: 2,
            capacity: 64,
            duration: Duration::from_millis(100),
            work: Work::None,
            rate: None,
            arrivals: Arrivals::Poisson,
            payload: None,
            policy: Policy::Block,
            max_waiting: None,
            drain_timeout: Duration::from_millis(20),
            stop_allowance: Duration::from_millis(25),
            items: 0,
            cpus: None,
        }
    }
}

impl Setup {
    /// The defaults with this shape.
    pub fn shaped(producers: usize, workers: usize, capacity: usize) -> Self {
        let usual = Self::default();
        let stop_allowance = usual.stop_allowance.max(PER_THREAD * (producers + workers) as u32);
        Self { producers, workers, capacity, stop_allowance, ..usual }
    }

    /// The service that these conditions describe.
    pub fn service(&self) -> Config {
        Config {
            workers: self.workers,
            capacity: self.capacity,
            max_frame: self.payload.unwrap_or(0).max(size_of::<u64>()),
            max_waiting: self.max_waiting.unwrap_or(self.producers),
            drain_timeout: self.drain_timeout,
            policy: self.policy,
            ..Config::default()
        }
    }

    /// C + W + P: the most frames that the service may own.
    pub fn most_frames(&self) -> usize {
        self.capacity + self.workers + self.service().max_waiting
    }

    /// Roughly how many bytes a trial needs with its queue full.
    pub fn memory(&self) -> u64 {
        const SLOT: u64 = 48;
        const TOUCHED_STACK: u64 = 64 << 10;
        let threads = (self.producers + self.workers) as u64;
        let frame = self.payload.map_or(0, |bytes| bytes as u64 + 32);
        // Frames that wait to be reused can double those in flight.
        (self.capacity as u64 + threads) * (SLOT + 2 * frame) + threads * TOUCHED_STACK
    }
}
