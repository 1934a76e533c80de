//! What `stress compare` found, as a table, Markdown or JSON.

use std::time::Duration;

use itertools::Itertools;
use serde_json::json;
use stress_scenarios::record::Unit;

use super::conditions::in_short;
use super::table::{Table, wrap};
use super::units::{digits, figure, listed, plural, span};
use super::{json, markdown};
use crate::exit::Status;
use crate::gate::Gate;
use crate::stats::Difference;
use crate::summary::{Contest, Summary, Verdict};

pub(crate) struct Comparison<'a> {
    summary: &'a Summary<'a>,
    cells: Vec<Judged<'a>>,
    threshold: f64,
}

/// One queue in both builds.
struct Judged<'a> {
    contest: &'a Contest<'a>,
    gate: &'a Gate,
    status: Status,
    /// The verdict in a word.
    word: &'static str,
    why: Option<String>,
}

impl<'a> Judged<'a> {
    fn new((contest, gate): (&'a Contest<'a>, &'a Gate)) -> Self {
        let (status, word, why) =
            match (&contest.cells[0].verdict, &contest.cells[1].verdict, gate.verdict) {
                (_, Verdict::Fail, _) => (Status::Found, "BROKEN", None),
                (Verdict::Fail, ..) => {
                    (Status::NoVerdict, "unclear", Some("the base build breaks a rule".into()))
                }
                (Verdict::Skipped(why), ..) => (Status::Fine, "skipped", Some(why.clone())),
                (Verdict::Unknown(why), ..) | (_, Verdict::Unknown(why), _) => {
                    (Status::NoVerdict, "unclear", Some(why.clone()))
                }
                (.., Difference::Worse) => (Status::Found, "REGRESSION", None),
                (.., Difference::Better) => (Status::Fine, "better", None),
                (.., Difference::Same) => (Status::Fine, "pass", None),
                (.., Difference::Unclear) => {
                    let time = contest.group.trial_time().mul_f64(2.0 * gate.more_pairs() as f64);
                    let time = humantime::format_duration(Duration::from_secs(time.as_secs() + 1));
                    let more = plural(gate.more_pairs(), "more run");
                    (
                        Status::NoVerdict,
                        "unclear",
                        Some(match gate.pairs() < contest.group.runs {
                            true => format!(
                                "about {more} of each build might tell, or {time} more --budget"
                            ),
                            false => format!("about {more} of each build might tell; raise --runs"),
                        }),
                    )
                }
            };
        Self { contest, gate, status, word, why }
    }

    fn queue(&self) -> &str {
        &self.contest.group.contenders[0].queue
    }

    fn case(&self) -> String {
        let group = self.contest.group;
        listed([&group.scenario, &group.setup.variant, &in_short(&group.setup)])
    }
}

impl<'a> Comparison<'a> {
    /// `gates` go with the summary's groups, and `threshold` is in percent.
    pub(crate) fn new(summary: &'a Summary<'a>, gates: &'a [Gate], threshold: f64) -> Self {
        Self {
            summary,
            cells: summary.groups.iter().zip(gates).map(Judged::new).collect(),
            threshold,
        }
    }

    pub(crate) fn status(&self) -> Status {
        let any = |status: &Status| self.cells.iter().any(|cell| cell.status == *status);
        [Status::Found, Status::NoVerdict].into_iter().find(any).unwrap_or(Status::Fine)
    }

    fn headline(&self) -> String {
        let threshold = self.threshold;
        let base_is_broken = |cell: &Judged<'_>| cell.contest.cells[0].verdict == Verdict::Fail;
        match self.status() {
            Status::Found => format!(
                "Regression: the new build is more than {threshold}% worse, or breaks a rule."
            ),
            Status::NoVerdict if self.cells.iter().any(base_is_broken) => {
                "No verdict: the base build breaks a rule, so its speed is no yardstick.".into()
            }
            Status::NoVerdict => {
                format!("No verdict: it is unclear whether the new build is {threshold}% worse.")
            }
            _ => format!("No regression: no cell is more than {threshold}% worse."),
        }
    }

    fn table(&self) -> Table {
        let mut table = Table::new(
            4,
            ["case", "queue", "verdict", "metric", "base", "new", "new / base", "pairs"],
        );
        table.keys = 2;
        for cell @ Judged { contest, gate, word, .. } in &self.cells {
            let metric = &contest.scenario.metrics[0];
            let median = |build: usize| {
                contest.cells[build].estimates[0]
                    .map_or("-".into(), |e| figure(metric.unit, e.median))
            };
            let interval = gate.interval().map_or(String::new(), |(low, high)| {
                format!(" ({})", span(Unit::Number, low, high))
            });
            let ratio = gate.ratio().map_or("-".into(), |ratio| digits(ratio) + &interval);
            let pairs = contest.cells[1].rows.len().to_string();
            table.row([
                &cell.case(),
                cell.queue(),
                word,
                &metric.label,
                &median(0),
                &median(1),
                &ratio,
                &pairs,
            ]);
        }
        table
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        let whys = self.cells.iter().filter_map(|cell| {
            Some(format!("{}, {}: {}.", cell.case(), cell.queue(), cell.why.as_ref()?))
        });
        whys.chain(self.summary.findings().into_iter().map(|finding| finding.sentence()))
    }

    pub(crate) fn to_text(&self) -> String {
        let notes = self.notes().map(|note| wrap(2, &note) + "\n").join("");
        let folder = self.summary.run.folder.display();
        format!(
            "{}\n\n{}\n{notes}\nTrials are in {folder}",
            self.headline(),
            self.table().to_text()
        )
    }

    pub(crate) fn to_markdown(&self) -> String {
        let notes = self.notes().map(|note| format!("\n- {}", markdown::text(&note))).join("");
        format!("**{}**\n\n{}\n{notes}", self.headline(), markdown::table(&self.table()))
    }

    pub(crate) fn to_json(&self) -> String {
        let comparisons = self.cells.iter().filter(|cell| cell.word != "skipped").map(|cell| {
            let (gate, interval) = (cell.gate, cell.gate.interval());
            let verdict = match cell.status {
                Status::Found => Difference::Worse,
                Status::NoVerdict => Difference::Unclear,
                _ => gate.verdict,
            };
            let figures = json!({
                "metric": cell.contest.scenario.metrics[0].name, "against": "base",
                "ratio": gate.ratio(), "low": interval.map(|ends| ends.0), "high": interval.map(|ends| ends.1),
                "pairs": gate.pairs(), "verdict": verdict, "reason": cell.why,
                "more_runs": (verdict == Difference::Unclear).then(|| gate.more_pairs()),
            });
            json::merged([json::place(cell.contest.group, cell.queue()), figures])
        });
        let run = self.summary.run;
        let own = json!({
            "out": run.folder.to_string_lossy(), "seed": run.manifest.plan.seed,
            "threshold": self.threshold, "comparisons": comparisons.collect_vec(),
        });
        json::document(json::merged([json::results(std::slice::from_ref(self.summary)), own]))
    }
}
