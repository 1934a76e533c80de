//! A short trial of one of the scenarios that `stress run` measures.

use std::fmt;
use std::time::Duration;

use rand::Rng;
use serde::{Deserialize, Serialize};

use super::watch::{Blame, WATCH};
use super::{LARGEST_CAPACITY, lower};
use crate::record::Violation;
use crate::{Scenario, Setup, Subject, Trial};

/// Lateness counts only if it shows with each of these allowances in turn, in milliseconds.
const ALLOWANCES: [u64; 4] = [25, 50, 100, 100];

/// A scenario and a small shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub(super) scenario: String,
    variant: String,
    producers: usize,
    workers: usize,
    capacity: usize,
}

impl Sample {
    /// Numbers in a row take the variants in turn.
    pub(super) fn draw(
        rng: &mut impl Rng,
        scenario: &Scenario,
        number: usize,
        on: &Subject,
    ) -> Self {
        let variant = scenario.variants.get(number % scenario.variants.len().max(1));
        let mut threads = |many: bool| if many { rng.random_range(1..=3) } else { 1 };
        Self {
            scenario: scenario.name.to_owned(),
            variant: variant.map_or("", |(name, _)| name).to_owned(),
            producers: threads(on.claims.clone_sender),
            workers: threads(on.claims.clone_receiver),
            capacity: [1, 2, 4, 16][rng.random_range(0..4)],
        }
    }

    fn setup(&self, allowance: u64) -> Setup {
        Setup {
            variant: self.variant.clone(),
            duration: Duration::from_millis(5),
            drain_timeout: Duration::from_millis(3),
            stop_allowance: Duration::from_millis(allowance),
            ..Setup::shaped(self.producers, self.workers, self.capacity)
        }
    }

    pub(super) fn fits(&self, subject: &Subject) -> bool {
        let runs = |scenario: &Scenario| {
            let variants = scenario.variants;
            (variants.is_empty() || variants.iter().any(|(name, _)| *name == self.variant))
                && (scenario.skip)(subject, &self.setup(0)).is_none()
        };
        let sizes = [self.producers, self.workers, self.capacity];
        sizes.iter().all(|size| (1..=LARGEST_CAPACITY).contains(size))
            && Scenario::named(&self.scenario).is_some_and(runs)
    }

    pub(super) fn smaller(&self) -> Vec<Self> {
        let producers =
            lower(self.producers, 1).map(|producers| Self { producers, ..self.clone() });
        let workers = lower(self.workers, 1).map(|workers| Self { workers, ..self.clone() });
        let capacity = lower(self.capacity, 1).map(|capacity| Self { capacity, ..self.clone() });
        producers.chain(workers).chain(capacity).collect()
    }

    pub(super) fn run(&self, subject: &Subject, seed: u64) {
        let Some(scenario) = Scenario::named(&self.scenario) else { return };
        // A scenario does not tell the watchdog how it gets on.
        let patience = Duration::from_secs(4);
        WATCH.blame(Blame { patience, ..Blame::new(scenario.hang_breaks, "in the trial") });
        let mut late: Option<Violation> = None;
        for allowance in ALLOWANCES {
            WATCH.beat();
            let record = scenario.measure(Trial { subject, setup: &self.setup(allowance), seed });
            let (timing, plain): (Vec<_>, Vec<_>) =
                record.violations.into_iter().partition(|violation| violation.lateness.is_some());
            plain
                .into_iter()
                .for_each(|violation| WATCH.violate(violation.rule, violation.message));
            let again =
                |now: &Violation| late.as_ref().is_none_or(|before| before.rule == now.rule);
            late = timing.into_iter().find(|now| WATCH.wants(now.rule) && again(now));
            if late.is_none() {
                return;
            }
        }
        if let Some(Violation { rule, message, .. }) = late {
            WATCH
                .violate(rule, format_args!("{message}; late {} times in a row", ALLOWANCES.len()));
        }
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { scenario, variant, producers, workers, capacity } = self;
        let name = format!("{scenario} {variant}");
        let shape = format_args!("producers {producers}, workers {workers}, capacity {capacity}");
        write!(f, "a short trial of the scenario {}, with {shape}", name.trim_end())
    }
}
