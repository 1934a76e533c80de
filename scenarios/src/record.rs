//! What a trial hands back.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use stress_impls::adapter::Rule;

use crate::times::Times;

/// What a metric's numbers count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// Things.
    Count,
    /// Events, which tables add up over the runs, since a median would hide a rare one.
    Events,
    /// Things a second.
    PerSecond,
    /// Nanoseconds.
    Nanoseconds,
    /// Bytes.
    Bytes,
    /// A part of a whole, where 1 is all of it.
    Share,
    /// A plain number.
    Number,
}

/// Which way a metric should go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Better {
    /// Up.
    Higher,
    /// Down.
    Lower,
    /// It describes the trial and does not rank queues.
    Neither,
}

impl Better {
    /// Orders two values so that the better comes first.
    pub fn best_first(self, a: f64, b: f64) -> Ordering {
        if self == Self::Higher { b.total_cmp(&a) } else { a.total_cmp(&b) }
    }
}

/// One figure that a scenario measures. Tables, JSON and plots need to know nothing else about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    /// The name in JSON and CSV.
    pub name: Cow<'static, str>,
    /// The heading in a table.
    pub label: Cow<'static, str>,
    /// What its numbers count.
    pub unit: Unit,
    /// Which way it should go.
    pub better: Better,
    /// The metric that this one must stay under, which plots draw as a line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound: Option<Cow<'static, str>>,
    /// Whether it is stored but left out of the terminal's table.
    #[serde(default)]
    pub detail: bool,
}

impl Metric {
    /// A metric that tables show.
    pub const fn new(name: &'static str, label: &'static str, unit: Unit, better: Better) -> Self {
        let (name, label) = (Cow::Borrowed(name), Cow::Borrowed(label));
        Self { name, label, unit, better, bound: None, detail: false }
    }

    /// The same, left out of the terminal's table.
    pub const fn detail(mut self) -> Self {
        self.detail = true;
        self
    }

    /// The same, bounded by the metric with this name.
    pub const fn under(mut self, bound: &'static str) -> Self {
        // A constant function cannot drop the `None` that is there.
        std::mem::forget(self.bound.replace(Cow::Borrowed(bound)));
        self
    }
}

/// A value that can be recorded.
pub trait Figure {
    /// The number that is stored; durations are in nanoseconds.
    fn figure(self) -> f64;
}

macro_rules! figures {
    ($($number:ty),*) => {$(
        impl Figure for $number {
            fn figure(self) -> f64 {
                self as f64
            }
        }
    )*};
}
figures!(f64, u64, usize);

impl Figure for Duration {
    fn figure(self) -> f64 {
        self.as_nanos() as f64
    }
}

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Violation {
    /// Which one.
    #[serde(with = "rule_name")]
    pub rule: Rule,
    /// What was seen.
    pub message: String,
    /// Present if all that was wrong is that something ended late.
    pub lateness: Option<Lateness>,
}

impl Violation {
    /// A violation that no stall of the machine could excuse.
    pub fn new(rule: Rule, message: impl Into<String>) -> Self {
        Self { rule, message: message.into(), lateness: None }
    }
}

/// When something ran late, so that a witness can say whether the machine stalled meanwhile.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lateness {
    /// When it began.
    pub from: SystemTime,
    /// How long it took.
    pub took: Duration,
    /// How much of that was too long.
    pub by: Duration,
}

/// The result of one trial.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The figures, by metric name. One that could not be measured is absent.
    pub values: BTreeMap<String, f64>,
    /// Distributions of times, by name.
    pub times: BTreeMap<String, Times>,
    /// The rules that were broken.
    pub violations: Vec<Violation>,
    /// Something that a reader of the figures must know.
    pub warning: Option<String>,
}

impl Record {
    /// Records `value`, unless it is infinite or not a number, as after dividing by no items.
    pub fn set(&mut self, metric: &Metric, value: impl Figure) {
        let value = value.figure();
        if value.is_finite() {
            self.values.insert(metric.name.to_string(), value);
        }
    }

    /// The recorded value of `metric`.
    pub fn get(&self, metric: &Metric) -> Option<f64> {
        self.values.get(&*metric.name).copied()
    }

    /// Records that `rule` was broken.
    pub fn violate(&mut self, rule: Rule, message: impl Into<String>) {
        self.violations.push(Violation::new(rule, message));
    }
}

/// Stores a [`Rule`] under its name, for `#[serde(with)]`.
pub mod rule_name {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};
    use stress_impls::adapter::Rule;

    /// Writes the name.
    pub fn serialize<S: Serializer>(rule: &Rule, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(rule.name())
    }

    /// Reads the name.
    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Rule, D::Error> {
        let name = String::deserialize(from)?;
        Rule::named(&name).ok_or_else(|| D::Error::custom(format!("no rule is called {name:?}")))
    }
}
