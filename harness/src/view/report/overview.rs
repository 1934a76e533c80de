//! A chapter's cases side by side.

use itertools::Itertools;
use stress_scenarios::record::{Better, Metric, Unit};
use stress_scenarios::subject::Role;

use super::document::Block;
use crate::stats::{Difference, Estimate};
use crate::summary::{Cell, Contest, Verdict};
use crate::view::case::{Case, sweep};
use crate::view::table::Table;
use crate::view::tables::{times, verdict_word};
use crate::view::units::{figure, listed};

pub(super) fn blocks(cases: &[Case<'_>]) -> impl Iterator<Item = Block> {
    let shown =
        cases[0].contest.scenario.metrics.iter().enumerate().filter(|(_, metric)| !metric.detail);
    trend(cases)
        .into_iter()
        .flatten()
        .chain(shown.flat_map(|(index, metric)| table(cases, metric, index == 0)))
}

/// How each queue's two main figures change from one end of a sweep to the other.
fn trend(cases: &[Case<'_>]) -> Option<[Block; 2]> {
    let (setting, series) = sweep(cases)?;
    let [(from, first), .., (to, last)] = series.into_iter().exactly_one().ok()?[..] else {
        return None;
    };
    let changes = first.contest.cells.iter().filter_map(|before| {
        let after = last.contest.cell(&before.contender.label)?;
        let changes = before.metrics.iter().take(2).filter_map(|metric| {
            let median =
                |cell: &Cell<'_>| Some(figure(metric.unit, cell.estimate(&metric.name)?.median));
            Some(format!("{} from {} to {}", metric.label, median(before)?, median(after)?))
        });
        let changes = listed(changes);
        let passed = [before, after].iter().all(|cell| cell.verdict == Verdict::Pass);
        (passed && !changes.is_empty()).then(|| format!("{}: {changes}.", before.contender.label))
    });
    Some([
        Block::Text(format!("With {setting} going from {from} to {to}, the medians go:")),
        Block::List(changes.collect()),
    ])
}

/// One metric, with a row for each case and a column for each queue.
fn table(cases: &[Case<'_>], metric: &Metric, is_first: bool) -> Vec<Block> {
    let ranks = is_first && metric.better != Better::Neither;
    let (caption, show): (_, fn(Unit, _) -> String) = match metric.unit {
        Unit::Events => ("total over the runs", |unit, e: Estimate| figure(unit, e.sum)),
        _ if metric.bound.is_some() => ("median / worst", |unit, e| {
            format!("{} / {}", figure(unit, e.median), figure(unit, e.max))
        }),
        _ if ranks => ("median ± coefficient of variation", |unit, e| {
            format!("{} ±{:.0}%", figure(unit, e.median), e.cv * 100.0)
        }),
        _ => ("median", |unit, e| figure(unit, e.median)),
    };
    let text = |cell: &Cell<'_>| match (&cell.verdict, cell.estimate(&metric.name)) {
        (Verdict::Pass, Some(estimate)) => show(metric.unit, estimate),
        (Verdict::Pass, None) => "-".to_owned(),
        (other, _) => verdict_word(other).to_owned(),
    };
    let queues = cases
        .iter()
        .flat_map(|case| &case.contest.cells)
        .map(|cell| &*cell.contender.label)
        .unique();
    let queues = queues.collect_vec();
    let lead = (ranks && queues.len() > 1).then_some("first against second");
    let mut table = Table::new(1, ["case"].into_iter().chain(queues.iter().copied()).chain(lead));
    for case in cases {
        let cells = queues.iter().map(|queue| case.contest.cell(queue).map_or(String::new(), text));
        table.row(
            [case.own_name()]
                .into_iter()
                .chain(cells)
                .chain(lead.and_then(|_| leader(case.contest))),
        );
    }
    match table.rows.iter().flat_map(|row| &row[1..]).all_equal_value() {
        Ok(only) if only == "-" => Vec::new(),
        Ok(only) => vec![Block::Text(format!("{} ({caption}): {only} throughout.", metric.label))],
        Err(_) => vec![Block::Text(format!("{} ({caption}):", metric.label)), Block::Table(table)],
    }
}

/// The best queue against the next best.
fn leader(contest: &Contest<'_>) -> Option<String> {
    let mut usable = contest
        .ranking()
        .into_iter()
        .filter(|cell| contest.cells[*cell].contender.role != Role::Yardstick);
    let (first, second) = usable.next_tuple()?;
    let found = contest.comparison(first, second)?;
    let [first, second] = [first, second].map(|cell| &contest.cells[cell].contender.label);
    let doubt = if found.difference == Difference::Better {
        String::new()
    } else {
        format!(", {}", found.difference)
    };
    Some(format!("{first} / {second} {}{doubt}", times(&found.ratio)))
}
