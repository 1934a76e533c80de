//! SVG plots. [`panels`] decides what to show, [`chart`] draws each, and [`page`] lays them out.

mod axis;
mod chart;
mod page;
pub(super) mod panels;
mod style;

use axis::Scale;
pub(super) use page::svg;
use stress_scenarios::record::Better;

/// One chart of a figure.
pub(super) struct Panel {
    title: String,
    x: Quantity,
    body: Body,
}

/// What an axis measures.
#[derive(Clone)]
struct Quantity {
    label: String,
    scale: Scale,
    better: Better,
}

impl Quantity {
    /// One of which neither more nor less is better.
    fn plain(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale, better: Better::Neither }
    }
}

enum Body {
    /// A row for each queue, with a dot for each run.
    Strips(Vec<Strip>),
    /// A line for each queue.
    Lines { y: Quantity, lines: Vec<Line>, limits: Vec<Limit> },
}

struct Strip {
    queue: String,
    runs: Vec<f64>,
    median: f64,
    interval: Option<(f64, f64)>,
    /// What the runs must stay under, and its name.
    bound: Option<(f64, String)>,
}

struct Line {
    queue: String,
    points: Vec<(f64, f64)>,
    /// Single runs, drawn faintly.
    runs: Vec<(f64, f64)>,
}

/// A bound, drawn as a dashed line.
enum Limit {
    X(f64, String),
    Y(f64, String),
}
