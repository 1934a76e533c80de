//! Seeded imitations of a noisy machine, for the tests.

use rand::Rng;
use rand_distr::{Distribution, LogNormal};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Noise {
    Skewed,
    /// A third of the runs are half as fast.
    TwoHumped,
    /// The machine's speed wanders by a factor of two and more.
    Drifting,
}

impl Noise {
    pub(crate) const ALL: [Self; 3] = [Self::Skewed, Self::TwoHumped, Self::Drifting];

    /// The results of one queue, run after run.
    pub(crate) fn runs(self, seed: u64) -> impl Iterator<Item = f64> {
        let (mut rng, mut speed) = (stress_scenarios::seeded(seed), 1.0);
        std::iter::repeat_with(move || {
            let mut jitter = |sigma| LogNormal::new(0.0, sigma).unwrap().sample(&mut rng);
            match self {
                Self::Skewed => 1.0 / (1.0 + 0.2 * jitter(1.0)),
                Self::TwoHumped => jitter(0.05) * if rng.random_ratio(1, 3) { 0.5 } else { 1.0 },
                Self::Drifting => {
                    speed *= jitter(0.1) * 0.98;
                    speed * jitter(0.05)
                }
            }
        })
    }

    /// Rounds of two equal queues, in random order.
    pub(crate) fn pairs(self, seed: u64) -> impl Iterator<Item = (f64, f64)> {
        let mut order = stress_scenarios::seeded(!seed);
        itertools::Itertools::tuples(self.runs(seed))
            .map(move |(a, b)| if order.random() { (a, b) } else { (b, a) })
    }
}
