//! One cell of a trace as a time.

use std::borrow::Cow;

use crate::work::LONGEST_JOB;

pub(super) const NO_NUMBER: &str = "is not a number; correct it or remove the row";

/// A unit of time, as its length in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Unit(f64);

impl Unit {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(Self(match name.to_lowercase().as_str() {
            "ns" | "nsec" | "nanos" | "nanosecond" | "nanoseconds" => 1.0,
            // The micro sign and the Greek letter.
            "us" | "\u{b5}s" | "\u{3bc}s" | "usec" | "micros" | "microsecond" | "microseconds" => {
                1e3
            }
            "ms" | "msec" | "msecs" | "millis" | "millisecond" | "milliseconds" => 1e6,
            "s" | "sec" | "secs" | "second" | "seconds" => 1e9,
            _ => return None,
        }))
    }
}

/// A decimal mark. The other one may group the digits, as may spaces and apostrophes.
#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(super) enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub(super) fn sign(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    fn number(self, text: &str) -> Option<f64> {
        let groups = |c: char| c != self.sign() && (".,'’".contains(c) || c.is_whitespace());
        let mut plain = Cow::Borrowed(text);
        if text.contains(groups) {
            let (whole, fraction) = text.split_once(self.sign()).unwrap_or((text, ""));
            let mut parts = whole.split(groups);
            let first = parts.next()?;
            let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
            if !leads || parts.any(|part| part.len() != 3) || fraction.contains(groups) {
                return None;
            }
            plain = text.replace(groups, "").into();
        }
        if self == Self::Comma {
            plain = plain.replace(',', ".").into();
        }
        plain.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

/// The number of a cell such as `12.5` or `12.5 ms`, and what follows it.
fn split(cell: &str) -> (&str, &str) {
    let number = cell.trim_end_matches(char::is_alphabetic);
    (number.trim_end(), &cell[number.len()..])
}

/// Whether `cell` is a number with either mark, perhaps with a unit.
pub(super) fn is_number(cell: &str) -> bool {
    [Mark::Point, Mark::Comma].iter().any(|mark| mark.number(split(cell.trim()).0).is_some())
}

/// The time in `cell`, or what is wrong with it. A unit in the cell overrides the column's.
pub(super) fn nanos(cell: &str, mark: Mark, unit: Option<Unit>) -> Result<u64, &'static str> {
    if cell.is_empty() {
        return Err("is empty; fill it in or remove the row");
    }
    if cell.contains(':') && cell.starts_with(|c: char| c.is_ascii_digit()) {
        return Err("is written like a clock; export the column as plain numbers, such as ms");
    }
    let (number, suffix) = split(cell);
    let number = mark.number(number).ok_or(NO_NUMBER)?;
    let unit = match suffix {
        "" => unit.ok_or(
            "has no unit; name the column like duration_ms, or add :unit=ms (or ns, us, s) after \
             the file's name",
        ),
        suffix => Unit::named(suffix).ok_or("has a unit that is not ns, us, ms or s"),
    };
    match (number * unit?.0).round() {
        ..0.0 => Err("is negative"),
        nanos if nanos > LONGEST_JOB.as_nanos() as f64 => {
            Err("is longer than 60s, the longest job; is the unit right?")
        }
        nanos => Ok(nanos as u64),
    }
}
