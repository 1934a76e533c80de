//! What to plot for one scenario's contests.

use itertools::Itertools;
use serde_json::Value;
use stress_scenarios::record::{Better, Metric, Unit};

use super::{Body, Limit, Line, Panel, Quantity, Scale, Strip};
use crate::store::Pooled;
use crate::summary::{Cell, Contest};
use crate::view::conditions::columns;
use crate::view::report::Case;

fn quantity(metric: &Metric) -> Quantity {
    Quantity { label: metric.label.to_string(), scale: Scale::Of(metric.unit) }
}

/// The value and the name of what bounds `metric` in this cell.
fn bound(cell: &Cell<'_>, metric: &Metric) -> Option<(f64, String)> {
    let bound = cell.metrics.iter().find(|known| Some(&known.name) == metric.bound.as_ref())?;
    Some((cell.estimate(&bound.name)?.max, bound.label.to_string()))
}

/// The ranking metric: against the swept setting if there is one, and otherwise as dots.
pub(crate) fn main(cases: &[Case<'_>]) -> Vec<Panel> {
    let metrics = &cases[0].contest.scenario.metrics;
    if metrics[0].better == Better::Neither {
        return Vec::new();
    }
    let Some((setting, series)) = sweep(cases) else {
        return cases.iter().filter_map(|case| strips(case, &metrics[0])).collect();
    };
    // One sweep leaves room for the figures that must stand beside speed.
    let shown = metrics.iter().filter(|metric| !metric.detail && metric.better != Better::Neither);
    let shown = shown.take(if series.len() == 1 { 4 } else { 1 });
    series
        .iter()
        .cartesian_product(shown)
        .filter_map(|(series, metric)| against(setting, series, metric))
        .collect()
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
    Some(Panel { title: case.name(), x: quantity(metric), body: Body::Strips(strips) })
}

type Series<'a> = Vec<(f64, &'a Case<'a>)>;

/// A numeric setting, and the cases sorted into series of three or more that differ only in it.
fn sweep<'a>(cases: &'a [Case<'a>]) -> Option<(&'static str, Vec<Series<'a>>)> {
    let settings = columns(&cases[0].contest.group.setup).into_iter().enumerate();
    let candidates = settings.filter_map(|(index, (setting, _))| {
        let points = cases.iter().map(|case| {
            let mut others = columns(&case.contest.group.setup)
                .into_iter()
                .map(|(_, value)| value)
                .collect_vec();
            let value = others.remove(index).as_f64()?;
            Some(((case.machine, Value::from(others).to_string()), (value, case)))
        });
        let series = points.collect::<Option<Vec<_>>>()?.into_iter().into_group_map();
        let series = series.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|(_, mut series)| {
            series.sort_by(|a, b| a.0.total_cmp(&b.0));
            let distinct = series.iter().tuple_windows().all(|(a, b)| a.0 < b.0);
            (distinct && series.len() >= 3).then_some(series)
        });
        Some((setting, series.collect::<Option<Vec<_>>>()?))
    });
    candidates.min_by_key(|(_, series)| series.len())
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
    let x = Quantity { label: format!("{setting}{unit}"), scale: Scale::Of(Unit::Count) };
    let title = in_common(&first.name(), &series[series.len() - 1].1.name());
    (!lines.is_empty()).then(|| Panel {
        title,
        x,
        body: Body::Lines { y: quantity(metric), lines, limits },
    })
}

/// What two cases' names share: `N×1×4` for `1×1×4` and `32×1×4`.
fn in_common(one: &str, other: &str) -> String {
    let mut parts = one.split(", ").zip(other.split(", "));
    let shape = parts.next().map(|(a, b)| {
        a.split('×').zip(b.split('×')).map(|(a, b)| if a == b { a } else { "N" }).join("×")
    });
    shape.as_deref().into_iter().chain(parts.filter(|(a, b)| a == b).map(|(a, _)| a)).join(", ")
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
        title: case.name(),
        x,
        body: Body::Lines { y, lines, limits },
    })
}

/// Latency by percentile over all rounds, as far out as there are samples for.
pub(crate) fn percentiles(case: &Case<'_>, times: &Pooled) -> Option<Panel> {
    let x = Quantity { label: "percentile".into(), scale: Scale::Percentile };
    let y = Quantity { label: "latency".into(), scale: Scale::Of(Unit::Nanoseconds) };
    curves(case, [x, y], Vec::new(), |cell, _| {
        let times = times.get(&(case.contest.index, cell, "latency".to_owned()));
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
pub(crate) fn growth(case: &Case<'_>) -> Option<Panel> {
    let metric = &case.contest.scenario.metrics[0];
    let x = Quantity { label: "share of the trial gone by".into(), scale: Scale::Of(Unit::Share) };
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
