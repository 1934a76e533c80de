//! What queueing theory expects of a configuration.
//!
//! The service is a G/G/c/K queue. That has no closed form for bursts or traced job times, but its
//! waits follow exactly from the Kiefer–Wolfowitz recursion: a job starts when it has arrived and
//! the least busy worker is free. The model knows nothing of the queue's or the machine's own
//! costs, so it errs on the hopeful side, and what it rules out needs no measuring.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::time::Duration;

use stress_scenarios::scenario::latency;
use stress_scenarios::{Setup, seeded};

use super::{Size, Target};
use crate::cli::values::MOST_THREADS;

const ARRIVALS: usize = 200_000;
/// A pause that any busy machine makes now and then. A queue that may reject nothing rides it out.
const HICCUP: Duration = Duration::from_millis(20);
/// The part of the allowed rejections that a candidate aims for, to leave room for chance.
const AIM: f64 = 0.8;

pub(super) struct Model {
    rate: f64,
    /// When each arrival is due and how long its job takes, in nanoseconds.
    arrivals: Vec<(u64, u64)>,
    /// How much longer than its model a job was measured to take.
    pub(super) overrun: Duration,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Forecast {
    pub(super) p99: Duration,
    pub(super) rejected: f64,
    longest_queue: usize,
}

impl Model {
    pub(super) fn new(setup: &Setup, seed: u64) -> Self {
        let (rate, mut rng) = (latency::rate(setup), seeded(!seed));
        let due = setup.arrivals.schedule(rate, (0, 1), seed).take(ARRIVALS);
        let with_job =
            |due: Duration| (due.as_nanos() as u64, setup.work.draw(&mut rng).as_nanos() as u64);
        Self { rate, arrivals: due.map(with_job).collect(), overrun: Duration::ZERO }
    }

    /// The steady state of `size` at `speed` times the rate.
    fn forecast_at(&self, size: Size, speed: f64) -> Forecast {
        let mut free_at: BinaryHeap<_> = vec![Reverse(0); size.workers].into();
        let (mut starts, mut longest_queue) = (VecDeque::new(), 0);
        let mut latencies = Vec::with_capacity(self.arrivals.len());
        for &(due, job) in &self.arrivals {
            let due = (due as f64 / speed) as u64;
            while starts.pop_front_if(|start| *start <= due).is_some() {}
            if starts.len() < size.capacity {
                let mut worker = free_at.peek_mut().expect("there is a worker");
                let start = due.max(worker.0);
                worker.0 = start + job + self.overrun.as_nanos() as u64;
                latencies.push(worker.0 - due);
                starts.push_back(start);
                longest_queue = longest_queue.max(starts.len());
            }
        }
        let served = latencies.len();
        let p99 = Duration::from_nanos(*latencies.select_nth_unstable(served * 99 / 100).1);
        Forecast { p99, rejected: 1.0 - served as f64 / self.arrivals.len() as f64, longest_queue }
    }

    pub(super) fn forecast(&self, size: Size) -> Forecast {
        self.forecast_at(size, 1.0)
    }

    /// The mean number of workers that the arrivals would keep busy.
    pub(super) fn offered_load(&self) -> f64 {
        let total: f64 = self.arrivals.iter().map(|(_, job)| *job as f64 / 1e9).sum();
        self.rate * (total / self.arrivals.len() as f64 + self.overrun.as_secs_f64())
    }

    /// The p99 of the jobs themselves, which no configuration can beat.
    pub(super) fn least_p99(&self) -> Duration {
        self.forecast(Size { workers: self.arrivals.len(), capacity: usize::MAX }).p99
    }

    /// `workers` with the least power of two as capacity that rejects few enough arrivals.
    pub(super) fn with_capacity(&self, workers: usize, target: &Target) -> Size {
        let needed = self.forecast(Size { workers, capacity: usize::MAX }).longest_queue;
        let hiccup = (self.rate * HICCUP.min(target.p99).as_secs_f64()) as usize;
        let lossless = Size { workers, capacity: needed.max(hiccup).next_power_of_two() };
        if target.max_rejected == 0.0 {
            return lossless;
        }
        let smaller =
            (0..lossless.capacity.ilog2()).map(|power| Size { workers, capacity: 1 << power });
        let enough = |size: &Size| self.forecast(*size).rejected <= AIM * target.max_rejected;
        smaller.into_iter().find(enough).unwrap_or(lossless)
    }

    fn meets(&self, size: Size, speed: f64, target: &Target) -> bool {
        let stable =
            self.offered_load() * speed * (1.0 - target.max_rejected) < size.workers as f64;
        stable && {
            let Forecast { p99, rejected, .. } = self.forecast_at(size, speed);
            p99 <= target.p99 && rejected <= target.max_rejected
        }
    }

    /// The smallest configuration with at least `least` workers that should meet `target`.
    pub(super) fn smallest(&self, least: usize, target: &Target) -> Option<Size> {
        let counts: Vec<_> = (least..=MOST_THREADS).collect();
        let too_few =
            |&workers: &usize| !self.meets(self.with_capacity(workers, target), 1.0, target);
        counts
            .get(counts.partition_point(too_few))
            .map(|&workers| self.with_capacity(workers, target))
    }

    /// The highest rate at which `size` should still meet `target`, if that is above the given one.
    pub(super) fn highest_rate(&self, size: Size, target: &Target) -> Option<f64> {
        let speeds: Vec<_> = (0..700).map(|step| 1.01_f64.powi(step)).collect();
        let met = speeds.partition_point(|&speed| self.meets(size, speed, target));
        speeds[..met].last().map(|speed| speed * self.rate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn model(rate: f64, work: &str) -> Model {
        Model::new(&Setup { rate: Some(rate), work: work.parse().unwrap(), ..Setup::default() }, 1)
    }

    fn target(p99_ms: u64, max_rejected: f64) -> Target {
        Target { p99: Duration::from_millis(p99_ms), max_rejected, grace: Duration::MAX }
    }

    #[test]
    fn it_agrees_with_the_closed_forms() {
        // M/M/1 at half load: the time in the system is exponential with a mean of 2 ms.
        let p99 = model(500.0, "sleep:exp:1ms").forecast(Size { workers: 1, capacity: 999 }).p99;
        assert!((p99.as_secs_f64() / (0.002 * 100_f64.ln()) - 1.0).abs() < 0.05, "{p99:?}");
        // M/M/2/4 at full load: the states weigh 1, 2, 2, 2, 2.
        let full = model(2000.0, "sleep:exp:1ms").forecast(Size { workers: 2, capacity: 2 });
        assert!((full.rejected - 2.0 / 9.0).abs() < 0.01, "{full:?}");
    }

    #[test]
    fn shedding_or_a_looser_target_needs_fewer_workers() {
        let model = model(2000.0, "sleep:exp:2ms");
        let workers = |target| model.smallest(1, &target).map(|size| size.workers);
        assert_eq!(workers(target(20, 0.0)), Some(5));
        assert_eq!(workers(target(11, 0.0)), Some(6));
        assert_eq!(workers(target(20, 0.4)), Some(3));
        assert_eq!(workers(target(8, 0.0)), None);
    }
}
