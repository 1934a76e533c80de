//! Numbers as people read them: three significant digits and a scaled unit.

use itertools::Itertools;
use stress_scenarios::record::Unit;

/// `value` to three significant digits.
pub(crate) fn digits(value: f64) -> String {
    let size = value.abs();
    match size {
        0.0 => "0".into(),
        f64::INFINITY => "∞".into(),
        ..0.00001 => format!("{value:.0e}"),
        // A hair under a power of ten rounds up to it.
        _ => {
            format!("{value:.*}", (2.0 - (size * 1.0005).log10().floor()).clamp(0.0, 5.0) as usize)
        }
    }
}

/// The divisor and suffix that suit `value`.
fn scale(unit: Unit, value: f64) -> (f64, &'static str) {
    let (step, suffixes): (f64, &[&str]) = match unit {
        Unit::Count | Unit::Events | Unit::PerSecond => (1000.0, &["", " k", " M", " G"]),
        Unit::Nanoseconds => (1000.0, &[" ns", " µs", " ms", " s"]),
        Unit::Bytes => (1024.0, &[" B", " KiB", " MiB", " GiB", " TiB", " PiB"]),
        Unit::Share => return (0.01, "%"),
        Unit::Number => return (1.0, ""),
    };
    let power = (1..suffixes.len())
        .take_while(|&power| value.abs() * 1.0005 >= step.powi(power as i32))
        .count();
    (step.powi(power as i32), suffixes[power])
}

pub(crate) fn figure(unit: Unit, value: f64) -> String {
    match (unit, scale(unit, value)) {
        (Unit::Count | Unit::Events, _) if value.abs() < 10_000.0 => format!("{value:.0}"),
        (_, (divisor, suffix)) => format!("{}{suffix}", digits(value / divisor)),
    }
}

/// A round value without its trailing zeros, as an axis shows it.
#[cfg(feature = "report")]
pub(crate) fn round_figure(unit: Unit, value: f64) -> String {
    let (divisor, suffix) = scale(unit, value);
    let shortest: f64 = digits(value / divisor).parse().unwrap_or(value);
    format!("{shortest}{}", if value == 0.0 { "" } else { suffix })
}

/// Two values in the unit of the larger.
pub(crate) fn span(unit: Unit, low: f64, high: f64) -> String {
    let (divisor, suffix) = scale(unit, high.abs().max(low.abs()));
    let dash = if low < 0.0 { " to " } else { "–" };
    format!("{}{dash}{}{suffix}", digits(low / divisor), digits(high / divisor))
}

pub(crate) fn bytes(value: f64) -> String {
    figure(Unit::Bytes, value)
}

/// The `parts` that say something, with commas between them.
pub(crate) fn listed(parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let parts = parts.into_iter().map(|part| part.as_ref().to_owned());
    parts.filter(|part| !part.is_empty()).join(", ")
}

/// `count` with its noun.
pub(crate) fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_three_digits_in_a_fitting_unit() {
        assert_eq!(figure(Unit::PerSecond, 22_540_000.0), "22.5 M");
        assert_eq!(figure(Unit::Nanoseconds, 999_900.0), "1.00 ms");
        assert_eq!(figure(Unit::Nanoseconds, -19_800_000.0), "-19.8 ms");
        assert_eq!(figure(Unit::Bytes, 4096.0), "4.00 KiB");
        assert_eq!(figure(Unit::Share, 0.0123), "1.23%");
        assert_eq!(figure(Unit::Events, 1.0), "1");
        assert_eq!(span(Unit::PerSecond, 6e5, 1.37e7), "0.600–13.7 M");
    }
}
