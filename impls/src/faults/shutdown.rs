//! Shutdown's steps in a wrong order, or with one left out.

use std::time::Instant;

use super::Fault;
use crate::adapter::Rule;
use crate::service::{Sequence, Steps};

fn drop_leftovers(steps: &mut dyn Steps) {
    let left = steps.take_leftovers();
    steps.count_dropped(left);
}

/// Services that shut down wrongly, whatever their queue.
pub const SHUTDOWN_FAULTS: &[Fault<Sequence>] = &[
    Fault {
        name: "join-before-close",
        about: "shutdown joins the workers before it closes their queue",
        breaks: Rule::ShutdownBound,
        part: Sequence(|steps| {
            steps.request_stop();
            steps.join();
            steps.close_input();
            drop_leftovers(steps);
        }),
    },
    Fault {
        name: "uncounted-drops",
        about: "shutdown takes out the queued frames without counting them",
        breaks: Rule::Accounting,
        part: Sequence(|steps| {
            steps.close_input();
            steps.wait_for_workers(steps.deadline());
            steps.take_leftovers();
            steps.request_stop();
            steps.join();
        }),
    },
    Fault {
        name: "stop-before-drain",
        about: "shutdown requests the stop before the work has had its time",
        breaks: Rule::DrainTime,
        part: Sequence(|steps| {
            steps.close_input();
            steps.request_stop();
            steps.wait_for_workers(steps.deadline());
            drop_leftovers(steps);
            steps.join();
        }),
    },
    Fault {
        name: "sleeps-out-drain",
        about: "shutdown sleeps for the drain timeout instead of waiting for the workers",
        breaks: Rule::ShutdownPrompt,
        part: Sequence(|steps| {
            steps.close_input();
            let deadline = steps.deadline().unwrap_or_else(Instant::now);
            std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
            steps.wait_for_workers(Some(deadline));
            drop_leftovers(steps);
            steps.request_stop();
            steps.join();
        }),
    },
    Fault {
        name: "stop-never-heard",
        about: "the jobs never hear of the stop request, so they ignore it",
        breaks: Rule::ShutdownBound,
        part: Sequence(|steps| {
            steps.close_input();
            steps.wait_for_workers(steps.deadline());
            drop_leftovers(steps);
            steps.join();
            steps.request_stop();
        }),
    },
];
