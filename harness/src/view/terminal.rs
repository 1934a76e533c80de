//! A run as a terminal shows it.

use itertools::Itertools;

use super::circumstances::{caveats, machine};
use super::conditions::in_words;
use super::table::{wrap, wrap_command};
use super::tables::sections;
use super::units::plural;
use crate::summary::Summary;

pub(crate) fn run(summary: &Summary<'_>) -> String {
    let notes = std::iter::once(machine(&summary.run.manifest)).chain(caveats(summary));
    let mut blocks = vec![notes.map(|note| wrap(0, &note)).join("\n")];
    let by_conditions =
        sections(summary).chunk_by(|section| in_words(&section.first().group.setup));
    for (conditions, sections) in &by_conditions {
        let sections = sections.collect_vec();
        let cells =
            sections.iter().flat_map(|section| section.0).flat_map(|contest| &contest.cells);
        let runs = cells.map(|cell| cell.rows.len()).max().unwrap_or(0);
        blocks.push(wrap(0, &format!("== {conditions}; {} of each queue", plural(runs, "run"))));
        for section in &sections {
            let notes = section.notes().into_iter().map(|note| wrap(2, &note));
            blocks.push(
                [wrap(0, &section.title()), section.table(false).to_text()]
                    .into_iter()
                    .chain(notes)
                    .join("\n"),
            );
        }
        let mut differences = sections.iter().flat_map(|section| section.differences()).peekable();
        if differences.peek().is_some() {
            let lines = differences.map(|line| wrap(2, &line)).join("\n");
            blocks.push(format!(
                "Which differences are real (ratios of paired runs, with 95% intervals)\n{lines}"
            ));
        }
    }
    let findings = summary.findings();
    if !findings.is_empty() {
        let mut told = findings.iter().map(|finding| {
            let again = finding.commands().map(|command| wrap_command(4, &command)).join("\n");
            format!("{}\n{again}", wrap(2, &finding.sentence()))
        });
        blocks.push(format!("Findings\n{}", told.join("\n")));
    }
    blocks.join("\n\n")
}
