//! An axis that fits its values, turns logarithmic when they span too much, and labels in units.

use std::ops::Range;

use itertools::Itertools;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use stress_scenarios::record::Unit;

use crate::view::units::round_figure;

/// The ratio of largest to smallest value above which an axis is logarithmic.
const WIDEST_LINEAR: f64 = 25.0;

#[derive(Clone, Copy)]
pub(super) enum Scale {
    Of(Unit),
    /// Values are 1 / (1 − quantile), labelled as percentiles.
    Percentile,
}

#[derive(Clone)]
pub(super) struct Axis {
    range: Range<f64>,
    pub(super) logarithmic: bool,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    pub(super) fn fitting(scale: Scale, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = values.into_iter().minmax().into_option().unwrap_or((0.0, 1.0));
        let logarithmic =
            low > 0.0 && (high / low > WIDEST_LINEAR || matches!(scale, Scale::Percentile));
        let range = match logarithmic {
            true => low / (high / low).powf(0.04).max(1.1)..high * (high / low).powf(0.06).max(1.1),
            false if low == 0.0 && high == 0.0 => 0.0..1.0,
            false => (low * 1.08).min(0.0)..(high * 1.08).max(0.0),
        };
        let ticks = if logarithmic {
            decades(&range, scale)
        } else {
            RangedCoordf64::from(range.clone()).key_points(6)
        };
        let label = |tick: f64| match scale {
            Scale::Of(unit) => round_figure(unit, tick),
            Scale::Percentile => format!("{}%", (1e8 - 1e8 / tick).round() / 1e6),
        };
        Self {
            range,
            logarithmic,
            ticks: ticks.into_iter().map(|tick| (tick, label(tick))).collect(),
        }
    }

    /// A row for each of `names`, from the top down.
    pub(super) fn rows(names: Vec<String>) -> Self {
        let range = 0.5 - names.len() as f64..0.7;
        Self {
            range,
            logarithmic: false,
            ticks: (0..).map(|row| -f64::from(row)).zip(names).collect(),
        }
    }

    /// How many characters the longest label has.
    pub(super) fn longest_label(&self) -> usize {
        self.ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(0)
    }
}

/// Round values in `range`: as many as there is room to label.
fn decades(range: &Range<f64>, scale: Scale) -> Vec<f64> {
    let powers = range.start.log10().floor() as i32..=range.end.log10().ceil() as i32;
    let ticks = |multiples: &[f64]| {
        let all = powers
            .clone()
            .cartesian_product(multiples)
            .map(|(power, times)| times * 10f64.powi(power));
        all.filter(|tick| range.contains(tick)).collect_vec()
    };
    let (fine, coarse) = (ticks(&[1.0, 3.0]), ticks(&[1.0]));
    match scale {
        Scale::Percentile => std::iter::once(2.0).chain(coarse).collect(),
        Scale::Of(_) if fine.len() <= 6 => fine,
        Scale::Of(_) => coarse.iter().copied().step_by(coarse.len().div_ceil(6)).collect(),
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let place = |value: f64| if self.logarithmic { value.ln() } else { value };
        let share = (place(*value) - place(self.range.start))
            / (place(self.range.end) - place(self.range.start));
        from + (share * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let bold = !hint.weight().allow_light_points();
        self.ticks.iter().filter(|_| bold).map(|(tick, _)| *tick).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks
            .iter()
            .find(|(tick, _)| tick == value)
            .map(|(_, label)| label.clone())
            .unwrap_or_default()
    }
}
