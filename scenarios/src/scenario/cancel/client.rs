//! A producer: it opens connections and requests, and keeps its own account of their tasks.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

use rand::Rng;
use rand_pcg::Pcg64Mcg;
use stress_impls::group::{Figures, Handle, LaunchError, Pool, Promise, TaskGroup};
use stress_impls::service::Outcome;

use crate::parts::Parts;
use crate::threads::StartLine;
use crate::work::Jobs;

/// Requests to a connection, and tasks to a request, in the part of the tree that waits.
const FAN_OUT: usize = 10;
/// Connections that a client adds at most, should the cancel be long in coming.
const MOST_ADDED: usize = 1000;

/// What the threads of an episode share.
pub(super) struct Stage<'a> {
    pub(super) service: &'a Handle,
    pool: &'a Pool,
    parts: &'a Parts,
    jobs: Arc<Jobs>,
    /// Clients whose waiting tasks are all in place.
    pub(super) ready: AtomicUsize,
    pub(super) grow: StartLine,
    /// Set before the service is cancelled.
    pub(super) cancelling: AtomicBool,
    /// Opens when that call has returned.
    pub(super) cancelled: StartLine,
    /// Set when the wait for the service has returned.
    pub(super) quiet: Arc<AtomicBool>,
}

impl<'a> Stage<'a> {
    pub(super) fn new(
        service: &'a Handle,
        pool: &'a Pool,
        parts: &'a Parts,
        jobs: Arc<Jobs>,
    ) -> Self {
        let (ready, grow, cancelling, cancelled, quiet) = Default::default();
        Self { service, pool, parts, jobs, ready, grow, cancelling, cancelled, quiet }
    }
}

/// What a request's tasks themselves say.
#[derive(Default)]
pub(super) struct Account {
    pub(super) figures: Figures,
    /// Tasks that were still running when the service was said to be quiet.
    pub(super) left_behind: u64,
}

pub(super) struct Request {
    pub(super) group: TaskGroup,
    pub(super) account: Arc<Mutex<Account>>,
    /// Tasks that the group admitted, and that it refused.
    pub(super) admitted: u64,
    pub(super) rejected: u64,
    waiting: Vec<Promise>,
}

pub(super) struct Connection {
    pub(super) group: TaskGroup,
    pub(super) requests: Vec<Request>,
    pub(super) rejected: u64,
}

pub(super) struct Client {
    pub(super) connections: Vec<Connection>,
    /// Connections that the service refused.
    pub(super) rejected: u64,
    /// Groups with work left that a cancel above them did not reach.
    pub(super) missed: usize,
    /// Groups that a cancel beside or below them did reach.
    pub(super) hit: usize,
    rng: Pcg64Mcg,
}

impl Client {
    /// Sets up `waiting` tasks, adds more until the cancel, and then confirms it.
    pub(super) fn run(stage: &Stage<'_>, waiting: usize, seed: u64) -> Self {
        let rng = crate::seeded(seed);
        let mut client = Self { connections: Vec::new(), rejected: 0, missed: 0, hit: 0, rng };
        client.park(stage, waiting);
        stage.ready.fetch_add(1, SeqCst);
        stage.grow.cross();
        client.grow(stage);
        stage.cancelled.cross();
        client.confirm(stage);
        client
    }

    fn connect(&mut self, stage: &Stage<'_>) -> Option<Connection> {
        let group = stage.service.child().inspect_err(|_| self.rejected += 1).ok()?;
        Some(Connection { group, requests: Vec::new(), rejected: 0 })
    }

    /// Makes tasks that wait for the cancel and need no worker, as if for a peer's reply.
    fn park(&mut self, stage: &Stage<'_>, mut left: usize) {
        while left > 0
            && let Some(mut connection) = self.connect(stage)
        {
            while left > 0
                && connection.requests.len() < FAN_OUT
                && let Some(request) = connection.request()
            {
                request
                    .waiting
                    .extend((0..left.min(FAN_OUT)).flat_map(|_| request.group.promise()));
                request.admitted = request.waiting.len() as u64;
                left = left.saturating_sub(FAN_OUT);
            }
            self.connections.push(connection);
        }
    }

