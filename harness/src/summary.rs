//! What a run's trials add up to. Every table, plot and report is drawn from this.

use std::path::PathBuf;

use itertools::Itertools;
use rayon::prelude::*;
use stress_scenarios::record::{Better, Metric};

use crate::exit::Status;
use crate::plan::{Contender, Described, Group};
use crate::stats::{Difference, Estimate, Ratio, holm};
use crate::store::{Row, Run};
use crate::trial::Ending;

pub(crate) struct Summary<'a> {
    pub(crate) run: &'a Run,
    pub(crate) groups: Vec<Contest<'a>>,
}

/// The results of one group.
pub(crate) struct Contest<'a> {
    /// The group's place in the plan.
    #[cfg_attr(not(feature = "report"), expect(dead_code, reason = "only plots need it"))]
    pub(crate) index: usize,
    pub(crate) group: &'a Group,
    pub(crate) scenario: &'a Described,
    pub(crate) cells: Vec<Cell<'a>>,
    pub(crate) comparisons: Vec<Comparison>,
}

/// The results of one queue in one group.
pub(crate) struct Cell<'a> {
    pub(crate) contender: &'a Contender,
    pub(crate) metrics: &'a [Metric],
    /// In order of round.
    pub(crate) rows: Vec<&'a Row>,
    pub(crate) verdict: Verdict,
    /// In the order of `metrics`.
    pub(crate) estimates: Vec<Option<Estimate>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Verdict {
    Pass,
    Fail,
    /// The queue cannot run this, for this reason.
    Skipped(String),
    /// It should have had a verdict, and has none for this reason.
    Unknown(String),
}

/// The cell `of` against the cell `against`.
#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    pub(crate) of: usize,
    pub(crate) against: usize,
    pub(crate) ratio: Ratio,
    pub(crate) difference: Difference,
    pub(crate) more_runs: Option<usize>,
}

/// A rule that a cell broke.
pub(crate) struct Finding<'a> {
    pub(crate) contest: &'a Contest<'a>,
    pub(crate) cell: &'a Cell<'a>,
    pub(crate) first: &'a Row,
    pub(crate) times: usize,
    /// The file that replays the `first` trial.
    pub(crate) replay: Option<PathBuf>,
}

impl<'a> Summary<'a> {
    pub(crate) fn of(run: &'a Run) -> Self {
        let plan = &run.manifest.plan;
        let mut rows =
            plan.groups.iter().map(|group| vec![Vec::new(); group.contenders.len()]).collect_vec();
        run.rows.iter().for_each(|row| rows[row.turn.group][row.turn.contender].push(row));
        let contests =
            rows.into_par_iter().zip(&plan.groups).enumerate().map(|(index, (rows, group))| {
                let scenario = plan.scenario(group);
                let cells = group
                    .contenders
                    .iter()
                    .zip(rows)
                    .map(|(who, rows)| Cell::of(who, &scenario.metrics, rows));
                let cells = cells.collect_vec();
                Contest {
                    index,
                    group,
                    scenario,
                    comparisons: compare(&cells, &scenario.metrics[0]),
                    cells,
                }
            });
        Self { run, groups: contests.collect() }
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = (&Contest<'a>, &Cell<'a>)> {
        self.groups.iter().flat_map(|contest| contest.cells.iter().map(move |cell| (contest, cell)))
    }

    pub(crate) fn findings(&self) -> Vec<Finding<'_>> {
        let by_cell = self.cells().flat_map(|(contest, cell)| {
            cell.failures().unique_by(|row| &row.rule).map(move |first| {
                let times = cell.failures().filter(|row| row.rule == first.rule).count();
                Finding { contest, cell, first, times, replay: self.run.replay_file(first) }
            })
        });
        by_cell.collect()
    }

    pub(crate) fn status(&self) -> Status {
        let verdicts = || self.cells().map(|(_, cell)| &cell.verdict);
        if verdicts().contains(&Verdict::Fail) {
            Status::Found
        } else if verdicts().any(|verdict| matches!(verdict, Verdict::Unknown(_))) {
            Status::NoVerdict
        } else {
            Status::Fine
        }
    }
}

impl<'a> Contest<'a> {
    #[cfg(feature = "report")]
    pub(crate) fn cell(&self, label: &str) -> Option<&Cell<'a>> {
        self.cells.iter().find(|cell| cell.contender.label == label)
    }

    /// The cells that passed, best first by the first metric.
    pub(crate) fn ranking(&self) -> Vec<usize> {
        let better = self.scenario.metrics[0].better;
        let passed =
            self.cells.iter().enumerate().filter(|(_, cell)| cell.verdict == Verdict::Pass);
        let medians = passed.filter_map(|(index, cell)| Some((index, cell.estimates[0]?.median)));
        medians.sorted_by(|a, b| better.best_first(a.1, b.1)).map(|(index, _)| index).collect()
    }

    /// The cell `of` against the cell `against`, by the first metric.
    pub(crate) fn comparison(&self, of: usize, against: usize) -> Option<Comparison> {
        Comparison::among(&self.comparisons, of, against)
    }
}

