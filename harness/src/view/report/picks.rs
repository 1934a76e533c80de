//! Which queue to pick for which situation.

use itertools::Itertools;
use stress_scenarios::Setup;
use stress_scenarios::record::{Better, Metric};
use stress_scenarios::work::Work;

use super::document::Block;
use super::{Validation, grouped};
use crate::stats::{Difference, Estimate, Ratio, holm};
use crate::summary::{Comparison, compare};
use crate::view::case::Case;
use crate::view::table::Table;
use crate::view::tables::times;
use crate::view::units::{listed, plural};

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
    ("Shutting down with jobs running", "shutdown", "shutdown_ns", |setup| {
        setup.variant != "instant"
    }),
];

fn is_plain(setup: &Setup) -> bool {
    setup.work == Work::None && setup.payload.is_none() && setup.cpus.is_none()
}

/// The metrics by which `case` speaks to some situation.
pub(super) fn weighed(case: &Case<'_>) -> impl Iterator<Item = &'static str> {
    SITUATIONS
        .iter()
        .filter(|situation| speaks_to(case, situation))
        .map(|(_, _, metric, _)| *metric)
}

fn speaks_to(case: &Case<'_>, (_, scenario, _, fits): &Situation) -> bool {
    case.contest.group.scenario == *scenario && fits(&case.contest.group.setup)
}

pub(super) fn blocks(cases: &[Case<'_>], validation: &Validation) -> Vec<Block> {
    let (mut table, mut picked) = (Table::new(3, ["Situation", "Pick", "Why"]), Vec::new());
    for (machine, situation) in
        grouped(cases, |case| case.machine).iter().cartesian_product(SITUATIONS)
    {
        let fitting = machine.iter().copied().filter(|case| speaks_to(case, situation));
        let (name, _, metric, _) = situation;
        if let Some((queues, why)) = pick(&fitting.collect_vec(), metric) {
            table.row([listed([name, machine[0].machine]), listed(&queues), why]);
            picked.extend(queues);
        }
    }
    if picked.is_empty() {
        return Vec::new();
    }
    let about = "Several names mean that these runs cannot tell them apart over those cases. A ratio is the median of \
        paired rounds, each the geometric mean over the cases, with its 95% interval. The picks \
        weigh only what was measured here; stress check says who keeps the contract.";
    let warnings = picked.into_iter().unique().filter_map(|queue| {
        let broken =
            Some(listed(validation.rules_broken_by(queue))).filter(|rules| !rules.is_empty())?;
        Some(format!("Before picking {queue}, see below that it fails these rules: {broken}."))
    });
    let heading = Block::Heading("Which queue to pick".into());
    vec![heading, Block::Table(table), Block::Text(about.into()), Block::List(warnings.collect())]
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

/// The queues that none is shown to beat, and the reason.
fn pick<'a>(cases: &[&Case<'a>], metric: &str) -> Option<(Vec<&'a str>, String)> {
    // Side studies of a few queues would shut the others out.
    let most = cases.iter().map(|case| case.contest.cells.len()).max()?;
    let cases = cases.iter().copied().filter(|case| case.contest.cells.len() == most).collect_vec();
    let metric = cases[0].contest.scenario.metrics.iter().find(|known| known.name == metric)?;
    let everywhere =
        cases[0].choices().filter(|queue| cases.iter().all(|case| case.choices().contains(queue)));
    let scored = everywhere.filter_map(|queue| {
        let rounds = by_round(&cases, queue, metric);
        Some((queue, Estimate::of(rounds.iter().map(|(_, value)| *value))?.median, rounds))
    });
    let scored = scored.sorted_by(|a, b| metric.better.best_first(a.1, b.1)).collect_vec();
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
            let lost = cases.iter().filter_map(|case| behind_the_best(case, leader, metric));
            let but = match lost.count() {
                0 => String::new(),
                lost => format!(", but is over 5% behind another queue in {lost} of them"),
            };
            format!(
                "{leader} has {} the {} of {}, over {over}{but}",
                times(&ratios[next]),
                metric.label,
                others[next].0
            )
        }
        None => format!("no real difference in {} was shown, over {over}", metric.label),
    };
    Some((std::iter::once(*leader).chain(level).collect(), why))
}

/// `queue` against the other one with the best median of `metric`, if it is over 5% behind.
pub(super) fn behind_the_best(case: &Case<'_>, queue: &str, metric: &Metric) -> Option<Comparison> {
    let cells = &case.contest.cells;
    let place = |queue| cells.iter().position(|cell| cell.contender.label == queue);
    let medians = case.choices().filter(|other| *other != queue).filter_map(|other| {
        Some((other, case.contest.cell(other)?.estimate(&metric.name)?.median))
    });
    let (best, _) = medians.min_by(|a, b| metric.better.best_first(a.1, b.1))?;
    let found = Comparison::among(&compare(cells, metric), place(queue)?, place(best)?)?;
    let ratio = if metric.better == Better::Higher { found.ratio } else { found.ratio.inverse() };
    (ratio.ratio < 0.95).then_some(found)
}
