//! Where the project's own ring loses.

use itertools::Itertools;
use stress_scenarios::record::Metric;

use super::document::Block;
use super::picks;
use crate::summary::Comparison;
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
        let Comparison { against, ratio, difference, .. } =
            picks::behind_the_best(case, OWN, metric)?;
        let ahead = case.contest.cells[against].contender.label.clone();
        let metric = metric.label.to_string();
        Some([scenario.clone(), case.name(), metric, ahead, difference.to_string(), times(&ratio)])
    };
    metrics.iter().filter(counts).filter_map(row).collect()
}
