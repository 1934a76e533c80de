//! Does a cancel reach a whole tree of task groups and nothing else, and how soon is it quiet?

mod audit;
mod client;

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use rand::Rng;
use stress_impls::adapter::Rule;
use stress_impls::group::{Pool, TaskGroup};

use self::client::{Client, Stage};
use super::{Scenario, Trial, share_of_usual};
use crate::record::Better::{Higher, Lower, Neither};
use crate::record::Unit::{Count, Nanoseconds, PerSecond};
use crate::record::{Lateness, Metric, Record, Violation};
use crate::threads::{StartLine, join_all, poll_until, spawn};
use crate::work::Jobs;
use crate::{Breakdown, Setup};

/// From the call of `cancel` until the whole tree is quiet, in the trial's median episode.
const TIME: Metric =
    Metric::new("cancel_ns", "cancel to quiet", Nanoseconds, Lower).under("bound_ns");
const RATE: Metric = Metric::new("tasks_per_s", "tasks/s", PerSecond, Higher);
const TASKS: Metric = Metric::new("tasks", "waiting tasks", Count, Neither);
const BOUND: Metric = Metric::new("bound_ns", "T_stop", Nanoseconds, Neither);

/// What T_stop allows for each task and group of the tree, and for each producer that must wake.
const PER_MEMBER: Duration = Duration::from_micros(2);
const PER_PRODUCER: Duration = Duration::from_micros(100);
/// A cancel is held to be late only if it is so this many times in a row. A busy machine delays
/// some; a flaw delays them all.
const LATE_IN_A_ROW: usize = 5;

/// A tree of task groups, cancelled under load.
pub(crate) const CANCEL: Scenario = Scenario {
    name: "cancel",
    about: "a service > connection > request tree of task groups, cancelled while it grows",
    metrics: &[TIME, RATE, TASKS, BOUND],
    variants: &[("small", "small tree"), ("medium", "medium tree"), ("large", "large tree")],
    takes: |setup| setup.duration + waiting_tasks(setup) as u32 * PER_MEMBER / 4,
    witnessed: true,
    run,
    ..Scenario::USUAL
};

/// How many tasks wait for the cancel. A trial shorter than usual has fewer.
fn waiting_tasks(setup: &Setup) -> usize {
    let usual = match &*setup.variant {
        "small" => Ok(1e3),
        "medium" => Ok(1e4),
        "large" => Ok(1e5),
        other => Err(format!("none is called {other:?}")),
    };
    (Breakdown::unless("choosing the tree", usual) * share_of_usual(setup)).ceil() as usize
}

/// One tree, from its first task to its audit.
struct Episode {
    began: SystemTime,
    took: Duration,
    bound: Duration,
    violations: Vec<Violation>,
}

fn run(trial: Trial<'_>) -> Record {
    let Trial { subject, setup, seed } = trial;
    let pool = Pool::start(setup.service(), |capacity| subject.jobs.whole_queue(capacity));
    let pool = Breakdown::unless("starting the pool", pool);
    let (began, mut seeds, mut record) = (Instant::now(), crate::seeded(seed), Record::default());
    let (mut times, mut late) = (Vec::new(), Vec::new());
    while record.violations.is_empty()
        && (times.is_empty() || !late.is_empty() || began.elapsed() < setup.duration)
    {
        let mut episode = episode(Trial { seed: seeds.random(), ..trial }, &pool);
        times.push((episode.took, episode.bound));
        record.violations.append(&mut episode.violations);
        match episode.lateness() {
            Some(lateness) => late.push(lateness),
            None => late.clear(),
        }
        if late.len() == LATE_IN_A_ROW {
            let least = late.iter().min_by_key(|lateness| lateness.by).copied();
            let Episode { took, bound, .. } = episode;
            let message = format!(
                "{LATE_IN_A_ROW} cancels in a row were late; the last took {took:.1?}, and T_stop is {bound:.1?}"
            );
            record.violations.push(Violation { rule: Rule::Cancel, message, lateness: least });
        }
    }
    times.sort();
    let ((took, bound), tasks) = (times[times.len() / 2], waiting_tasks(setup));
    record.set(&TIME, took);
    record.set(&RATE, tasks as f64 / took.as_secs_f64());
    record.set(&TASKS, tasks);
    record.set(&BOUND, bound);
    record
}

fn episode(Trial { subject, setup, seed }: Trial<'_>, pool: &Pool) -> Episode {
    let (service, tasks) = (TaskGroup::new(), waiting_tasks(setup));
    let jobs = Arc::new(Jobs::draw(&setup.work, 64, seed));
    let stop_time = jobs.longest() * jobs.crowding(setup.workers);
    let stage = &Stage::new(&service, pool, &subject.parts, jobs);
    let (leave, mut rng) = (&StartLine::default(), crate::seeded(seed));
    let (began, took, clients) = thread::scope(|scope| {
        let client = |index| {
            let (share, seed) = ((tasks + index) / setup.producers, rng.random());
            spawn(scope, move || {
                let client = Client::run(stage, share, seed);
                // Ending a thread takes time that is no part of the cancel.
                leave.cross();
                client
            })
        };
        let clients = (0..setup.producers).map(client).collect();
        poll_until(|| stage.ready.load(SeqCst) == setup.producers);
        stage.grow.release(1);
        thread::sleep(Duration::from_micros(rng.random_range(0..1000)));

        stage.cancelling.store(true, SeqCst);
        let (began, called) = (SystemTime::now(), Instant::now());
        (subject.parts.cancel)(&service);
        stage.cancelled.release(0);
        service.wait();
        let took = called.elapsed();
        stage.quiet.store(true, SeqCst);
        leave.release(0);
        (began, took, join_all(clients))
    });
    let members = u32::try_from(service.totals().completed()).unwrap_or(u32::MAX);
    let waking = setup.stop_allowance + setup.producers as u32 * PER_PRODUCER;
    let violations = audit::audit(stage, clients);
    Episode { began, took, bound: stop_time + waking + members * PER_MEMBER, violations }
}

impl Episode {
    fn lateness(&self) -> Option<Lateness> {
        let by = self.took.checked_sub(self.bound)?;
        Some(Lateness { from: self.began, took: self.took, by })
    }
}
