//! A run as `--json` prints it.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::conditions::columns;
use crate::plan::Group;
use crate::store::FORMAT;
use crate::summary::{Cell, Contest, Finding, Summary, Verdict};
use crate::trial::Ending;

/// One object with the keys of all `parts` that have a value.
pub(crate) fn merged(parts: impl IntoIterator<Item = Value>) -> Value {
    let entries = parts.into_iter().flat_map(|part| match part {
        Value::Object(entries) => entries,
        _ => Map::new(),
    });
    Value::Object(entries.filter(|(_, value)| !value.is_null()).collect())
}

/// What `--json` prints for a command with these keys.
pub(crate) fn document(keys: Value) -> String {
    format!("{:#}", merged([json!({ "format": FORMAT }), keys]))
}

/// The keys that say which cell an entry is about.
pub(crate) fn place(group: &Group, label: &str) -> Value {
    let conditions =
        columns(&group.setup).into_iter().map(|(name, value)| (name.to_owned(), value));
    merged([
        json!({ "scenario": group.scenario, "impl": label }),
        Value::Object(conditions.collect()),
    ])
}

fn cell(contest: &Contest<'_>, cell: &Cell<'_>) -> Value {
    let (verdict, reason) = match &cell.verdict {
        Verdict::Pass => ("pass", None),
        Verdict::Fail => ("fail", None),
        Verdict::Skipped(reason) => ("skipped", Some(reason.clone())),
        Verdict::Unknown(reason) => ("skipped", Some(format!("no verdict: {reason}"))),
    };
    let estimates = cell.metrics.iter().zip(&cell.estimates);
    let results = json!({
        "runs": cell.rows.len(),
        "disturbed": contest.scenario.witnessed.then(|| cell.count(Ending::Disturbed)),
        "verdict": verdict,
        "reason": reason,
        "warning": cell.warning(),
        "emulated": Some(&cell.contender.emulated).filter(|what| !what.is_empty()),
        "metrics": merged(estimates.map(|(metric, estimate)| json!({ &*metric.name: estimate }))),
    });
    merged([place(contest.group, &cell.contender.label), results])
}

fn comparisons<'a>(contest: &'a Contest<'a>) -> impl Iterator<Item = Value> {
    contest.comparisons.iter().map(|found| {
        let [of, against] =
            [found.of, found.against].map(|cell| &contest.cells[cell].contender.label);
        let what = json!({ "metric": contest.scenario.metrics[0].name, "against": against });
        let verdict = json!({ "verdict": found.difference, "more_runs": found.more_runs });
        merged([place(contest.group, of), what, json!(found.ratio), verdict])
    })
}

fn finding(found: &Finding<'_>) -> Value {
    let what = json!({
        "rule": found.first.rule,
        "message": found.first.message,
        "times": found.times,
        "replay": found.replay.as_ref().map(|file| file.to_string_lossy()),
        "command": found.repeat(),
    });
    merged([place(found.contest.group, &found.cell.contender.label), what])
}

/// The `cells`, `comparisons` and `findings` of these runs.
pub(crate) fn results(summaries: &[Summary<'_>]) -> Value {
    let with_machine = |summary: &Summary<'_>, entry| {
        let machine = (summaries.len() > 1).then_some(&summary.run.manifest.machine.id);
        merged([entry, json!({ "machine": machine })])
    };
    let list = |entries: &dyn Fn(&Summary<'_>) -> Vec<Value>| {
        let each = summaries
            .iter()
            .flat_map(|summary| entries(summary).into_iter().map(|e| with_machine(summary, e)));
        each.collect_vec()
    };
    json!({
        "cells": list(&|summary| summary.cells().map(|(contest, one)| cell(contest, one)).collect()),
        "comparisons": list(&|summary| summary.groups.iter().flat_map(comparisons).collect()),
        "findings": list(&|summary| summary.findings().iter().map(finding).collect()),
    })
}
