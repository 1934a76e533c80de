//! `trials.csv`: one line for each finished trial.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::Value;

use crate::plan::{Plan, Turn};
use crate::trial::{Ending, Finished};
use crate::view::conditions::columns;

/// A stored trial.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Row {
    pub(crate) turn: Turn,
    pub(crate) ending: Ending,
    /// The rule that was broken, if one was.
    pub(crate) rule: String,
    /// The violation or the warning, if there was one.
    pub(crate) message: String,
    /// In the order of the scenario's metrics.
    pub(crate) values: Vec<Option<f64>>,
}

impl Row {
    pub(crate) fn new(plan: &Plan, turn: Turn, Finished { ending, record }: &Finished) -> Self {
        let metrics = &plan.scenario(&plan.groups[turn.group]).metrics;
        let first = record.violations.first();
        let message = first.map(|first| &first.message).or(record.warning.as_ref());
        Self {
            turn,
            ending: *ending,
            rule: first.map_or(String::new(), |first| first.rule.to_string()),
            message: message.map_or(String::new(), |message| message.split_whitespace().join(" ")),
            values: metrics.iter().map(|metric| record.get(metric)).collect(),
        }
    }

    /// Whether both are trials of one cell that broke one rule.
    pub(super) fn breaks_the_same(&self, other: &Self) -> bool {
        let finding = |row: &Self| (row.turn.group, row.turn.contender, row.ending.is_failure());
        finding(self) == finding(other) && self.rule == other.rule
    }
}

/// What starts a formula in a spreadsheet, and the apostrophe that marks a cell as text instead.
const NEEDS_MARK: [char; 5] = ['=', '+', '-', '@', '\''];

/// `text` on one line, marked if a spreadsheet would otherwise run it.
fn as_text(text: &str) -> String {
    let mark = if text.trim_start().starts_with(NEEDS_MARK) { "'" } else { "" };
    format!("{mark}{}", text.replace(char::is_control, " "))
}

fn metric_names(plan: &Plan) -> impl Iterator<Item = &str> {
    plan.scenarios
        .values()
        .flat_map(|scenario| &scenario.metrics)
        .map(|metric| &*metric.name)
        .unique()
}

fn line(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(fields)?;
    Ok(writer.into_inner()?)
}

pub(super) fn header(plan: &Plan) -> Result<Vec<u8>> {
    let conditions = columns(&Default::default()).into_iter().map(|(name, _)| name);
    let outcome = ["round", "seed", "outcome", "rule", "message"];
    line(
        ["group", "scenario", "impl"]
            .into_iter()
            .chain(conditions)
            .chain(outcome)
            .chain(metric_names(plan)),
    )
}

pub(super) fn encode(plan: &Plan, row: &Row) -> Result<Vec<u8>> {
    let Turn { group: index, contender, round } = row.turn;
    let group = &plan.groups[index];
    let mut fields = vec![
        index.to_string(),
        group.scenario.clone(),
        as_text(&group.contenders[contender].label),
    ];
    fields.extend(columns(&group.setup).into_iter().map(|(_, value)| match value {
        Value::Null => String::new(),
        Value::String(text) => as_text(&text),
        number => number.to_string(),
    }));
    fields.extend([
        round.to_string(),
        plan.seed_of(index, round).to_string(),
        row.ending.to_string(),
    ]);
    fields.extend([row.rule.clone(), as_text(&row.message)]);
    let metrics = &plan.scenario(group).metrics;
    fields.extend(metric_names(plan).map(|name| {
        let value =
            metrics.iter().position(|metric| metric.name == name).and_then(|at| row.values[at]);
        value.map_or(String::new(), |value| value.to_string())
    }));
    line(fields)
}

/// The rows of a file that ends in a whole line. Columns are found by name.
pub(super) fn decode(plan: &Plan, file: &[u8]) -> Result<Vec<Row>> {
    let mut reader = csv::Reader::from_reader(file);
    let header = reader.headers()?.clone();
    let places: HashMap<&str, usize> = header.iter().zip(0..).collect();
    let (mut rows, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for (record, line) in reader.into_records().zip(2..) {
        let record = record?;
        let field = |name: &str| {
            Ok(&record[*places.get(name).with_context(|| format!("no column {name}"))?])
        };
        let row = decode_row(plan, field).with_context(|| format!("line {line}"))?;
        ensure!(seen.insert(row.turn), "line {line} repeats an earlier trial");
        rows.push(row);
    }
    Ok(rows)
}

fn decode_row<'a>(plan: &Plan, field: impl Fn(&str) -> Result<&'a str>) -> Result<Row> {
    let bad = |name: &str| format!("{name} is {:?}", field(name).unwrap_or_default());
    let index: usize = field("group")?.parse().with_context(|| bad("group"))?;
    let group = plan.groups.get(index).with_context(|| bad("group"))?;
    let label = field("impl")?;
    let contender =
        group.contenders.iter().position(|contender| as_text(&contender.label) == label);
    let round = field("round")?.parse().ok().filter(|round| *round < group.runs);
    let value = |name: &str| match field(name)? {
        "" => Ok(None),
        text => text
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .map(Some)
            .with_context(|| bad(name)),
    };
    let message = field("message")?;
    Ok(Row {
        turn: Turn {
            group: index,
            contender: contender.with_context(|| bad("impl"))?,
            round: round.with_context(|| bad("round"))?,
        },
        ending: field("outcome")?.parse().with_context(|| bad("outcome"))?,
        rule: field("rule")?.to_owned(),
        message: message.strip_prefix('\'').unwrap_or(message).to_owned(),
        values: plan
            .scenario(group)
            .metrics
            .iter()
            .map(|metric| value(&metric.name))
            .try_collect()?,
    })
}
