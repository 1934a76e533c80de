//! Plan files: TOML whose keys are the flags of `run`.
//!
//! Each `[[run]]` table is one `stress run`; keys above the first table apply to all of them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use itertools::Itertools;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Group, Settings, Topic};
use crate::cli::values::{self, unknown};
use crate::exit::{BadInput, OrRefuse};

const SHAPE_KEYS: [&str; 3] = ["producers", "workers", "capacity"];

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Table {
    #[command(flatten)]
    settings: Settings,
    /// The heading of its chapter in a report.
    #[arg(long, default_value = "")]
    title: String,
    /// What that chapter is about.
    #[arg(long, default_value = "")]
    note: String,
}

/// Turns settings into groups, with their contenders.
pub(crate) type Expand<'a> = &'a dyn Fn(&Settings) -> Result<Vec<Group>>;

/// Flags by name, each with its value as a command line has it.
type Flags = BTreeMap<String, String>;

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    expand: Expand<'a>,
}

/// The groups of the plan at `path`, and its seed if it has one.
pub(crate) fn read(path: &Path, expand: Expand<'_>) -> Result<(Vec<Group>, Option<u64>)> {
    let text =
        &std::fs::read_to_string(path).or_refuse(format_args!("--plan {}", path.display()))?;
    let reader = Reader { path, text, expand };
    let parsed = DeTable::parse(text);
    let top = parsed.map_err(|error| reader.at(error.span().unwrap_or(0..0), error.message()))?;

    let (mut seed, mut shared, mut tables) = (None, Flags::new(), Vec::new());
    for (key, value) in top.get_ref() {
        match (flag_name(key.get_ref()).as_str(), value.get_ref()) {
            ("run", DeValue::Array(runs)) => tables.extend(runs),
            ("run", _) => tables.push(value),
            ("seed", _) => {
                let parsed = values::seed()(&reader.flag_value(value)?);
                seed =
                    Some(parsed.map_err(|takes| reader.at(key.span(), format!("seed: {takes}")))?);
            }
            _ => reader.add(&mut shared, key, value)?,
        }
    }
    if tables.is_empty() {
        if shared.is_empty() {
            return Err(reader.at(0..0, "the plan is empty; add a [[run]] table").into());
        }
        return Ok((reader.groups(&shared, 0..0)?, seed));
    }
    let mut groups = Vec::new();
    for table in tables.into_iter().sorted_by_key(|table| table.span().start) {
        let entries = table.get_ref().as_table();
        let mut own = Flags::new();
        for (key, value) in
            entries.ok_or_else(|| reader.at(table.span(), "run must be a [[run]] table"))?
        {
            reader.add(&mut own, key, value)?;
        }
        groups.extend(reader.groups(&inherit(&shared, own), table.span())?);
    }
    Ok((groups, seed))
}

fn flag_name(key: &str) -> String {
    let name = key.trim().trim_start_matches('-').to_lowercase().replace('_', "-");
    if name == "queue" { "impl".into() } else { name }
}

/// A table's own flags over the shared ones. Either way of giving a shape replaces the other.
fn inherit(shared: &Flags, own: Flags) -> Flags {
    let replaced = |name: &str| match name {
        "shape" => SHAPE_KEYS.iter().any(|key| own.contains_key(*key)),
        _ => SHAPE_KEYS.contains(&name) && own.contains_key("shape"),
    };
    let mut flags: Flags = shared.clone().into_iter().filter(|(name, _)| !replaced(name)).collect();
    flags.extend(own);
    flags
}

impl Reader<'_> {
    fn at(&self, span: Range<usize>, message: impl std::fmt::Display) -> BadInput {
        let line = self.text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1;
        BadInput(format!("{}, line {line}: {message}", self.path.display()))
    }

    fn flag_value(&self, value: &Spanned<DeValue<'_>>) -> Result<String, BadInput> {
        match value.get_ref() {
            DeValue::String(text) => Ok(text.to_string()),
            DeValue::Array(list) if !list.is_empty() => list
                .iter()
                .map(|value| self.flag_value(value))
                .process_results(|mut all| all.join(",")),
            DeValue::Integer(_) | DeValue::Float(_) => Ok(self.text[value.span()].to_owned()),
            _ => Err(self.at(value.span(), "a value is a number, a text, or a list of those")),
        }
    }

    /// Adds one key, after trying it alone so that an error can name its line.
    fn add(
        &self,
        flags: &mut Flags,
        key: &Spanned<std::borrow::Cow<'_, str>>,
        value: &Spanned<DeValue<'_>>,
    ) -> Result<(), BadInput> {
        let (name, command) = (flag_name(key.get_ref()), Table::command());
        let known = command.get_arguments().filter_map(|flag| flag.get_long()).collect_vec();
        if !known.contains(&name.as_str()) {
            return Err(self.at(key.span(), unknown("key", key.get_ref(), &known)));
        }
        let value = self.flag_value(value)?;
        let alone = self.settings(&Flags::from([(name.clone(), value.clone())]), key.span())?;
        if name == "impl" {
            (self.expand)(&alone.settings).map_err(|error| self.at(key.span(), error))?;
        }
        match flags.insert(name, value) {
            Some(_) => Err(self.at(key.span(), format!("'{}' is given twice", key.get_ref()))),
            None => Ok(()),
        }
    }

    fn settings(&self, flags: &Flags, span: Range<usize>) -> Result<Table, BadInput> {
        let parsed =
            Table::try_parse_from(flags.iter().map(|(name, value)| format!("--{name}={value}")));
        parsed.map_err(|error| {
            let error = error.to_string();
            self.at(span, error.lines().next().unwrap_or_default().trim_start_matches("error: "))
        })
    }

    fn groups(&self, flags: &Flags, span: Range<usize>) -> Result<Vec<Group>, BadInput> {
        let Table { settings, title, note } = self.settings(flags, span.clone())?;
        let groups = (self.expand)(&settings).map_err(|error| self.at(span, error))?;
        let topic = Topic { title, note };
        Ok(groups.into_iter().map(|group| Group { topic: topic.clone(), ..group }).collect())
    }
}
