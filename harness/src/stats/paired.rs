//! Comparing two queues by the ratios of runs from the same round.

use itertools::Itertools;
use serde::Serialize;
use stress_scenarios::record::Better;

use super::{ALPHA, Estimate, fair_coin_cdf};

/// Ratios this close to one are the same for every practical purpose.
const SAME_WITHIN: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Difference {
    Better,
    Worse,
    Same,
    Unclear,
}

/// The median of paired ratios.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Ratio {
    pub(crate) ratio: f64,
    pub(crate) low: Option<f64>,
    pub(crate) high: Option<f64>,
    pub(crate) pairs: usize,
    /// Of the two-sided sign test against no change.
    pub(crate) p: f64,
}

/// The logarithm of `a / b`, kept within `farthest`: a run that moved nothing is still a run.
pub(crate) fn log_ratio(a: f64, b: f64, farthest: f64) -> f64 {
    if a == b { 0.0 } else { (a / b).abs().ln().clamp(-farthest, farthest) }
}

impl Ratio {
    /// Of the first value of each pair to the second.
    pub(crate) fn of(pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<Self> {
        // So far out that a figure which rests on a zero comes back as zero or infinity.
        let logs = pairs.into_iter().map(|(a, b)| log_ratio(a, b, 1e6)).collect_vec();
        let [above, below] =
            [1.0, -1.0].map(|side| logs.iter().filter(|log| *log * side > 0.0).count());
        let tail = fair_coin_cdf(above + below).nth(above.min(below))?;
        let Estimate { median, low, high, .. } = Estimate::of(logs.iter().copied())?;
        let (low, high) = (low.map(f64::exp), high.map(f64::exp));
        Some(Self { ratio: median.exp(), low, high, pairs: logs.len(), p: (2.0 * tail).min(1.0) })
    }

    /// Of `these` to `those`, from the rounds that both have. Each is in order of round.
    pub(crate) fn by_round(
        these: impl Iterator<Item = (usize, f64)>,
        those: impl Iterator<Item = (usize, f64)>,
    ) -> Option<Self> {
        let rounds = these.merge_join_by(those, |a, b| a.0.cmp(&b.0));
        Self::of(rounds.filter_map(|round| round.both()).map(|((_, a), (_, b))| (a, b)))
    }

    /// The same comparison, the other way round.
    pub(crate) fn inverse(self) -> Self {
        let (low, high) = (self.high.map(f64::recip), self.low.map(f64::recip));
        Self { ratio: self.ratio.recip(), low, high, ..self }
    }

    /// The verdict, given whether [`holm`] found the difference `significant`.
    pub(crate) fn difference(&self, better: Better, significant: bool) -> Difference {
        match self.low.zip(self.high) {
            Some((low, high)) if low >= 1.0 - SAME_WITHIN && high <= 1.0 + SAME_WITHIN => {
                Difference::Same
            }
            Some((low, high)) if significant && (low > 1.0 || high < 1.0) => {
                if (low > 1.0) == (better == Better::Higher) {
                    Difference::Better
                } else {
                    Difference::Worse
                }
            }
            _ => Difference::Unclear,
        }
    }

    /// Roughly how many more pairs would settle an unclear verdict, one of `tests` corrected together.
    pub(crate) fn more_runs(&self, tests: usize) -> usize {
        // Even pairs that all agree prove nothing until there are this many.
        let fewest = (2.0 * tests as f64 / ALPHA).log2().ceil();
        let interval = self.low.zip(self.high).filter(|(low, high)| (high / low).is_finite());
        let needed = interval.map_or(fewest, |(low, high)| {
            let (half_width, effect) = ((high / low).ln() / 2.0, self.ratio.ln().abs());
            let room = effect.max(SAME_WITHIN.ln_1p() - effect);
            fewest.max(self.pairs as f64 * (half_width / room).powi(2).max(1.5))
        });
        (needed.ceil() as usize).saturating_sub(self.pairs).max(1)
    }
}

/// Which of these p-values are significant after Holm's correction for testing them all.
pub(crate) fn holm(p_values: &[f64]) -> Vec<bool> {
    let ascending =
        p_values.iter().copied().sorted_by(f64::total_cmp).zip((1..=p_values.len()).rev());
    let passing = ascending.take_while(|&(p, left)| p * left as f64 <= ALPHA);
    let largest = passing.last().map_or(f64::NEG_INFINITY, |(p, _)| p);
    p_values.iter().map(|p| *p <= largest).collect()
}