impl Comparison {
    /// The cell `of` against the cell `against`, whichever way round `all` has it.
    pub(crate) fn among(all: &[Self], of: usize, against: usize) -> Option<Self> {
        let pair = (of.max(against), of.min(against));
        let found = *all.iter().find(|found| (found.of, found.against) == pair)?;
        let difference = match found.difference {
            Difference::Better => Difference::Worse,
            Difference::Worse => Difference::Better,
            symmetric => symmetric,
        };
        let turned = Self { of, against, ratio: found.ratio.inverse(), difference, ..found };
        Some(if found.of == of { found } else { turned })
    }
}

impl<'a> Cell<'a> {
    fn of(contender: &'a Contender, metrics: &'a [Metric], mut rows: Vec<&'a Row>) -> Self {
        rows.sort_by_key(|row| row.turn.round);
        let estimate = |metric| Estimate::of(rows.iter().filter_map(|row| row.values[metric]));
        let estimates = (0..metrics.len()).map(estimate).collect();
        let mut cell = Self { contender, metrics, rows, verdict: Verdict::Pass, estimates };
        cell.verdict = cell.judge();
        cell
    }

    fn judge(&self) -> Verdict {
        let (runs, disturbed) = (self.rows.len(), self.count(Ending::Disturbed));
        if let Some(reason) = &self.contender.skipped {
            Verdict::Skipped(reason.clone())
        } else if self.failures().next().is_some() {
            Verdict::Fail
        } else if let Some(error) = self.rows.iter().find(|row| row.ending == Ending::Error) {
            Verdict::Unknown(error.message.clone())
        } else if runs == 0 {
            Verdict::Unknown("no trial has run yet".into())
        } else if disturbed * 10 > runs {
            Verdict::Unknown(format!("the machine itself stalled in {disturbed} of {runs} runs"))
        } else {
            Verdict::Pass
        }
    }

    fn failures(&self) -> impl Iterator<Item = &'a Row> {
        self.rows.iter().copied().filter(|row| row.ending.is_failure())
    }

    pub(crate) fn count(&self, ending: Ending) -> usize {
        self.rows.iter().filter(|row| row.ending == ending).count()
    }

    /// What passing trials had to say.
    pub(crate) fn warning(&self) -> Option<&'a str> {
        let warned =
            self.rows.iter().find(|row| row.ending == Ending::Pass && !row.message.is_empty());
        warned.map(|row| row.message.as_str())
    }

    fn column(&self, metric: &str) -> Option<usize> {
        self.metrics.iter().position(|known| known.name == metric)
    }

    pub(crate) fn estimate(&self, metric: &str) -> Option<Estimate> {
        self.estimates[self.column(metric)?]
    }

    /// Each round's value of `metric`, in order of round.
    pub(crate) fn values(&self, metric: &str) -> impl Iterator<Item = (usize, f64)> {
        let column = self.column(metric);
        self.rows.iter().filter_map(move |row| Some((row.turn.round, row.values[column?]?)))
    }

    /// This cell's `metric` over `other`'s, from the rounds that both finished.
    pub(crate) fn ratio_to(&self, other: &Cell<'_>, metric: &str) -> Option<Ratio> {
        Ratio::by_round(self.values(metric), other.values(metric))
    }
}

/// Each later cell against each earlier one. A queue that is wrong is not ranked.
pub(crate) fn compare(cells: &[Cell<'_>], metric: &Metric) -> Vec<Comparison> {
    let ranked =
        |index: &usize| metric.better != Better::Neither && cells[*index].verdict == Verdict::Pass;
    let pairs = (0..cells.len()).filter(ranked).tuple_combinations();
    let ratios = pairs.filter_map(|(against, of)| {
        Some((of, against, cells[of].ratio_to(&cells[against], &metric.name)?))
    });
    let ratios = ratios.collect_vec();
    let significant = holm(&ratios.iter().map(|(.., ratio)| ratio.p).collect_vec());
    let judged = ratios.iter().zip(significant).map(|(&(of, against, ratio), significant)| {
        let difference = ratio.difference(metric.better, significant);
        let more_runs = (difference == Difference::Unclear).then(|| ratio.more_runs(ratios.len()));
        Comparison { of, against, ratio, difference, more_runs }
    });
    judged.collect()
}
