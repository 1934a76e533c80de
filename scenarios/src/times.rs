//! A distribution of durations in constant memory.

use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};
use thread_local::ThreadLocal;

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

    /// The mean, if there are samples.
    pub fn mean(&self) -> Option<Duration> {
        (!self.0.is_empty()).then(|| Duration::from_nanos(self.0.mean() as u64))
    }

    /// The sum of what the samples have in excess of `limit`.
    pub(crate) fn excess_over(&self, limit: Duration) -> Duration {
        let excess = self.0.iter_recorded().map(|bucket| {
            let time = Duration::from_nanos(bucket.value_iterated_to());
            time.saturating_sub(limit).mul_f64(bucket.count_at_value() as f64)
        });
        excess.sum()
    }

    /// The samples, in nanoseconds.
    pub fn histogram(&self) -> &Histogram<u64> {
        &self.0
    }
}

/// `N` distributions that many threads add to. A [`Times`] is too large for each of a thousand
/// threads to have its own, so they hand their samples over in batches.
pub(crate) struct SharedTimes<const N: usize> {
    batches: ThreadLocal<Mutex<Vec<[Duration; N]>>>,
    all: Mutex<[Times; N]>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}

impl<const N: usize> SharedTimes<N> {
    const BATCH: usize = 128;

    pub(crate) fn new() -> Self {
        let all = Mutex::new(std::array::from_fn(|_| Times::default()));
        Self { batches: ThreadLocal::new(), all }
    }

    /// Adds one sample to each distribution.
    pub(crate) fn record(&self, samples: [Duration; N]) {
        let mut batch = lock(self.batches.get_or_default());
        batch.push(samples);
        if batch.len() >= Self::BATCH {
            self.hand_over(&mut batch);
        }
    }

    fn hand_over(&self, batch: &mut Vec<[Duration; N]>) {
        let mut all = lock(&self.all);
        for samples in batch.drain(..) {
            all.iter_mut().zip(samples).for_each(|(times, sample)| times.record(sample));
        }
    }

    /// Everything recorded so far.
    pub(crate) fn collect(&self) -> [Times; N] {
        self.batches.iter().for_each(|batch| self.hand_over(&mut lock(batch)));
        lock(&self.all).clone()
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
