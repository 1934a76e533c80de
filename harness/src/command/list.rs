//! `stress list`.

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;
use stress_impls::adapter::Rule;
use stress_scenarios::subject::Role;
use stress_scenarios::{SCENARIOS, Subject};

use crate::exit::Status;
use crate::host::Host;
use crate::view::json::document;
use crate::view::table::Table;

#[derive(clap::Args)]
pub(crate) struct Flags {
    /// Print one JSON object instead of tables
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(flags: &Flags, host: &mut Host<'_>) -> Result<Status> {
    let registry = host.registry;
    let (faults, queues): (Vec<_>, Vec<_>) =
        registry.subjects().iter().partition(|s| s.role == Role::Fault);
    let breaks = |fault: &Subject| registry.planted_to_break(&fault.name).map_or("", Rule::name);
    let faults =
        faults.into_iter().map(|fault| [&fault.name, breaks(fault), &fault.about]).collect_vec();
    host.print(if flags.json { as_json(&queues, &faults) } else { as_text(&queues, &faults) })?;
    Ok(Status::Fine)
}

fn as_json(queues: &[&Subject], faults: &[[&str; 3]]) -> String {
    let queues = queues.iter().map(|Subject { name, about, role, claims, .. }| {
        let exempt = claims.exempt.iter().map(|(rule, reason)| json!({ "rule": rule.name(), "reason": reason }));
        json!({
            "name": name, "about": about, "role": role,
            "offers": claims.offers(), "emulated": claims.emulations(), "exempt": exempt.collect_vec(),
        })
    });
    let scenarios = SCENARIOS.iter().map(|scenario| {
        let variants =
            scenario.variants.iter().map(|(name, about)| json!({ "name": name, "about": about }));
        json!({
            "name": scenario.name, "about": scenario.about,
            "metrics": scenario.metrics, "variants": variants.collect_vec(),
        })
    });
    let faults = faults
        .iter()
        .map(|[name, rule, about]| json!({ "name": name, "rule": rule, "about": about }));
    let rules =
        Rule::ALL.iter().map(|rule| json!({ "name": rule.name(), "about": rule.promise() }));
    document(json!({
        "impls": queues.collect_vec(), "scenarios": scenarios.collect_vec(),
        "faults": faults.collect_vec(), "rules": rules.collect_vec(),
    }))
}

fn as_text(queues: &[&Subject], faults: &[[&str; 3]]) -> String {
    let mut queue_table = Table::new(3, ["queue", "role", "what it is"]);
    for Subject { name, about, role, claims, .. } in queues {
        queue_table.row([name, &role.to_string(), about]);
        let offers = [format!("has: {}", claims.offers().join(", "))];
        let emulated = claims.emulations().into_iter().map(|what| format!("emulated: {what}"));
        let exempt =
            claims.exempt.iter().map(|(rule, reason)| format!("does not claim {rule}: {reason}"));
        offers
            .into_iter()
            .chain(emulated)
            .chain(exempt)
            .for_each(|line| queue_table.row(["", "", &line]));
    }
    let mut scenario_table = Table::new(2, ["scenario", "what runs"]);
    for scenario in SCENARIOS {
        scenario_table.row([scenario.name, scenario.about]);
        scenario_table.row([
            "",
            &format!("metrics: {}", scenario.metrics.iter().map(|m| &m.name).join(", ")),
        ]);
        if !scenario.variants.is_empty() {
            scenario_table.row([
                "",
                &format!("variants: {}", scenario.variants.iter().map(|v| v.0).join(", ")),
            ]);
        }
    }
    let mut rule_table = Table::new(2, ["rule", "promise"]);
    Rule::ALL.iter().for_each(|rule| rule_table.row([rule.name(), rule.promise()]));
    let mut fault_table = Table::new(3, ["fault", "breaks", "the mistake"]);
    faults.iter().for_each(|fault| fault_table.row(fault));

    let titles =
        ["Queues (--impl)", "Scenarios (--scenario)", "Rules", "Planted faults (--impl faulty)"];
    let tables = [queue_table, scenario_table, rule_table, fault_table];
    titles
        .iter()
        .zip(tables)
        .map(|(title, table)| format!("{title}\n{}", table.to_text()))
        .join("\n\n")
}
