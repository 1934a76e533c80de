//! A summary as tables and sentences, for the terminal and the report alike.

use itertools::Itertools;
use stress_scenarios::Setup;
use stress_scenarios::record::{Better, Metric, Unit};

use super::table::Table;
use super::units::{digits, figure, listed, plural, span};
use crate::stats::{Difference, Estimate, Ratio, miss_rate_bound};
use crate::summary::{Cell, Contest, Summary, Verdict};
use crate::trial::Ending;

/// One scenario under one set of conditions: a contest for each of its variants.
#[derive(Clone, Copy)]
pub(crate) struct Section<'a>(pub(crate) &'a [Contest<'a>]);

pub(crate) fn sections<'a>(summary: &'a Summary<'a>) -> impl Iterator<Item = Section<'a>> {
    let plain =
        |contest: &Contest<'_>| Setup { variant: String::new(), ..contest.group.setup.clone() };
    let together = move |a: &Contest<'_>, b: &Contest<'_>| {
        a.group.scenario == b.group.scenario
            && a.group.setup != b.group.setup
            && plain(a) == plain(b)
    };
    summary.groups.chunk_by(together).map(Section)
}

/// A heading, and how to fill the column from a cell.
type Column<'a> = (String, Box<dyn Fn(&Cell<'_>) -> Option<String> + 'a>);

fn column<'a>(
    title: &str,
    metric: &'a Metric,
    show: impl Fn(Estimate) -> Option<String> + 'a,
) -> Column<'a> {
    (title.to_owned(), Box::new(move |cell| show(cell.estimate(&metric.name)?)))
}

/// The columns for one metric. The first metric shows its spread; a bounded one, its worst.
fn columns(metric: &Metric, is_first: bool) -> Vec<Column<'_>> {
    let unit = metric.unit;
    let typical =
        move |e: Estimate| Some(figure(unit, if unit == Unit::Events { e.sum } else { e.median }));
    let mut columns = vec![column(&metric.label, metric, typical)];
    if metric.bound.is_some() {
        columns[0].0 = format!("median {}", metric.label);
        columns.push(column("worst", metric, move |e| Some(figure(unit, e.max))));
    } else if is_first && metric.better != Better::Neither {
        columns.extend([
            column("95% interval", metric, move |e| {
                e.interval().map(|(low, high)| span(unit, low, high))
            }),
            column("range", metric, move |e| Some(span(unit, e.min, e.max))),
            column("CV", metric, |e| Some(format!("{:.0}%", e.cv * 100.0))),
        ]);
    }
    columns
}

pub(crate) fn verdict_word(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Fail => "FAIL",
        Verdict::Skipped(_) => "skipped",
        Verdict::Unknown(_) => "unknown",
    }
}

/// As `3.21× (2.80–3.90)`.
pub(crate) fn times(ratio: &Ratio) -> String {
    let interval = ratio
        .low
        .zip(ratio.high)
        .map(|(low, high)| format!(" ({})", span(Unit::Number, low, high)));
    format!("{}×{}", digits(ratio.ratio), interval.unwrap_or_default())
}

impl<'a> Section<'a> {
    pub(crate) fn first(self) -> &'a Contest<'a> {
        &self.0[0]
    }

    fn cells(self) -> impl Iterator<Item = &'a Cell<'a>> {
        self.0.iter().flat_map(|contest| &contest.cells)
    }

    /// The scenario's name and what it does.
    pub(crate) fn title(self) -> String {
        format!("{}: {}", self.first().group.scenario, self.first().scenario.about)
    }

