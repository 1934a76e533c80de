//! When work arrives.

use std::time::Duration;

use rand::RngCore;
use rand_distr::{Distribution, Exp1};
use serde::{Deserialize, Serialize};

/// The mean number of arrivals in a burst.
const BURST: f64 = 50.0;
/// How many times the mean rate a burst runs at.
const BURST_SPEED: f64 = 10.0;

/// What `--arrivals` names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arrivals {
    /// Evenly spaced.
    Constant,
    /// Independent of each other.
    #[default]
    Poisson,
    /// About 50 at ten times the rate, then a pause that restores the mean.
    Bursty,
}

impl Arrivals {
    /// When the arrivals of one of several `producers` are due, without end. Together the producers
    /// make the pattern, at `rate` a second.
    pub fn schedule(
        self,
        rate: f64,
        (producer, producers): (usize, usize),
        seed: u64,
    ) -> impl Iterator<Item = Duration> + use<> {
        let mut rng = crate::seeded(crate::seeded(seed).next_u64() ^ producer as u64);
        // Time is counted in mean gaps between arrivals.
        let (stride, mut elapsed) = (producers as f64, 0.0);
        (0_u64..).map(move |turn| {
            let gap: f64 = Exp1.sample(&mut rng);
            elapsed += stride * gap;
            let due = match self {
                Self::Constant => turn as f64 * stride + producer as f64,
                Self::Poisson => elapsed,
                Self::Bursty => elapsed - elapsed % BURST * (1.0 - 1.0 / BURST_SPEED),
            };
            Duration::from_secs_f64(due / rate)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean of the gaps in milliseconds and their coefficient of variation, at 1000 a second.
    fn gaps(arrivals: Arrivals) -> (f64, f64) {
        let of = |producer| arrivals.schedule(1000.0, (producer, 3), 1);
        let all = (0..3).flat_map(|producer| of(producer).take_while(|due| due.as_secs() < 50));
        let mut due: Vec<_> = all.map(|due| due.as_secs_f64() * 1000.0).collect();
        due.sort_by(f64::total_cmp);
        let gaps = || due.windows(2).map(|pair| pair[1] - pair[0]);
        let mean = gaps().sum::<f64>() / due.len() as f64;
        let variance = gaps().map(|gap| (gap - mean).powi(2)).sum::<f64>() / due.len() as f64;
        (mean, variance.sqrt() / mean)
    }

    #[test]
    fn producers_together_make_the_rate_and_the_pattern() {
        for (arrivals, spread) in [
            (Arrivals::Constant, 0.0..0.01),
            (Arrivals::Poisson, 0.97..1.03),
            (Arrivals::Bursty, 5.0..8.0),
        ] {
            let (mean, cv) = gaps(arrivals);
            assert!((mean - 1.0).abs() < 0.02 && spread.contains(&cv), "{arrivals:?}: {mean} {cv}");
        }
    }
}
