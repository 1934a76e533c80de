//! The part of a report on one scenario under one title.

use anyhow::Result;
use itertools::Itertools;

use super::document::{Block, Plot};
use super::{grouped, overview};
use crate::summary::Contest;
use crate::view::case::{Case, shared_parts};
use crate::view::plot::{self, Panel, panels};
use crate::view::tables::Section;
use crate::view::units::listed;

/// Past this many panels nobody looks, and the tables still have every figure.
const MOST_PANELS: usize = 48;
const PANELS_PER_PLOT: usize = 12;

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
    let shared = &shared_parts(cases);
    let cases = &cases.iter().map(|case| Case { shared, ..*case }).collect_vec();
    let Contest { group, scenario, .. } = cases[0].contest;
    let title = if group.topic.title.is_empty() { &group.scenario } else { &group.topic.title };
    let about = format!(
        "Scenario {}: {}. {}",
        listed([&group.scenario].into_iter().chain(shared)),
        scenario.about,
        group.topic.note
    );
    let mut blocks = vec![Block::Heading(title.clone()), Block::Text(about.trim_end().to_owned())];
    blocks.extend(plots(cases, &listed([title].into_iter().chain(shared)), file)?);

    let figures = |case: &Case<'_>, detailed| {
        [Block::Table(section(case).table(detailed)), Block::List(section(case).differences())]
    };
    match &cases[..] {
        [only] => blocks.extend(figures(only, false)),
        _ => blocks.extend(overview::blocks(cases)),
    }
    blocks.push(Block::List(notes(cases)));
    let details = cases
        .iter()
        .flat_map(|case| [Block::Subheading(case.name())].into_iter().chain(figures(case, true)));
    blocks.push(Block::Details(
        "Every figure, with intervals and paired ratios".into(),
        details.collect(),
    ));
    Ok(blocks)
}

fn section<'a>(case: &Case<'a>) -> Section<'a> {
    Section(std::slice::from_ref(case.contest))
}

fn plots(cases: &[Case<'_>], heading: &str, file: &str) -> Result<Vec<Block>> {
    let each = |panel: fn(&Case<'_>) -> Option<Panel>| {
        cases.iter().filter_map(panel).take(MOST_PANELS + 1).collect()
    };
    let figures = [
        ("", panels::main(cases)),
        ("-percentiles", each(panels::percentiles)),
        ("-growth", each(panels::growth)),
    ];
    let mut blocks = Vec::new();
    for (kind, panels) in figures {
        for (page, panels) in
            panels.chunks(PANELS_PER_PLOT).take(MOST_PANELS / PANELS_PER_PLOT).enumerate()
        {
            let page = if page == 0 { String::new() } else { format!(".{}", page + 1) };
            let (file, svg) = (format!("{file}{kind}{page}.svg"), plot::svg(heading, panels)?);
            blocks.push(Block::Plot(Plot { file, about: heading.to_owned(), svg }));
        }
        if panels.len() > MOST_PANELS {
            blocks.push(Block::Text(format!("Only the first {MOST_PANELS} cases are plotted.")));
        }
    }
    Ok(blocks)
}

/// Each note once, with its cases unless it holds for all of them.
fn notes(cases: &[Case<'_>]) -> Vec<String> {
    let notes = cases
        .iter()
        .flat_map(|case| section(case).notes().into_iter().zip(std::iter::repeat(case)));
    let told = grouped(notes, |(note, _)| note.clone()).into_iter().map(|same| match &same[..] {
        [(note, case)] if cases.len() > 1 => format!("{}: {note}", case.own_name()),
        _ if same.len() < cases.len() => format!("In {} cases: {}", same.len(), same[0].0),
        _ => same[0].0.clone(),
    });
    told.collect()
}
