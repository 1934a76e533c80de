//! The part of a report on one scenario under one title.

use anyhow::Result;
use itertools::Itertools;
use stress_scenarios::record::{Better, Metric, Unit};
use stress_scenarios::subject::Role;

use super::document::{Block, Plot};
use super::{Case, grouped};
use crate::stats::Difference;
use crate::summary::{Cell, Contest, Verdict};
use crate::view::plot::{self, Panel, panels};
use crate::view::table::Table;
use crate::view::tables::{Section, times, verdict_word};
use crate::view::units::figure;

/// Past this many panels nobody looks, and the tables still have every figure.
const MOST_PANELS: usize = 48;
const PANELS_PER_PLOT: usize = 8;

/// The title and the scenario, which contests of one chapter share.
pub(super) fn subject_of<'a>(contest: &Contest<'a>) -> (&'a str, &'a str) {
    (&contest.group.topic.title, &contest.group.scenario)
}

/// What each chapter's plots are called, before the extension.
pub(super) fn file_names(chapters: &[Vec<Case<'_>>]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for cases in chapters {
        let (title, scenario) = subject_of(cases[0].contest);
        let words = [scenario, title]
            .into_iter()
            .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        let name =
            words.filter(|word| word.len() > 3).map(str::to_lowercase).unique().take(3).join("-");
        let name: String = name.chars().take(60).collect();
        names.push(if names.contains(&name) { format!("{name}_{}", names.len()) } else { name });
    }
    names
}

pub(super) fn blocks(cases: &[Case<'_>], file: &str) -> Result<Vec<Block>> {
    let Contest { group, scenario, .. } = cases[0].contest;
    let title = if group.topic.title.is_empty() { &group.scenario } else { &group.topic.title };
    let about = format!("Scenario {}: {}. {}", group.scenario, scenario.about, group.topic.note);
    let mut blocks = vec![Block::Heading(title.clone()), Block::Text(about.trim_end().to_owned())];

    let drawn = |panel: fn(&Case<'_>) -> Option<Panel>| {
        cases.iter().filter_map(panel).take(MOST_PANELS).collect()
    };
    let figures = [
        ("", panels::main(cases)),
        ("-percentiles", drawn(|case| panels::percentiles(case, case.times))),
        ("-growth", drawn(panels::growth)),
    ];
    for (kind, panels) in figures {
        for (page, panels) in
            panels.chunks(PANELS_PER_PLOT).take(MOST_PANELS / PANELS_PER_PLOT).enumerate()
        {
            let page = if page == 0 { String::new() } else { format!(".{}", page + 1) };
            let about = format!("{title}: {}", panels[0].title);
            blocks.push(Block::Plot(Plot {
                file: format!("{file}{kind}{page}.svg"),
                about,
                svg: plot::svg(panels)?,
            }));
        }
        if panels.len() > MOST_PANELS {
            blocks.push(Block::Text(format!("Only the first {MOST_PANELS} cases are plotted.")));
        }
    }

    let section = |case: &Case<'_>, detailed| {
        let section = Section(std::slice::from_ref(case.contest));
        [
            Block::Subheading(case.name()),
            Block::Table(section.table(detailed)),
            Block::List(section.differences()),
        ]
    };
    if let [only] = cases {
        blocks.extend(section(only, false));
    } else {
        let shown = scenario.metrics.iter().enumerate().filter(|(_, metric)| !metric.detail);
        blocks.extend(shown.flat_map(|(index, metric)| overview(cases, metric, index == 0)));
    }
    blocks.push(Block::List(notes(cases)));
    let details = cases.iter().flat_map(|case| section(case, true)).collect();
    blocks.push(Block::Details("Every figure, with intervals and paired ratios".into(), details));
    Ok(blocks)
}

/// Each note once, with its cases unless it holds for all of them.
fn notes(cases: &[Case<'_>]) -> Vec<String> {
    let notes = cases.iter().flat_map(|case| {
        Section(std::slice::from_ref(case.contest)).notes().into_iter().zip(std::iter::repeat(case))
    });
    let told = grouped(notes, |(note, _)| note.clone()).into_iter().map(|same| match &same[..] {
        [(note, case)] if cases.len() > 1 => format!("{}: {note}", case.name()),
        _ if same.len() < cases.len() => format!("In {} cases: {}", same.len(), same[0].0),
        _ => same[0].0.clone(),
    });
    told.collect()
}

/// One metric, with a row for each case and a column for each queue.
fn overview(cases: &[Case<'_>], metric: &Metric, is_first: bool) -> [Block; 2] {
    let ranks = is_first && metric.better != Better::Neither;
    let (caption, show): (_, fn(Unit, _) -> String) = match metric.unit {
        Unit::Events => {
            ("total over the runs", |unit, e: crate::stats::Estimate| figure(unit, e.sum))
        }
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
            [case.name()].into_iter().chain(cells).chain(lead.and_then(|_| leader(case.contest))),
        );
    }
    [Block::Text(format!("{} ({caption}):", metric.label)), Block::Table(table)]
}

/// The best queue against the next best.
fn leader(contest: &Contest<'_>) -> Option<String> {
    let usable = contest
        .ranking()
        .into_iter()
        .filter(|cell| contest.cells[*cell].contender.role != Role::Yardstick);
    let (first, second) = { usable }.next_tuple()?;
    let found = contest.comparison(first, second)?;
    let [first, second] = [first, second].map(|cell| &contest.cells[cell].contender.label);
    let doubt = if found.difference == Difference::Better {
        String::new()
    } else {
        format!(", {}", found.difference)
    };
    Some(format!("{first} / {second} {}{doubt}", times(&found.ratio)))
}
