//! A check as a terminal shows it, and as JSON.

use itertools::Itertools;
use serde_json::{Value, json};
use stress_impls::adapter::Rule;
use stress_scenarios::record::Unit;

use super::{Checked, Finding, Search, Verdict};
use crate::view::conditions::replay;
use crate::view::json::merged;
use crate::view::table::{Table, wrap, wrap_command};
use crate::view::units::{figure, plural};

/// Up to this many queues stand side by side. More are listed with the rules that they break.
const MOST_COLUMNS: usize = 16;

impl Verdict<'_> {
    /// Its cell in the matrix, and what that means.
    fn cell(&self) -> (&'static str, &'static str) {
        match self {
            Self::Pass => ("ok", "no violation found"),
            Self::Fail(_) => ("FAIL", "broken"),
            Self::Emulation(_) => ("layer", "broken only through the harness's emulation"),
            Self::Exempt(_) => ("exempt", "not claimed (see `stress list`)"),
            Self::Lacks(_) => ("-", "the queue has no such call"),
            Self::Unchecked => ("?", "the check ended before it came to this"),
        }
    }

    /// Why it is neither a pass nor a failure.
    pub(super) fn reason(&self) -> Option<String> {
        match self {
            Self::Pass | Self::Fail(_) => None,
            Self::Exempt(reason) => Some(format!("not claimed: {reason}")),
            Self::Lacks(what) => Some(format!("the queue has no {what}")),
            Self::Emulation(_) | Self::Unchecked => Some(self.cell().1.to_owned()),
        }
    }
}

impl Finding {
    pub(crate) fn to_text(&self, label: &str) -> String {
        let (rule, episodes) = (self.replay.rule, plural(self.episodes as usize, "episode"));
        let who = if self.emulated { "the harness's emulation around " } else { "" };
        let title =
            format!("{who}{label} breaks {rule} (found after {:.1?}, {episodes})", self.after);
        let lines = [wrap(0, &title), wrap(2, &format!("rule: {}", rule.promise()))];
        let seen = self.replay.message.lines().enumerate().map(|(at, line)| match at {
            0 => wrap(2, &format!("seen: {line}")),
            _ => wrap(4, line),
        });
        let workload = wrap(2, &format!("workload: {}", self.replay.workload));
        let again = self.file.as_deref().map(|file| wrap_command(2, &replay(file)));
        lines.into_iter().chain(seen).chain([workload]).chain(again).join("\n")
    }

    pub(crate) fn to_json(&self, label: &str) -> Value {
        merged([json!({
            "impl": label, "rule": self.replay.rule.name(), "message": self.replay.message,
            "workload": self.replay.workload.to_string(),
            "replay": self.file.as_ref().map(|file| file.to_string_lossy()),
            "found_after_s": self.after.as_secs_f64(), "episodes": self.episodes,
        })])
    }
}

fn episodes(checked: &Checked<'_>) -> String {
    figure(Unit::Count, checked.episodes() as f64)
}

fn matrix(rules: &[Rule], all: &[Checked<'_>]) -> String {
    let mut table = Table::new(1, ["rule"].into_iter().chain(all.iter().map(|c| &*c.label)));
    let cells = |rule: Rule| all.iter().map(move |checked| checked.verdict(rule).cell());
    for &rule in rules {
        table.row([rule.name()].into_iter().chain(cells(rule).map(|(cell, _)| cell)));
    }
    table.row(["(episodes)".to_owned()].into_iter().chain(all.iter().map(episodes)));
    let used = rules.iter().flat_map(|rule| cells(*rule)).unique();
    let legend = used.map(|(cell, meaning)| format!("{cell}: {meaning}")).join("; ");
    format!("{}\n\n{}", table.to_text(), wrap(2, &legend))
}

fn list(all: &[Checked<'_>]) -> String {
    let mut table = Table::new(2, ["queue", "rules found broken", "episodes"]);
    for checked in all {
        let own = checked.findings.iter().filter(|finding| !finding.emulated);
        let broken = own.map(|finding| finding.replay.rule).join(", ");
        let broken = if broken.is_empty() { "none".to_owned() } else { broken };
        table.row([checked.label.clone(), broken, episodes(checked)]);
    }
    table.to_text()
}

pub(crate) fn as_text(search: &Search, all: &[Checked<'_>]) -> String {
    let mut blocks =
        vec![if all.len() <= MOST_COLUMNS { matrix(&search.rules, all) } else { list(all) }];
    for Checked { label, findings, trouble, .. } in all {
        blocks.extend(findings.iter().map(|finding| finding.to_text(label)));
        blocks.extend(trouble.iter().map(|why| wrap(0, &format!("No verdict on {label}: {why}"))));
    }
    let found = all.iter().flat_map(|checked| &checked.findings).count();
    let found = if found == 0 { "No violation found".to_owned() } else { plural(found, "finding") };
    let so_far = if crate::exit::interrupted() { " before the interruption" } else { "" };
    blocks.push(format!(
        "{found} in {}{so_far}, with seed {}.",
        plural(all.len(), "queue"),
        search.seed
    ));
    blocks.join("\n\n")
}

pub(crate) fn as_json(search: &Search, all: &[Checked<'_>]) -> Value {
    let findings = |emulated| {
        let each = all.iter().flat_map(|checked| {
            let chosen = checked.findings.iter().filter(move |f| f.emulated == emulated);
            chosen.map(|finding| finding.to_json(&checked.label))
        });
        each.collect_vec()
    };
    json!({
        "seed": search.seed, "budget_s": search.budget.as_secs_f64(),
        "checks": all.iter().map(|checked| check_json(&search.rules, checked)).collect_vec(),
        "findings": findings(false), "emulation_findings": findings(true),
    })
}

fn check_json(rules: &[Rule], checked: &Checked<'_>) -> Value {
    let rules = rules.iter().map(|&rule| {
        let verdict = checked.verdict(rule);
        let name = match verdict {
            Verdict::Pass => "pass",
            Verdict::Fail(_) => "fail",
            Verdict::Exempt(_) => "exempt",
            Verdict::Lacks(_) => "skipped",
            Verdict::Emulation(_) | Verdict::Unchecked => "unchecked",
        };
        merged([json!({ "rule": rule.name(), "verdict": name, "reason": verdict.reason() })])
    });
    let recipes = checked.efforts.iter().map(|effort| {
        json!({
            "name": effort.recipe().name, "short": effort.recipe().is_short(),
            "episodes": effort.episodes, "seconds": effort.spent.as_secs_f64(),
        })
    });
    merged([json!({
        "impl": checked.label, "episodes": checked.episodes(), "seconds": checked.took.as_secs_f64(),
        "error": checked.trouble, "rules": rules.collect_vec(), "recipes": recipes.collect_vec(),
    })])
}
