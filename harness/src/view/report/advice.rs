//! Which queue to pick for which situation, and where the project's own ring loses.

use std::cmp::Ordering;

use itertools::Itertools;
use stress_scenarios::Setup;
use stress_scenarios::record::{Better, Metric};
use stress_scenarios::work::Work;

use super::document::Block;
use super::{Case, grouped};
use crate::stats::{Difference, Ratio, holm};
use crate::summary::Verdict;
use crate::view::table::Table;
use crate::view::tables::times;
use crate::view::units::plural;

const OWN: &str = "ring";

/// A situation, and the scenario, metric and conditions that speak to it.
type Situation = (&'static str, &'static str, &'static str, fn(&Setup) -> bool);

const SITUATIONS: &[Situation] = &[
    ("Small items, flat out", "throughput", "items_per_s", is_plain),
    ("The least CPU for each item", "throughput", "cpu_ns_per_item", is_plain),
    ("Jobs that take time", "throughput", "items_per_s", |setup| setup.work != Work::None),
    ("Large frames", "throughput", "items_per_s", |setup| setup.payload.is_some()),
    ("One core", "throughput", "items_per_s", |setup| setup.cpus == Some(1)),
    ("A worker service, flat out", "service", "items_per_s", |_| true),
    ("No producer may starve", "fairness", "longest_wait_ns", |_| true),
    ("Mostly idle, quick to wake", "idle", "wake_ns", |_| true),
    ("A latency target", "latency", "p99_ns", |_| true),
    ("Shutdown must fit a deploy", "shutdown", "shutdown_ns", |setup| setup.variant != "instant"),
];

fn is_plain(setup: &Setup) -> bool {
    setup.work == Work::None && setup.payload.is_none() && setup.cpus.is_none()
}

pub(super) fn blocks(cases: &[Case<'_>]) -> Vec<Block> {
    let mut picks = Table::new(3, ["Situation", "Pick", "Why"]);
    for machine in grouped(cases, |case| case.machine) {
        for (situation, scenario, metric, fits) in SITUATIONS {
            let fitting = machine.iter().filter(|case| case.contest.group.scenario == *scenario);
            let fitting =
                fitting.filter(|case| fits(&case.contest.group.setup)).copied().collect_vec();
            if let Some([pick, why]) = pick(&fitting, metric) {
                let situation = [situation, machine[0].machine]
                    .into_iter()
                    .filter(|part| !part.is_empty())
                    .join(", ");
                picks.row([situation, pick, why]);
            }
        }
    }
    if picks.rows.is_empty() {
        return Vec::new();
    }
    let about = "These picks weigh only what was measured here; stress check says who keeps the contract. \
                 Several names mean that these runs cannot tell them apart. A ratio is the median of paired \
                 rounds, each the geometric mean over the cases, with its 95% interval.";
    let mut blocks = vec![
        Block::Heading("Which queue to pick".into()),
        Block::Table(picks),
        Block::Text(about.into()),
    ];
    blocks.extend(losses(cases));
    blocks
}

/// The queues that passed in this case and that someone could choose.
fn choices<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a str> {
    let cells = case
        .contest
        .cells
        .iter()
        .filter(|cell| cell.verdict == Verdict::Pass && cell.contender.is_a_choice());
    cells.map(|cell| &*cell.contender.label)
}

/// Each round's geometric mean of `metric` over the cases, for the rounds that all of them have.
fn by_round(cases: &[&Case<'_>], queue: &str, metric: &Metric) -> Vec<(usize, f64)> {
    let values = cases
        .iter()
        .filter_map(|case| case.contest.cell(queue))
        .flat_map(|cell| cell.values(&metric.name));
    let rounds =
        values.into_group_map().into_iter().filter(|(_, values)| values.len() == cases.len());
    let mean = |values: Vec<f64>| {
        (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
    };
    rounds.map(|(round, values)| (round, mean(values))).sorted_by_key(|(round, _)| *round).collect()
}

fn ranked(metric: &Metric, a: f64, b: f64) -> Ordering {
    if metric.better == Better::Higher { b.total_cmp(&a) } else { a.total_cmp(&b) }
}

/// The queues that none is shown to beat, and the reason.
fn pick(cases: &[&Case<'_>], metric: &str) -> Option<[String; 2]> {
    // Side studies of a few queues would shut the others out.
    let most = cases.iter().map(|case| case.contest.cells.len()).max()?;
    let cases = cases.iter().copied().filter(|case| case.contest.cells.len() == most).collect_vec();
    let metric = cases[0].contest.scenario.metrics.iter().find(|known| known.name == metric)?;
    let everywhere =
        choices(cases[0]).filter(|queue| cases.iter().all(|case| choices(case).contains(queue)));
    let scored = everywhere.filter_map(|queue| {
        let rounds = by_round(&cases, queue, metric);
        Some((
            queue,
            crate::stats::Estimate::of(rounds.iter().map(|(_, value)| *value))?.median,
            rounds,
        ))
    });
    let scored = scored.sorted_by(|a, b| ranked(metric, a.1, b.1)).collect_vec();
    let ((leader, _, leading), others) =
        scored.split_first().filter(|(_, others)| !others.is_empty())?;
    let ratios: Vec<_> = others
        .iter()
        .map(|(.., rounds)| Ratio::by_round(leading.iter().copied(), rounds.iter().copied()))
        .collect::<Option<_>>()?;
    let significant = holm(&ratios.iter().map(|ratio| ratio.p).collect_vec());
    let beaten = |index: &usize| {
        ratios[*index].difference(metric.better, significant[*index]) == Difference::Better
    };
    let level = (0..others.len()).filter(|index| !beaten(index)).map(|index| others[index].0);
    let over = plural(cases.len(), "case");
    let why = match (0..others.len()).find(beaten) {
        Some(next) => {
            format!(
                "{leader} has {} the {} of {}, over {over}",
                times(&ratios[next]),
                metric.label,
                others[next].0
            )
        }
        None => format!("no real difference in {}, over {over}", metric.label),
    };
    Some([std::iter::once(*leader).chain(level).join(", "), why])
}

/// Every case in which another queue's median beats the ring's by more than 5%.
fn losses(cases: &[Case<'_>]) -> Vec<Block> {
    let mut table =
        Table::new(4, ["Scenario", "Case", "Metric", "Ahead", "ring / that", "Verdict"]);
    let entered = cases
        .iter()
        .filter(|case| choices(case).contains(&OWN) && choices(case).count() > 1)
        .collect_vec();
    for case in &entered {
        let contest = case.contest;
        let own = contest.cells.iter().position(|cell| cell.contender.label == OWN);
        let best =
            contest.ranking().into_iter().find(|cell| contest.cells[*cell].contender.is_a_choice());
        let Some(found) = own.zip(best).and_then(|(own, best)| contest.comparison(own, best))
        else {
            continue;
        };
        let metric = &contest.scenario.metrics[0];
        let behind = if metric.better == Better::Higher {
            found.ratio.ratio
        } else {
            found.ratio.ratio.recip()
        };
        if behind < 0.95 {
            let ahead = &contest.cells[found.against].contender.label;
            let figures = [times(&found.ratio), found.difference.to_string()];
            table.row([
                &contest.group.scenario,
                &case.name(),
                &*metric.label,
                ahead,
                &figures[0],
                &figures[1],
            ]);
        }
    }
    if entered.is_empty() {
        return Vec::new();
    }
    let count = format!(
        "ring is this project's own queue. Another queue is more than 5% ahead of it in {} of {}.",
        table.rows.len(),
        plural(entered.len(), "case"),
    );
    let table = (!table.rows.is_empty()).then_some(Block::Table(table));
    [Block::Subheading("Where ring loses".into()), Block::Text(count)]
        .into_iter()
        .chain(table)
        .collect()
}
