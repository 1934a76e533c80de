//! A distribution of durations in constant memory.

use std::time::Duration;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

/// Durations to three significant digits. The range is all of `u64` nanoseconds, so that no sample
/// is dropped or clamped.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<(u64, u64)>", into = "Vec<(u64, u64)>")]
pub struct Times(Histogram<u64>);

impl Default for Times {
    fn default() -> Self {
        Self(Histogram::new_with_max(u64::MAX, 3).expect("these bounds are valid"))
    }
}

impl Times {
    /// Adds one sample.
    pub fn record(&mut self, time: Duration) {
        self.record_nanos(u64::try_from(time.as_nanos()).unwrap_or(u64::MAX), 1);
    }

    fn record_nanos(&mut self, nanos: u64, count: u64) {
        self.0.record_n(nanos, count).expect("every u64 is in range");
    }

    /// Adds the samples of a histogram of nanoseconds.
    pub fn add(&mut self, other: &Histogram<u64>) {
        self.0.add(other).expect("every u64 is in range");
    }

    /// The time that this share of the samples stays under, if at least ten samples lie beyond it.
    pub fn quantile(&self, share: f64) -> Option<Duration> {
        let enough = (self.0.len() as f64 * (1.0 - share)).round() >= 10.0;
        enough.then(|| Duration::from_nanos(self.0.value_at_quantile(share)))
    }

    /// The samples, in nanoseconds.
    pub fn histogram(&self) -> &Histogram<u64> {
        &self.0
    }
}

impl From<Vec<(u64, u64)>> for Times {
    fn from(counts: Vec<(u64, u64)>) -> Self {
        let mut times = Self::default();
        counts.into_iter().for_each(|(nanos, count)| times.record_nanos(nanos, count));
        times
    }
}

impl From<Times> for Vec<(u64, u64)> {
    fn from(times: Times) -> Self {
        let buckets = times.0.iter_recorded();
        buckets.map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value())).collect()
    }
}