    /// Serves short connections on the pool. The newest is always open, for the cancel to find.
    fn grow(&mut self, stage: &Stage<'_>) {
        for added in 0..MOST_ADDED {
            let Some(mut connection) = self.connect(stage) else { return };
            if let Some(previous) = self.connections.last().filter(|_| added > 0) {
                previous.groups().for_each(|group| group.close());
            }
            for _ in 0..self.rng.random_range(1..4) {
                let Some(request) = connection.request() else { break };
                (0..self.rng.random_range(1..4))
                    .for_each(|_| request.spawn(stage, self.rng.random()));
            }
            self.maybe_cancel_part(stage, &connection);
            self.connections.push(connection);
        }
    }

    /// Now and then cancels `connection` or its first request, and looks at who heard of it.
    fn maybe_cancel_part(&mut self, stage: &Stage<'_>, connection: &Connection) {
        let (target, mut spared) = match (self.rng.random_range(0..16), &connection.requests[..]) {
            (0, _) => (&connection.group, Vec::new()),
            (1, [first, rest @ ..]) => {
                let others = rest.iter().map(|request| &request.group).chain([&connection.group]);
                (&first.group, others.collect())
            }
            _ => return,
        };
        (stage.parts.cancel)(target);
        if spared.is_empty() {
            self.missed += connection.groups().filter(|group| is_missed(group)).count();
        }
        // The oldest connection waits, so nothing but the service's cancel may reach it.
        let sibling = self.connections.first().filter(|first| first.waits());
        spared.extend(sibling.map(|sibling| &sibling.group));
        let spared = spared.into_iter().map(|group| &**group).chain([stage.service]);
        let hit = spared.filter(|group| group.token().stop_requested()).count();
        // Read afterwards: if it is still unset, no cancel of the service had begun.
        if !stage.cancelling.load(SeqCst) {
            self.hit += hit;
        }
    }

    fn confirm(&mut self, stage: &Stage<'_>) {
        for connection in &mut self.connections {
            for group in connection.groups().filter(|group| is_missed(group)) {
                self.missed += 1;
                // So that the episode ends, with a finding and not with a hang.
                group.cancel();
            }
            for request in connection.requests.iter_mut().filter(|it| !it.waiting.is_empty()) {
                let mut account = request.account.lock().unwrap();
                for promise in request.waiting.drain(..) {
                    account.enter(Outcome::Cancelled, &stage.quiet);
                    promise.settle((stage.parts.answer)(Outcome::Cancelled));
                }
            }
        }
    }
}

/// Whether a cancel from above, which has returned, should have reached `group` and did not.
fn is_missed(group: &Handle) -> bool {
    !group.token().stop_requested() && group.completion().ending().is_none()
}

impl Account {
    fn enter(&mut self, outcome: Outcome, quiet: &AtomicBool) {
        self.figures.count(outcome.into());
        self.left_behind += u64::from(quiet.load(SeqCst));
    }
}

impl Connection {
    fn request(&mut self) -> Option<&mut Request> {
        let group = self.group.child().inspect_err(|_| self.rejected += 1).ok()?;
        let (account, waiting) = Default::default();
        Some(self.requests.push_mut(Request { group, account, admitted: 0, rejected: 0, waiting }))
    }

    fn groups(&self) -> impl Iterator<Item = &TaskGroup> {
        self.requests.iter().map(|request| &request.group).chain([&self.group])
    }

    fn waits(&self) -> bool {
        self.requests.iter().any(|request| !request.waiting.is_empty())
    }
}

impl Request {
    fn spawn(&mut self, stage: &Stage<'_>, number: u64) {
        let (account, jobs, quiet) =
            (self.account.clone(), stage.jobs.clone(), stage.quiet.clone());
        let answer = stage.parts.answer;
        let spawned = stage.pool.spawn(&self.group, move |stop| {
            let outcome = if stop.stop_requested() {
                Outcome::Cancelled
            } else {
                jobs.run(number);
                if number.is_multiple_of(16) { Outcome::Failed } else { Outcome::Done }
            };
            account.lock().unwrap().enter(outcome, &quiet);
            answer(outcome)
        });
        match spawned {
            Ok(()) => self.admitted += 1,
            Err(LaunchError::Closed(_)) => self.rejected += 1,
            Err(LaunchError::Failed(_)) => std::thread::yield_now(),
        }
    }
}