    /// The figures. Those that are details are left out unless `detailed`.
    pub(crate) fn table(self, detailed: bool) -> Table {
        let scenario = self.first().scenario;
        let shown =
            scenario.metrics.iter().enumerate().filter(|(_, metric)| detailed || !metric.detail);
        let mut columns =
            shown.flat_map(|(index, metric)| columns(metric, index == 0)).collect_vec();
        columns.retain(|(_, fill)| self.cells().any(|cell| fill(cell).is_some()));

        let has_variants = !scenario.variants.is_empty();
        let words =
            has_variants.then_some("").into_iter().chain(["queue", "verdict"]).collect_vec();
        let mut table = Table::new(
            words.len(),
            words.iter().copied().chain(columns.iter().map(|(title, _)| &**title)),
        );
        table.keys = words.len() - 1;
        for contest in self.0 {
            for (index, cell) in contest.cells.iter().enumerate() {
                let variant = if index == 0 { contest.variant() } else { "" };
                let words = [cell.contender.label.as_str(), verdict_word(&cell.verdict)];
                let words =
                    has_variants.then_some(variant).into_iter().chain(words).map(String::from);
                table.row(words.chain(
                    columns.iter().map(|(_, fill)| fill(cell).unwrap_or_else(|| "-".into())),
                ));
            }
        }
        table
    }

    /// What a reader must know beside the figures.
    pub(crate) fn notes(self) -> Vec<String> {
        let about_cells = self.cells().filter_map(|cell| {
            let (label, disturbed) = (&cell.contender.label, cell.count(Ending::Disturbed));
            match &cell.verdict {
                Verdict::Skipped(reason) => Some(format!("{label} was skipped: {reason}.")),
                Verdict::Unknown(reason) => Some(format!("{label} has no verdict: {reason}.")),
                _ if disturbed > 0 => Some(format!(
                    "{label}: {} late while the machine itself stalled.",
                    plural(disturbed, "run")
                )),
                _ => cell.warning().map(|warning| format!("{label}: {warning}.")),
            }
        });
        about_cells.unique().chain(self.what_clean_runs_prove()).collect()
    }

    fn what_clean_runs_prove(self) -> Option<String> {
        let passed = self.cells().filter(|cell| cell.verdict == Verdict::Pass);
        let clean = passed
            .map(|cell| cell.count(Ending::Pass))
            .min()
            .filter(|_| self.first().scenario.witnessed)?;
        Some(format!(
            "With {}, a pass bounds the miss rate below {:.1}% at 95% confidence; 299 would give 1%.",
            plural(clean, "clean run"),
            miss_rate_bound(clean) * 100.0
        ))
    }

    /// Each queue against the next in the ranking. With variants, only real differences are told.
    pub(crate) fn differences(self) -> Vec<String> {
        let first = self.first();
        let (name, metric) = (&first.group.scenario, &first.scenario.metrics[0].label);
        let mut lines = Vec::new();
        for contest in self.0 {
            let neighbours = contest.ranking().into_iter().tuple_windows();
            for found in neighbours.filter_map(|(of, against)| contest.comparison(of, against)) {
                let verdict = match (found.difference, found.more_runs) {
                    (Difference::Better | Difference::Worse, _) => "a real difference".into(),
                    _ if !first.scenario.variants.is_empty() => continue,
                    (_, Some(more)) => {
                        format!("unclear; about {} would tell", plural(more, "more run"))
                    }
                    (_, None) => "the same, within 5%".into(),
                };
                let [of, against] =
                    [found.of, found.against].map(|cell| &contest.cells[cell].contender.label);
                let place = listed([name, contest.variant()]);
                lines.push(format!(
                    "{place}: {of} has {} the {metric} of {against}: {verdict}",
                    times(&found.ratio)
                ));
            }
        }
        if lines.is_empty() && self.0.iter().any(|contest| !contest.comparisons.is_empty()) {
            lines.push(format!(
                "{name}: these runs show no difference between neighbours in the ranking"
            ));
        }
        lines
    }
}

impl Contest<'_> {
    /// The variant in words; empty if the scenario has none.
    pub(crate) fn variant(&self) -> &str {
        self.scenario.variants.get(&self.group.setup.variant).map_or("", String::as_str)
    }
}
