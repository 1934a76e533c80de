//! Running the jobs of a model.

use std::time::{Duration, Instant};

use super::Work;

/// A model's job times, drawn before the trial so that no loop draws and the longest is known.
pub(crate) struct Jobs {
    times: Vec<Duration>,
    spins: bool,
}

impl Jobs {
    /// Draws `count` times, which then repeat.
    pub(crate) fn draw(work: &Work, count: usize, seed: u64) -> Self {
        let mut rng = crate::seeded(seed);
        let draws = work.time().map(|time| (0..count).map(|_| time.draw(&mut rng)).collect());
        Self { times: draws.unwrap_or_default(), spins: matches!(work, Work::Spin(_)) }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.times.is_empty()
    }

    pub(crate) fn spins(&self) -> bool {
        self.spins
    }

    /// How long the job of the item with this number takes.
    pub(crate) fn time(&self, number: u64) -> Duration {
        // Scrambled, so that producers, whose numbers run in step, do not get the same jobs.
        let scrambled = number.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let index = (u128::from(scrambled) * self.times.len() as u128) >> 64;
        self.times.get(index as usize).copied().unwrap_or_default()
    }

    pub(crate) fn longest(&self) -> Duration {
        self.times.iter().copied().max().unwrap_or_default()
    }

    /// How much longer than its own time a job takes when `workers` run them at once.
    pub(crate) fn crowding(&self, workers: usize) -> u32 {
        if self.spins { workers.div_ceil(crate::os::cores()) as u32 } else { 1 }
    }

    /// Does the job of the item with this number.
    #[inline]
    pub(crate) fn run(&self, number: u64) {
        if !self.is_empty() {
            self.run_for(self.time(number));
        }
    }

    /// Spins or sleeps, as the model says.
    pub(crate) fn run_for(&self, time: Duration) {
        if self.spins { spin(time) } else { std::thread::sleep(time) }
    }
}

/// Uses `time` on a core. A long gap between two clock reads was spent off it, and does not count.
fn spin(time: Duration) {
    const LONGEST_STEP: Duration = Duration::from_micros(2);
    let (mut used, mut last) = (Duration::ZERO, Instant::now());
    while used < time {
        let before = std::mem::replace(&mut last, Instant::now());
        used += (last - before).min(LONGEST_STEP);
    }
}
