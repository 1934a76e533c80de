//! The end of a search, as text and as JSON.

use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};
use stress_scenarios::record::{Figure, Unit};
use stress_scenarios::scenario::latency;
use stress_scenarios::work::{Work, flag_time};

use super::evidence::Measured;
use super::{Choice, Constraint, Lab, Unmet};
use crate::exit::Status;
use crate::view::conditions::repeat;
use crate::view::json::{document, merged, place};
use crate::view::table::{Table, wrap, wrap_command};
use crate::view::units::{bytes, digits, figure, plural, span};

pub(crate) type Answer = Result<Choice, Unmet>;

pub(crate) fn status(answer: &Answer) -> Status {
    match answer {
        Ok(_) => Status::Fine,
        Err(Unmet { constraint: Constraint::Machine, .. }) => Status::NoVerdict,
        Err(_) => Status::Found,
    }
}

fn time(time: Duration) -> String {
    figure(Unit::Nanoseconds, time.figure())
}

impl Measured {
    fn p99_in_words(&self) -> String {
        let Some(p99) = self.p99 else { return "-".into() };
        let interval = p99.interval().map(|(low, high)| span(Unit::Nanoseconds, low, high));
        let interval = interval.map_or(String::new(), |interval| format!(" ({interval})"));
        figure(Unit::Nanoseconds, p99.median) + &interval
    }

    fn to_json(&self) -> Value {
        let figures = json!({
            "p99_ns": self.p99,
            "rejected_share": self.rejected,
            "load": self.load,
            "runs": self.group.runs,
            "evidence": self.folder.to_string_lossy(),
        });
        merged([place(&self.group, &self.queue), figures])
    }
}

impl Choice {
    fn headroom(&self) -> String {
        let (load, rate) = (self.measured.load, latency::rate(&self.measured.group.setup));
        let per_second = |rate| figure(Unit::PerSecond, rate);
        let limit =
            self.highest_rate.map_or("the model sees no room above this rate".into(), |most| {
                let more = 100.0 * (most / rate - 1.0);
                format!("by the model the target holds up to {}/s (+{more:.0}%)", per_second(most))
            });
        format!(
            "load {} of W/T = {}/s; {limit}",
            figure(Unit::Share, load),
            per_second(rate / load)
        )
    }

    fn facts(&self) -> Table {
        let Self { measured, stop_time, .. } = self;
        let (setup, runs) = (&measured.group.setup, measured.group.runs);
        let (frames, drain_timeout) = (setup.most_frames(), setup.drain_timeout);
        let size = setup.payload.map_or("times your largest frame (--payload)".into(), |payload| {
            format!("which is {}", bytes((frames * payload) as f64))
        });
        let fewer = self.p99_with_fewer.map_or("would be overloaded, by the model".into(), |p99| {
            format!("would have a p99 of {} by the model", time(p99))
        });
        let mut table = Table::new(
            2,
            [
                "p99",
                &format!(
                    "{}: median and 95% interval of {runs} fresh runs",
                    measured.p99_in_words()
                ),
            ],
        );
        table.row(["rejected", &figure(Unit::Share, measured.rejected)]);
        table.row(["memory bound", &format!("C + W + P = {frames} frames, {size}")]);
        let (drain, stop) = (flag_time(drain_timeout), time(*stop_time));
        table.row([
            "drain timeout",
            &format!("{drain}, which leaves T_stop = {stop} of the grace period"),
        ]);
        let dropped = digits(measured.would_drop);
        table.row([
            "a shutdown drops",
            &format!("{dropped} queued jobs on average, under this load"),
        ]);
        if setup.work != Work::None {
            table.row(["headroom", &self.headroom()]);
        }
        if setup.workers > 1 {
            table.row([plural(setup.workers - 1, "worker"), fewer]);
        }
        table
    }

    fn to_text(&self) -> String {
        let Measured { queue, group, .. } = &self.measured;
        let (workers, capacity) = (plural(group.setup.workers, "worker"), group.setup.capacity);
        format!(
            "Use {queue} with {workers} and capacity {capacity}.\n{}\n\nTo repeat the evidence:\n{}",
            self.facts().to_text(),
            wrap_command(2, &repeat(group, queue)),
        )
    }

    fn to_json(&self) -> Value {
        let Measured { queue, group, would_drop, .. } = &self.measured;
        let setup = &group.setup;
        let more = json!({
            "bound_frames": setup.most_frames(),
            "bound_bytes": setup.payload.map(|payload| payload * setup.most_frames()),
            "drain_timeout_ns": setup.drain_timeout.as_nanos() as u64,
            "stop_time_ns": self.stop_time.as_nanos() as u64,
            "shutdown_would_drop": would_drop,
            "highest_rate": self.highest_rate,
            "command": repeat(group, queue),
        });
        merged([self.measured.to_json(), more])
    }
}

fn candidates(lab: &Lab<'_>) -> Table {
    let header = ["stage", "queue", "result", "workers", "capacity", "p99", "rejected", "load"];
    let mut table = Table::new(3, header);
    for (measured, unmet) in &lab.tried {
        table.row([
            measured.stage.to_string(),
            measured.queue.clone(),
            unmet.as_ref().map_or("meets".into(), |unmet| format!("misses {}", unmet.constraint)),
            measured.group.setup.workers.to_string(),
            measured.group.setup.capacity.to_string(),
            measured.p99_in_words(),
            figure(Unit::Share, measured.rejected),
            figure(Unit::Share, measured.load),
        ]);
    }
    table
}

pub(crate) fn text(answer: &Answer, lab: &Lab<'_>) -> String {
    let verdict = match answer {
        Ok(choice) => choice.to_text(),
        Err(Unmet { constraint: Constraint::Machine, reason }) => {
            wrap(0, &format!("No verdict: {reason}."))
        }
        Err(Unmet { constraint, reason }) => {
            wrap(0, &format!("Nothing fits. The constraint '{constraint}' fails: {reason}."))
        }
    };
    if lab.tried.is_empty() {
        return verdict;
    }
    let screened = (!lab.screened.is_empty()).then(|| {
        let all = lab.screened.join(", ");
        let rule = "Screening is too short to rank close queues, so the first of them is taken";
        wrap(0, &format!("{rule}. Their p99 was: {all}."))
    });
    format!(
        "{}\n\nCandidates\n{}\n\n{verdict}\n\nResults are in {}",
        lab.conditions.iter().map(|line| wrap(0, line)).join("\n"),
        [candidates(lab).to_text()].into_iter().chain(screened).join("\n"),
        lab.folder.display(),
    )
}

pub(crate) fn json(answer: &Answer, lab: &Lab<'_>) -> String {
    let unmet = |unmet: &Unmet| json!({ "constraint": unmet.constraint.to_string(), "reason": unmet.reason });
    let candidates = lab.tried.iter().map(|(measured, missed)| {
        let result =
            json!({ "stage": measured.stage.to_string(), "unmet": missed.as_ref().map(unmet) });
        merged([measured.to_json(), result])
    });
    document(json!({
        "out": lab.folder.exists().then(|| lab.folder.to_string_lossy()),
        "seed": lab.seed,
        "choice": answer.as_ref().ok().map(Choice::to_json),
        "unmet": answer.as_ref().err().map(unmet),
        "candidates": candidates.collect_vec(),
    }))
}
