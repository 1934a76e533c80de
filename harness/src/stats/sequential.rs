//! A test that stays valid however often one looks at it.
//!
//! To test whether paired log ratios centre on some value, bet on each new one falling above it.
//! If they do centre there the game is fair, and by Ville's inequality the stake ever grows 1/α-fold
//! with probability at most α. That needs the ratios to be symmetric about their centre, which two
//! runs of one build in random order are, whatever the noise.

use itertools::Itertools;

use super::Estimate;

/// The shares of the stake that are bet. The stake is split evenly over them, since the best one
/// depends on the effect.
const BETS: [f64; 5] = [0.15, 0.3, 0.5, 0.7, 0.9];
/// How many earlier pairs set the scale of the next.
const MEMORY: usize = 32;
/// With fewer pairs, their sum is too far from normal.
const FEWEST_FOR_Z: usize = 30;
/// No interval reaches further than this log ratio.
const FARTHEST: f64 = 25.0;

/// Log ratios in the order in which they came, each with the spread of those before it.
#[derive(Clone, Default)]
pub(crate) struct Sequence(Vec<(f64, f64)>);

impl Sequence {
    pub(crate) fn push(&mut self, log_ratio: f64) {
        let earlier = self.0.iter().rev().take(MEMORY).map(|(value, _)| *value);
        let steps = earlier.tuple_windows().map(|(a, b)| (a - b).abs());
        let spread = Estimate::of(steps).map_or(0.0, |steps| steps.median);
        self.0.push((log_ratio, spread.max(1e-9)));
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn median(&self) -> Option<f64> {
        Estimate::of(self.0.iter().map(|(value, _)| *value)).map(|all| all.median)
    }

    /// What each pair wins for a bet on the `side` (1 or −1) of `value`. Clamped, so that one wild
    /// run counts no more than any other.
    fn wins(&self, value: f64, side: f64) -> impl Iterator<Item = f64> {
        self.0.iter().map(move |(ratio, spread)| (side * (ratio - value) / spread).clamp(-1.0, 1.0))
    }

    /// Whether the centre is shown, at level `alpha`, to lie on that side of `value`.
    pub(crate) fn is_beyond(&self, value: f64, side: f64, alpha: f64) -> bool {
        let stake =
            |bet: f64| self.wins(value, side).map(|win| (bet * win).ln_1p()).sum::<f64>().exp();
        BETS.map(stake).iter().sum::<f64>() / BETS.len() as f64 >= 1.0 / alpha
    }

    /// The same by an ordinary z-test. That is keener, but valid only once, at a length that the
    /// data had no say in.
    pub(crate) fn ends_beyond(&self, value: f64, side: f64, alpha: f64) -> bool {
        let squares: f64 = self.wins(value, side).map(|win| win * win).sum();
        let z = self.wins(value, side).sum::<f64>() / squares.sqrt();
        self.len() >= FEWEST_FOR_Z && libm::erfc(z / std::f64::consts::SQRT_2) / 2.0 <= alpha
    }

    /// The values that are not ruled out, with 95% confidence however the length was chosen.
    pub(crate) fn interval(&self) -> Option<(f64, f64)> {
        let end = |side: f64| {
            let ruled_out = |value: f64| self.is_beyond(value, side, super::ALPHA / 2.0);
            let (mut outside, mut inside) = (-side * FARTHEST, side * FARTHEST);
            ruled_out(outside).then(|| {
                for _ in 0..40 {
                    let middle = outside.midpoint(inside);
                    *(if ruled_out(middle) { &mut outside } else { &mut inside }) = middle;
                }
                outside
            })
        };
        end(1.0).zip(end(-1.0))
    }
}
