//! Where the project's own ring loses.

use itertools::Itertools;
use stress_scenarios::record::{Better, Metric};

use super::document::Block;
use super::picks;
use crate::summary::{Comparison, compare};
use crate::view::case::Case;
use crate::view::table::Table;
use crate::view::tables::times;
use crate::view::units::plural;

const OWN: &str = "ring";

pub(super) fn blocks(cases: &[Case<'_>]) -> Vec<Block> {
    let entered =
        cases.iter().filter(|case| case.choices().contains(&OWN) && case.choices().count() > 1);
    let losses = entered.map(losses).collect_vec();
    if losses.is_empty() {
        return Vec::new();
    }
    let mut table =
        Table::new(5, ["Scenario", "Case", "Metric", "Ahead", "Verdict", "ring / that"]);
    losses.iter().flatten().for_each(|row| table.row(row));
    let count = format!(
        "ring is this project's own queue. In {} of {}, the best other queue is more than 5% ahead \
         of it by a metric that ranks queues or decides a pick.",
        losses.iter().filter(|rows| !rows.is_empty()).count(),
        plural(losses.len(), "case"),
    );
    let table = (!table.rows.is_empty()).then_some(Block::Table(table));
    [Block::Heading("Where ring loses".into()), Block::Text(count)]
        .into_iter()
        .chain(table)
        .collect()
}

fn losses(case: &Case<'_>) -> Vec<[String; 6]> {
    let (metrics, scenario) = (&case.contest.scenario.metrics, &case.contest.group.scenario);
    let counts = |metric: &&Metric| {
        **metric == metrics[0] || picks::weighed(case).any(|name| name == metric.name)
    };
    let row = |metric: &Metric| {
        let Comparison { against, ratio, difference, .. } = against_the_best(case, metric)?;
        let standing =
            if metric.better == Better::Higher { ratio.ratio } else { ratio.ratio.recip() };
        let ahead = case.contest.cells[against].contender.label.clone();
        (standing < 0.95).then(|| {
            [
                scenario.clone(),
                case.name(),
                metric.label.to_string(),
                ahead,
                difference.to_string(),
                times(&ratio),
            ]
        })
    };
    metrics.iter().filter(counts).filter_map(row).collect()
}

/// The ring against the other queue with the best median of `metric`.
fn against_the_best(case: &Case<'_>, metric: &Metric) -> Option<Comparison> {
    let cells = &case.contest.cells;
    let place = |queue| cells.iter().position(|cell| cell.contender.label == queue);
    let medians = case.choices().filter(|queue| *queue != OWN).filter_map(|queue| {
        Some((queue, case.contest.cell(queue)?.estimate(&metric.name)?.median))
    });
    let (best, _) = medians.min_by(|a, b| metric.better.best_first(a.1, b.1))?;
    Comparison::among(&compare(cells, metric), place(OWN)?, place(best)?)
}
