//! Tables of measurements, and targets to hold them against.

use stress_harness::Estimate;

#[derive(Clone, Copy, strum::Display)]
pub enum Target {
    #[strum(to_string = "at least {0}")]
    AtLeast(f64),
    #[strum(to_string = "at most {0}")]
    AtMost(f64),
}

impl Target {
    /// The median of `rounds` with its interval, and how that stands to the target.
    pub fn judge(self, rounds: &[f64]) -> String {
        let estimate = Estimate::of(rounds.iter().copied()).unwrap();
        let (low, high) = estimate.interval().expect("there are six rounds");
        let verdict = self.verdict_between(low, high);
        let digits = if estimate.median.abs() < 0.5 { 3 } else { 2 };
        format!("{:.digits$} ({low:.digits$} to {high:.digits$}) {verdict}", estimate.median)
    }

    pub fn verdict_between(self, low: f64, high: f64) -> &'static str {
        if self.verdict(low) == self.verdict(high) { self.verdict(low) } else { "unclear" }
    }

    pub fn verdict(self, value: f64) -> &'static str {
        let met = match self {
            Self::AtLeast(target) => value >= target,
            Self::AtMost(target) => value <= target,
        };
        if met { "met" } else { "MISSED" }
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    Estimate::of(values).unwrap().median
}

/// One table of measurements.
#[derive(serde::Serialize)]
pub struct Evidence {
    title: String,
    /// What was done, in a sentence or two. It holds no result.
    method: String,
    header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// Queues, each with a rule that the table shows it to break.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub broken: Vec<(String, String)>,
}

impl Evidence {
    pub fn new(title: &str, method: &str, header: &[&str]) -> Self {
        let header = header.iter().map(|title| title.to_string()).collect();
        Self {
            title: title.into(),
            method: method.into(),
            header,
            rows: Vec::new(),
            broken: Vec::new(),
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        let row: Vec<_> = cells.into_iter().map(|cell| cell.to_string()).collect();
        eprintln!("{}: {}", self.title, row.join(" | "));
        self.rows.push(row);
    }
}
