//! Job times from a user's own CSV file.

mod cell;
mod header;
mod rows;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use rand::Rng;
use serde::{Deserialize, Serialize};

use self::cell::{Mark, Unit};

/// The times of a file, in a form that is small enough to travel with every trial and every stored
/// run: times within 1.6% of each other share their mean, and the longest stays as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The file and its options, as they were typed.
    source: String,
    mean: Duration,
    /// Rising times in nanoseconds, each with the number of rows up to and including it.
    steps: Vec<(u64, u64)>,
}

/// What may follow the file's name, each as `:name=value`.
#[derive(Default)]
struct Options<'a> {
    column: Option<&'a str>,
    unit: Option<Unit>,
    decimal: Option<Mark>,
}

impl<'a> Options<'a> {
    /// The file's name, which may itself hold colons, and the options.
    fn split(mut source: &'a str) -> Result<(&'a str, Self), String> {
        let mut options = Self::default();
        while let Some((before, option)) = source.rsplit_once(':') {
            let Some((name, value)) = option.split_once('=') else { break };
            let takes = |what| format!("{option:?}: {name} takes {what}");
            match name.to_lowercase().as_str() {
                "column" => options.column = Some(value),
                "unit" => options.unit = Some(Unit::named(value).ok_or(takes("ns, us, ms or s"))?),
                "decimal" => {
                    options.decimal = Some(value.parse().or(Err(takes("point or comma")))?)
                }
                _ => {
                    return Err(format!(
                        "{option:?}: a trace takes :column=, :unit= and :decimal="
                    ));
                }
            }
            source = before;
        }
        Ok((source, options))
    }
}

/// Times on their way to becoming a [`Trace`].
#[derive(Default)]
struct Buckets {
    /// The number of times and their sum, by their exponent and leading six binary digits.
    by_size: BTreeMap<u64, (u64, u128)>,
    longest: Option<u64>,
}

impl Buckets {
    fn add(&mut self, nanos: u64) {
        let Some(longest) = self.longest else { return self.longest = Some(nanos) };
        self.longest = Some(longest.max(nanos));
        let other = longest.min(nanos);
        let (count, sum) = self.by_size.entry((other as f64).to_bits() >> 46).or_default();
        (*count, *sum) = (*count + 1, *sum + u128::from(other));
    }

    fn into_trace(self, source: &str) -> Result<Trace, &'static str> {
        let longest = self.longest.ok_or("there are no rows below the header")?;
        let (mut rows, mut total, mut steps) = (0, 0, Vec::new());
        for (count, sum) in self.by_size.into_values().chain([(1, longest.into())]) {
            (rows, total) = (rows + count, total + sum);
            steps.push(((sum / u128::from(count)) as u64, rows));
        }
        // The cells may be rounded, and among a few small numbers it happens by chance.
        let is_sum = rows > 5 && total.abs_diff(2 * u128::from(longest)) * 500 < total;
        match Duration::from_nanos((total / u128::from(rows)) as u64) {
            Duration::ZERO => Err("every time is zero; export them in a finer unit"),
            _ if is_sum => Err("the longest time is the sum of the others; remove that row"),
            mean => Ok(Trace { source: source.to_owned(), mean, steps }),
        }
    }
}

impl Trace {
    /// Reads `FILE`, or `FILE:column=NAME:unit=ms:decimal=comma` with any of those options.
    pub(super) fn load(source: &str) -> Result<Self, String> {
        let (path, options) = Options::split(source)?;
        let bytes = std::fs::read(path).map_err(|error| format!("cannot read {path}: {error}"))?;
        // A byte-order mark overrides the encoding.
        let (text, _, garbled) = encoding_rs::UTF_8.decode(&bytes);
        let hint = if garbled { ". The file is not UTF-8; try saving it as that" } else { "" };
        let times =
            rows::read(&text, &options).map_err(|problem| format!("{path}, {problem}{hint}"))?;
        times.into_trace(source).map_err(|problem| format!("{path}: {problem}"))
    }

    pub(super) fn source(&self) -> &str {
        &self.source
    }

    pub(super) fn mean(&self) -> Duration {
        self.mean
    }

    pub(super) fn longest(&self) -> Duration {
        Duration::from_nanos(self.steps.last().map_or(0, |(nanos, _)| *nanos))
    }

    /// The number of times that the file held.
    fn rows(&self) -> u64 {
        self.steps.last().map_or(0, |(_, rows)| *rows)
    }

    /// The time of a row chosen at random.
    pub(super) fn draw(&self, rng: &mut impl Rng) -> Duration {
        let row = rng.random_range(0..self.rows());
        Duration::from_nanos(self.steps[self.steps.partition_point(|(_, rows)| *rows <= row)].0)
    }
}
