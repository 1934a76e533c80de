//! `REPORT.md`, `report.html` and their plots. Every figure and ranking comes from stored data.

mod chapter;
mod document;
mod losses;
mod method;
mod overview;
mod picks;
mod validation;

use std::path::Path;

use anyhow::{Context, Result};
use document::Block;
use itertools::Itertools;
pub(crate) use method::missing_shards;
use rayon::prelude::*;
pub(crate) use validation::Validation;

use super::case::Case;
use crate::exit::refuse;
use crate::store::Pooled;
use crate::summary::Summary;

const MARKDOWN: &str = "REPORT.md";
const HTML: &str = "report.html";

/// `items` sorted into lists by `key`, in the order in which the keys first appear.
fn grouped<T, K: std::hash::Hash + Eq + Clone>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let items = items.into_iter().map(|item| (key(&item), item)).collect_vec();
    let order = items.iter().map(|(key, _)| key.clone()).unique().collect_vec();
    let mut lists = items.into_iter().into_group_map();
    order.iter().filter_map(|key| lists.remove(key)).collect()
}

fn findings(summaries: &[Summary<'_>]) -> Vec<Block> {
    let all = summaries.iter().flat_map(Summary::findings).flat_map(|finding| {
        [Block::Text(finding.sentence())].into_iter().chain(finding.commands().map(Block::Command))
    });
    let all = all.collect_vec();
    let heading = (!all.is_empty()).then(|| Block::Heading("Findings".into()));
    heading.into_iter().chain(all).collect()
}

pub(crate) fn refuse_to_replace_others_files(folder: &Path) -> Result<()> {
    for path in [MARKDOWN, HTML].map(|name| folder.join(name)) {
        let text = std::fs::read(&path).unwrap_or_default();
        if !text.is_empty() && !String::from_utf8_lossy(&text).contains(method::SIGNATURE) {
            refuse!(
                "--out: {} is no report of stress's, and would be lost; name another folder",
                path.display()
            );
        }
    }
    Ok(())
}

/// Writes the report on these runs into `folder`.
pub(crate) fn write(
    summaries: &[Summary<'_>],
    validation: &Validation,
    folder: &Path,
) -> Result<()> {
    refuse_to_replace_others_files(folder)?;
    let machines = method::machine_names(summaries);
    let times: Vec<Pooled> = summaries.iter().map(|summary| summary.run.times()).try_collect()?;
    let cases =
        itertools::izip!(summaries, &machines, &times).flat_map(|(summary, machine, times)| {
            summary.groups.iter().map(move |contest| Case { contest, machine, times, shared: &[] })
        });
    // Within a chapter, the same conditions on different machines come to stand side by side.
    let side_by_side =
        |cases| grouped(cases, |case: &Case<'_>| Case { machine: "", ..*case }.name()).concat();
    let chapters = grouped(cases, |case| chapter::subject_of(case.contest));
    let chapters = chapters.into_iter().map(side_by_side).collect_vec();
    let cases = chapters.concat();
    let files = chapter::file_names(&chapters);
    let chapters: Vec<_> =
        chapters.par_iter().zip(files).map(|(cases, file)| chapter::blocks(cases, &file)).collect();

    let mut blocks = method::opening(summaries);
    blocks.extend(findings(summaries));
    blocks.extend(picks::blocks(&cases, validation));
    blocks.extend(losses::blocks(&cases));
    blocks.extend(validation.blocks(true));
    for chapter in chapters {
        blocks.extend(chapter?);
    }
    blocks.extend(validation.blocks(false));
    blocks.extend(method::closing(summaries, &machines));

    let save = |name: &str, text: &str| {
        std::fs::write(folder.join(name), text)
            .with_context(|| format!("writing {}", folder.join(name).display()))
    };
    for block in &blocks {
        if let Block::Plot(plot) = block {
            save(&plot.file, &plot.svg)?;
        }
    }
    save(MARKDOWN, &document::to_markdown(&blocks))?;
    save(HTML, &document::to_html(&blocks))
}
