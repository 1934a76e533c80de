//! A service that is filled to the brim, step by step, so that every answer is known beforehand.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use rand::Rng;
use serde::{Deserialize, Serialize};
use stress_impls::adapter::Rule;
use stress_impls::service::{Config, Outcome, Policy, Rejection, Service};

use super::lower;
use super::probe::{Probe, audit_drops};
use super::watch::{Blame, WATCH};
use crate::Subject;
use crate::accounting::unbalanced;
use crate::subject::Claims;
use crate::threads::{join_all, poll_until, spawn};

/// Callers beyond the P that may wait.
const EXTRA: usize = 2;

/// W jobs that return only on stop, C queued frames, and more callers than may wait.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overload {
    workers: usize,
    capacity: usize,
    max_waiting: usize,
    /// Whether the policy is to reject, and not to block.
    rejects: bool,
}

impl Overload {
    pub(super) fn draw(rng: &mut impl Rng) -> Self {
        let [workers, capacity, max_waiting] = [3, 5, 3].map(|most| rng.random_range(1..=most));
        Self { workers, capacity, max_waiting, rejects: rng.random_ratio(1, 4) }
    }

    pub(super) fn fits(&self, claims: &Claims) -> bool {
        [self.workers, self.capacity, self.max_waiting].iter().all(|size| (1..=64).contains(size))
            && claims.exemption(Rule::Capacity).is_none()
    }

    pub(super) fn smaller(&self) -> Vec<Self> {
        let workers = lower(self.workers, 1).map(|workers| Self { workers, ..*self });
        let capacity = lower(self.capacity, 1).map(|capacity| Self { capacity, ..*self });
        let waiting = lower(self.max_waiting, 1).map(|max_waiting| Self { max_waiting, ..*self });
        workers.chain(capacity).chain(waiting).collect()
    }

    pub(super) fn run(&self, subject: &Subject) {
        let Self { workers, capacity, max_waiting, rejects } = *self;
        let policy = if rejects { Policy::Reject } else { Policy::Block };
        let drain_timeout = Duration::from_micros(200);
        let config =
            Config { workers, capacity, max_waiting, policy, drain_timeout, ..Config::default() };
        let running = Arc::new(AtomicUsize::new(0));
        let began = running.clone();
        let service = subject.serve(&*subject.probes, config, move |_frame: Probe, stop| {
            began.fetch_add(1, SeqCst);
            _ = stop.sleep(Duration::MAX);
            Outcome::Cancelled
        });
        WATCH.blame(Blame::new(Rule::WakeUp, "although a worker could take a frame"));
        let mut accepted = 0;
        while accepted < workers + capacity && offer(&service).is_ok() {
            accepted += 1;
            poll_until(|| running.load(SeqCst) >= accepted.min(workers));
        }
        if accepted < workers + capacity {
            let message = format_args!("the service refused a frame while it owned {accepted}");
            WATCH.violate(Rule::Admission, message);
        } else {
            accepted += self.crowd(&service);
        }
        shut_down(&service);
        if let Some(seen) = unbalanced(accepted as u64, &service.counts()) {
            WATCH.violate(seen.rule, seen.message);
        }
        drop(service);
        audit_drops([0]);
    }

    /// Sends the callers to the full service, shuts it down, and says how many were accepted.
    fn crowd(&self, service: &Service<Probe>) -> usize {
        let (callers, may_wait) =
            (self.max_waiting + EXTRA, if self.rejects { 0 } else { self.max_waiting });
        let answers = thread::scope(|scope| {
            let submit = || service.submit(Probe::new(0)).map_err(|error| error.reason);
            let threads: Vec<_> = (0..callers).map(|_| spawn(scope, submit)).collect();
            WATCH
                .blame(Blame::new(Rule::Admission, "although every caller should wait or be told"));
            let answered = || threads.iter().filter(|thread| thread.is_finished()).count();
            poll_until(|| answered() + service.waiting() >= callers);
            shut_down(service);
            join_all(threads)
        });
        let count = |answer| answers.iter().filter(|given| **given == answer).count();
        let (accepted, busy) = (count(Ok(())), count(Err(Rejection::Busy)));
        if accepted > 0 {
            let message = format_args!("{accepted} more frames were accepted beyond C + W");
            WATCH.violate(Rule::MemoryBound, message);
        } else if busy != callers - may_wait || count(Err(Rejection::Closed)) != may_wait {
            let message = format_args!("{may_wait} callers may wait, but they got {answers:?}");
            WATCH.violate(Rule::Admission, message);
        }
        accepted
    }
}

/// Submits without waiting.
fn offer(service: &Service<Probe>) -> Result<(), Rejection> {
    service.submit_timeout(Probe::new(0), Duration::ZERO).map_err(|error| error.reason)
}

fn shut_down(service: &Service<Probe>) {
    WATCH.blame(Blame::new(Rule::ShutdownBound, "in shutdown, whose jobs return once stopped"));
    service.shutdown();
}

impl fmt::Display for Overload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { workers, capacity, max_waiting, rejects } = self;
        let policy = if *rejects { "reject" } else { "block" };
        write!(
            f,
            "a service with W = {workers}, C = {capacity}, P = {max_waiting} and policy {policy} is \
             filled with jobs that return only on stop, gets {} more callers and shuts down",
            max_waiting + EXTRA
        )
    }
}
