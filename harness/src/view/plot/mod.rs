//! SVG plots. [`panels`] decides what to show, and [`draw`] how.

mod axis;
mod draw;
mod palette;
pub(crate) mod panels;

use axis::Scale;
pub(crate) use draw::svg;

/// One chart of a figure.
pub(crate) struct Panel {
    pub(crate) title: String,
    x: Quantity,
    body: Body,
}

/// What an axis measures.
#[derive(Clone)]
struct Quantity {
    label: String,
    scale: Scale,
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
