//! What to plot for one scenario's contests.

use itertools::{Itertools, iproduct};
use stress_scenarios::record::{Better, Metric, Unit};

use super::{Body, Limit, Line, Panel, Quantity, Scale, Strip};
use crate::summary::{Cell, Contest};
use crate::view::case::{Case, Series, sweep};
use crate::view::units::listed;

fn quantity(metric: &Metric) -> Quantity {
    Quantity {
        label: metric.label.to_string(),
        scale: Scale::Of(metric.unit),
        better: metric.better,
    }
}

/// The value and the name of what bounds `metric` in this cell.
fn bound(cell: &Cell<'_>, metric: &Metric) -> Option<(f64, String)> {
    let bound = cell.metrics.iter().find(|known| Some(&known.name) == metric.bound.as_ref())?;
    Some((cell.estimate(&bound.name)?.max, bound.label.to_string()))
}

/// The ranking metric: against the swept setting if there is one, and otherwise as dots.
pub(in crate::view) fn main(cases: &[Case<'_>]) -> Vec<Panel> {
    let metrics = &cases[0].contest.scenario.metrics;
    if metrics[0].better == Better::Neither {
        return Vec::new();
    }
    // One case or one sweep leaves room for the figures that must stand beside speed.
    let shown = |alone: bool| {
        let cells = || cases.iter().flat_map(|case| &case.contest.cells);
        let tells = move |metric: &&Metric| {
            let is_nil =
                cells().filter_map(|cell| cell.estimate(&metric.name)).all(|all| all.max == 0.0);
            !metric.detail && metric.better != Better::Neither && !is_nil
        };
        metrics[..1].iter().chain(metrics[1..].iter().filter(tells)).take(if alone { 4 } else { 1 })
    };
    match sweep(cases) {
        None => iproduct!(cases, shown(cases.len() == 1))
            .filter_map(|(case, metric)| strips(case, metric))
            .collect(),
        Some((setting, all)) => iproduct!(&all, shown(all.len() == 1))
            .filter_map(|(series, metric)| against(setting, series, metric))
            .collect(),
    }
}

fn strips(case: &Case<'_>, metric: &Metric) -> Option<Panel> {
    let strips = case.contest.cells.iter().filter_map(|cell| {
        let estimate = cell.estimate(&metric.name)?;
        Some(Strip {
            queue: cell.contender.label.clone(),
            runs: cell.values(&metric.name).map(|(_, value)| value).collect(),
            median: estimate.median,
            interval: estimate.interval(),
            bound: bound(cell, metric),
        })
    });
    let strips = Some(strips.collect_vec()).filter(|strips| !strips.is_empty())?;
    Some(Panel { title: case.own_name(), x: quantity(metric), body: Body::Strips(strips) })
}

fn against(setting: &str, series: &Series<'_>, metric: &Metric) -> Option<Panel> {
    let cells = || {
        series.iter().flat_map(|(x, case)| case.contest.cells.iter().map(move |cell| (*x, cell)))
    };
    let lines = cells().map(|(_, cell)| &cell.contender.label).unique().map(|queue| {
        let own = || cells().filter(|(_, cell)| cell.contender.label == *queue);
        Line {
            queue: queue.clone(),
            points: own()
                .filter_map(|(x, cell)| Some((x, cell.estimate(&metric.name)?.median)))
                .collect(),
            runs: own()
                .flat_map(|(x, cell)| cell.values(&metric.name).map(move |(_, y)| (x, y)))
                .collect(),
        }
    });
    let lines = lines.filter(|line| !line.points.is_empty()).collect_vec();
    let first = series[0].1;
    let bounds = cells().filter_map(|(_, cell)| bound(cell, metric)).dedup().exactly_one();
    let capacity = sustainable_rate(first.contest)
        .filter(|rate| setting == "rate" && *rate < 4.0 * series[series.len() - 1].0);
    let limits = bounds.ok().map(|(at, name)| Limit::Y(at, name)).into_iter();
    let limits = limits.chain(capacity.map(|rate| Limit::X(rate, "capacity W/T".into()))).collect();
    let unit = match setting {
        "rate" => " (arrivals/s)",
        "payload" => " (bytes)",
        _ => "",
    };
    let x = Quantity::plain(format!("{setting}{unit}"), Scale::Of(Unit::Count));
    let title = in_common(&first.own_name(), &series[series.len() - 1].1.own_name());
    (!lines.is_empty()).then(|| Panel {
        title,
        x,
        body: Body::Lines { y: quantity(metric), lines, limits },
    })
}

/// What two cases' names share: `N×1×4` for `1×1×4` and `32×1×4`.
fn in_common(one: &str, other: &str) -> String {
    let common = one.split(", ").zip(other.split(", ")).map(|(a, b)| match a.contains('×') {
        true => a.split('×').zip(b.split('×')).map(|(a, b)| if a == b { a } else { "N" }).join("×"),
        false => String::from(if a == b { a } else { "" }),
    });
    listed(common)
}

/// W / T: the most jobs a second that the workers can do.
fn sustainable_rate(contest: &Contest<'_>) -> Option<f64> {
    let median =
        |metric| contest.cells.iter().find_map(|cell| cell.estimate(metric)).map(|e| e.median);
    let job = median("job_mean_ns")? + median("overrun_mean_ns").unwrap_or(0.0);
    (job > 0.0).then(|| contest.group.setup.workers as f64 * 1e9 / job)
}

/// A panel with the line that `points` gives for each cell of the case.
fn curves(
    case: &Case<'_>,
    [x, y]: [Quantity; 2],
    limits: Vec<Limit>,
    points: impl Fn(usize, &Cell<'_>) -> Vec<(f64, f64)>,
) -> Option<Panel> {
    let lines = case.contest.cells.iter().enumerate().map(|(index, cell)| Line {
        queue: cell.contender.label.clone(),
        points: points(index, cell),
        runs: Vec::new(),
    });
    let lines = lines.filter(|line| line.points.len() > 1).collect_vec();
    (!lines.is_empty()).then(|| Panel {
        title: case.own_name(),
        x,
        body: Body::Lines { y, lines, limits },
    })
}

/// Latency by percentile over all rounds, as far out as there are samples for.
pub(in crate::view) fn percentiles(case: &Case<'_>) -> Option<Panel> {
    let x = Quantity::plain("percentile", Scale::Percentile);
    let y = Quantity {
        label: "latency".into(),
        scale: Scale::Of(Unit::Nanoseconds),
        better: Better::Lower,
    };
    curves(case, [x, y], Vec::new(), |cell, _| {
        let times = case.times.get(&(case.contest.index, cell, "latency".to_owned()));
        let rarities =
            (1..7).flat_map(|power| [2.0, 4.0, 10.0].map(|times| times * 10f64.powi(power - 1)));
        rarities
            .map_while(|one_in| {
                Some((one_in, times?.quantile(1.0 - 1.0 / one_in)?.as_nanos() as f64))
            })
            .collect()
    })
}

/// The first metric over the course of a trial, where metrics named `…_at_25` and so on record it.
pub(in crate::view) fn growth(case: &Case<'_>) -> Option<Panel> {
    let metric = &case.contest.scenario.metrics[0];
    let x = Quantity::plain("share of the trial gone by", Scale::Of(Unit::Share));
    let limit = case
        .contest
        .cells
        .iter()
        .find_map(|cell| bound(cell, metric))
        .map(|(at, name)| Limit::Y(at, name));
    curves(case, [x, quantity(metric)], limit.into_iter().collect(), |_, cell| {
        let stages = cell
            .metrics
            .iter()
            .filter_map(|stage| Some((stage.name.split_once("_at_")?.1.parse().ok()?, stage)));
        let stages = stages.chain([(100.0, metric)]);
        stages
            .filter_map(|(percent, stage): (f64, _)| {
                Some((percent / 100.0, cell.estimate(&stage.name)?.median))
            })
            .collect()
    })
}
