//! The tables that `scripts/validate.sh` stored, shown as they are.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde::Deserialize;

use super::document::Block;
use crate::exit::OrRefuse;
use crate::view::table::Table;
use crate::view::units::plural;

#[derive(Default)]
pub(crate) struct Validation(Vec<Part>);

#[derive(Deserialize)]
struct Part {
    /// Its place in the report. Those below zero come before the measurements.
    place: i32,
    heading: String,
    commit: String,
    cpu: String,
    cores: usize,
    tables: Vec<Evidence>,
}

#[derive(Deserialize)]
struct Evidence {
    title: String,
    method: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    /// Queues, each with a rule that this table shows it to break.
    #[serde(default)]
    broken: Vec<(String, String)>,
}

impl Validation {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let mut parts: Vec<Part> = Vec::new();
        for entry in std::fs::read_dir(folder)
            .or_refuse(format_args!("--validation {}", folder.display()))?
        {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "json") {
                let part = serde_json::from_slice(&std::fs::read(&path)?);
                parts.push(part.or_refuse(format_args!("{} is damaged", path.display()))?);
            }
        }
        parts.sort_by_key(|part| part.place);
        Ok(Self(parts))
    }

    pub(super) fn rules_broken_by(&self, queue: &str) -> impl Iterator<Item = &str> {
        let all = self.0.iter().flat_map(|part| &part.tables).flat_map(|table| &table.broken);
        all.filter(move |(who, _)| who == queue).map(|(_, rule)| &**rule)
    }

    /// The parts that go before the measurements if `early`, and otherwise those that go after.
    pub(super) fn blocks(&self, early: bool) -> Vec<Block> {
        let mut blocks = Vec::new();
        for (heading, parts) in
            &self.0.iter().filter(|part| (part.place < 0) == early).chunk_by(|part| &part.heading)
        {
            blocks.push(Block::Heading(heading.clone()));
            for part in parts {
                for Evidence { title, method, header, rows, .. } in &part.tables {
                    let mut table = Table::new(header.len(), header);
                    rows.iter().for_each(|row| table.row(row));
                    let method = format!(
                        "{method} Measured at commit {} on {} of {}.",
                        part.commit,
                        plural(part.cores, "core"),
                        part.cpu
                    );
                    blocks.extend([
                        Block::Subheading(title.clone()),
                        Block::Text(method),
                        Block::Table(table),
                    ]);
                }
            }
        }
        blocks
    }
}
