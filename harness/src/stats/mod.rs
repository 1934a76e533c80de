//! Statistics that assume nothing about the shape of the noise.
//!
//! Everything rests on one fact: each run falls above the true median with probability one half.

#[cfg(test)]
pub(crate) mod noise;
mod paired;
mod sequential;
#[cfg(test)]
mod tests;

pub(crate) use paired::{Difference, Ratio, holm, log_ratio};
pub(crate) use sequential::Sequence;
use serde::Serialize;

/// One minus the confidence of every interval.
const ALPHA: f64 = 0.05;

/// What repeated runs say about one metric.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The middle run.
    pub median: f64,
    /// The lower end of the median's 95% interval, given six runs or more.
    pub low: Option<f64>,
    /// Its upper end.
    pub high: Option<f64>,
    /// The smallest run.
    pub min: f64,
    /// The largest run.
    pub max: f64,
    /// The standard deviation over the mean.
    pub cv: f64,
    /// All runs together.
    pub sum: f64,
}

impl Estimate {
    /// From one value for each run; `None` if there are no runs.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut sorted: Vec<f64> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let (n, min, max) = (sorted.len(), *sorted.first()?, *sorted.last()?);
        let sum: f64 = sorted.iter().sum();
        let mean = sum / n as f64;
        let variance =
            sorted.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (n - 1).max(1) as f64;
        let outside = fair_coin_cdf(n).take_while(|tail| 2.0 * tail <= ALPHA).count();
        Some(Self {
            median: sorted[(n - 1) / 2].midpoint(sorted[n / 2]),
            low: outside.checked_sub(1).map(|index| sorted[index]),
            high: sorted.get(n - outside).copied(),
            min,
            max,
            cv: if mean == 0.0 { 0.0 } else { variance.sqrt() / mean.abs() },
            sum,
        })
    }

    /// The median's 95% interval, given six runs or more.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }
}

/// The chances of at most 0, 1, 2, … heads in `n` tosses.
fn fair_coin_cdf(n: usize) -> impl Iterator<Item = f64> {
    // In logarithms, since 2^-n underflows.
    let (mut log_chance, mut total) = (-(n as f64) * std::f64::consts::LN_2, 0.0);
    (0..=n).map(move |heads| {
        total += log_chance.exp();
        log_chance += ((n - heads) as f64 / (heads + 1) as f64).ln();
        total
    })
}

/// The miss rate that `n` runs without a miss rule out, with 95% confidence.
pub(crate) fn miss_rate_bound(n: usize) -> f64 {
    1.0 - ALPHA.powf(1.0 / n as f64)
}
