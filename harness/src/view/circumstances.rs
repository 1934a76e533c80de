//! Where a run was measured, and what limits its meaning.

use itertools::Itertools;

use super::units::{bytes, plural};
use crate::store::Manifest;
use crate::summary::Summary;

/// The machine and the build in one line.
pub(crate) fn machine(Manifest { machine, build, plan, .. }: &Manifest) -> String {
    let quota = machine.quota_cores.map_or(String::new(), |quota| format!(" (quota {quota:.1})"));
    let compiler = build.compiler.split(' ').take(2).join(" ");
    format!(
        "{}, {}{quota}, {}, load {:.1}; {compiler}, {} build; seed {}",
        machine.cpu,
        plural(machine.cores, "core"),
        bytes(machine.memory_bytes as f64),
        machine.load,
        build.profile,
        plan.seed,
    )
}

/// What limits the meaning of the whole run.
pub(crate) fn caveats(summary: &Summary<'_>) -> Vec<String> {
    let Manifest { machine, build, plan, .. } = &summary.run.manifest;
    let crowded = plan.groups.iter().any(|group| {
        group.setup.producers + group.setup.workers > group.setup.cpus.unwrap_or(machine.cores)
    });
    let emulating =
        summary.cells().map(|(_, cell)| cell.contender).filter(|who| !who.emulated.is_empty());
    let emulating = emulating.unique_by(|who| &who.queue).into_group_map_by(|who| &who.emulated);
    let emulated = emulating.into_iter().sorted_by_key(|(what, _)| *what).map(|(what, queues)| {
        format!("Emulated for {}: {what}.", queues.iter().map(|who| &who.queue).join(", "))
    });
    let general = [
        (
            !build.optimised,
            "This build is unoptimised, so its speeds mean little: build with --release.",
        ),
        (
            machine.was_busy(),
            "The cores were busy just before this run. If they still were, the figures show it.",
        ),
        (crowded, "Threads outnumber cores, so the scheduler is part of what is measured."),
    ];
    general
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, text)| text.to_owned())
        .chain(emulated)
        .collect()
}
