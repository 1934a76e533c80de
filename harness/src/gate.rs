//! Judging one queue in a new build against the same queue in a base build.

use stress_scenarios::record::Better;

use crate::stats::{Difference, Sequence, log_ratio};

/// What a run that moved nothing counts as, in a logarithm.
const FARTHEST: f64 = 20.0;

/// The chance that a comparison calls any cell a regression when none is past the threshold.
const FALSE_ALARMS: f64 = 0.01;
/// The chance that a cell right at the threshold passes.
const MISSES: f64 = 0.05;
/// The part of those chances that is spent on stopping early. The last look gets the rest.
const EARLY_SHARE: f64 = 0.2;
/// About how many pairs the clearest regression takes.
const FEWEST_PAIRS: usize = 13;

/// The pairs of one cell so far, and what they show.
pub(crate) struct Gate {
    /// Logarithms of new over base, turned so that above zero is better.
    gains: Sequence,
    turn: f64,
    /// The gain, below zero, that counts as a regression.
    threshold: f64,
    false_alarms: f64,
    pub(crate) verdict: Difference,
}

impl Gate {
    /// For one of `cells` cells, each of which may get worse by the share `threshold`.
    pub(crate) fn new(better: Better, threshold: f64, cells: usize) -> Self {
        let turn = if better == Better::Higher { 1.0 } else { -1.0 };
        Self {
            gains: Sequence::default(),
            turn,
            threshold: turn * (1.0 - turn * threshold).ln(),
            false_alarms: FALSE_ALARMS / cells as f64,
            verdict: Difference::Unclear,
        }
    }

    pub(crate) fn add(&mut self, new: f64, base: f64) {
        self.gains.push(self.turn * log_ratio(new, base, FARTHEST));
        self.judge(Sequence::is_beyond, EARLY_SHARE);
    }

    /// Takes the one last look, when the budget or the runs have ended.
    pub(crate) fn finish(&mut self) {
        if self.verdict == Difference::Unclear {
            self.judge(Sequence::ends_beyond, 1.0 - EARLY_SHARE);
        }
    }

    fn judge(&mut self, is_beyond: fn(&Sequence, f64, f64, f64) -> bool, share: f64) {
        if is_beyond(&self.gains, self.threshold, -1.0, share * self.false_alarms) {
            self.verdict = Difference::Worse;
        } else if is_beyond(&self.gains, self.threshold, 1.0, share * MISSES) {
            let gained = is_beyond(&self.gains, 0.0, 1.0, share * MISSES);
            self.verdict = if gained { Difference::Better } else { Difference::Same };
        }
    }

    pub(crate) fn pairs(&self) -> usize {
        self.gains.len()
    }

    /// New over base.
    pub(crate) fn ratio(&self) -> Option<f64> {
        self.gains.median().map(|gain| (self.turn * gain).exp())
    }

    pub(crate) fn interval(&self) -> Option<(f64, f64)> {
        let (a, b) = self.gains.interval()?;
        let [a, b] = [a, b].map(|gain| (self.turn * gain).exp());
        Some((a.min(b), a.max(b)))
    }

    /// Roughly how many more pairs an unclear verdict needs, if the ratio stays where it is.
    pub(crate) fn more_pairs(&self) -> usize {
        let needed =
            self.gains.interval().zip(self.gains.median()).map_or(0.0, |((low, high), median)| {
                let room = (median - self.threshold).abs().max(0.005);
                self.pairs() as f64 * ((high - low) / 2.0 / room).powi(2).max(1.25)
            });
        (needed as usize).max(FEWEST_PAIRS).saturating_sub(self.pairs()).max(1)
    }
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;
    use crate::stats::noise::Noise;

    /// The verdicts of 400 comparisons of up to 200 pairs, where the new build has this speed.
    fn share_of(verdict: Difference, noise: Noise, speed: f64, threshold: f64) -> f64 {
        let ends_so = |seed: &u64| {
            let (mut gate, mut pairs) =
                (Gate::new(Better::Higher, threshold, 1), noise.pairs(*seed));
            while gate.verdict == Difference::Unclear && gate.pairs() < 200 {
                let (new, base) = pairs.next().unwrap();
                gate.add(new * speed, base);
            }
            gate.finish();
            gate.verdict == verdict
        };
        (0..400).into_par_iter().filter(ends_so).count() as f64 / 400.0
    }

    #[test]
    fn looking_after_every_pair_keeps_false_alarms_at_one_percent() {
        for noise in Noise::ALL {
            // Right at the threshold is the hardest case. At a true 1%, 400 comparisons give more
            // than 2% once in fifty.
            assert!(share_of(Difference::Worse, noise, 0.9, 0.1) <= 0.02, "{noise:?}");
            assert!(share_of(Difference::Worse, noise, 1.0, 0.1) <= 0.0025, "{noise:?}");
        }
    }

    #[test]
    fn a_real_slowdown_is_caught_and_no_change_passes() {
        for noise in Noise::ALL {
            assert!(share_of(Difference::Worse, noise, 0.7, 0.1) >= 0.95, "{noise:?}");
            assert!(share_of(Difference::Same, noise, 1.0, 0.2) >= 0.9, "{noise:?}");
        }
    }

    #[test]
    fn where_lower_is_better_a_rise_is_the_regression() {
        for (new, verdict) in
            [(1.12, Difference::Worse), (1.08, Difference::Same), (0.5, Difference::Better)]
        {
            let mut gate = Gate::new(Better::Lower, 0.1, 1);
            (0..20).for_each(|_| gate.add(new, 1.0));
            assert_eq!(gate.verdict, verdict);
            assert!((gate.ratio().unwrap() - new).abs() < 1e-9);
        }
    }
}
