//! Clients that send commands through the service for a while.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use rand::RngCore;
use stress_impls::service::{Outcome, Rejection, Service};
use stress_impls::stop::StopToken;

use super::Trial;
use super::watched::{Kind, Watched};
use crate::Breakdown;
use crate::threads::{StartLine, join_all, spawn};
use crate::work::Jobs;

/// Six GETs and three SETs in ten commands, and what the tenth is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mix {
    /// PEXPIRE, by 1 to 8 ms.
    Expiring,
    /// PTTL, so that no key gets a deadline.
    Plain,
}

pub(super) struct Load<'a> {
    pub(super) trial: Trial<'a>,
    pub(super) watched: &'a Arc<Watched>,
    pub(super) keys: u32,
}

/// What the clients got out of one stretch of load.
pub(super) struct Window {
    pub(super) per_second: f64,
    /// The longest that any client went without a command being accepted.
    pub(super) longest_stall: Duration,
}

/// Runs the command that these random bits stand for. A key's value is the key itself.
fn execute(watched: &Watched, mix: Mix, keys: u32, bits: u64) {
    let (index, store) = (bits as u32 % keys, &watched.store);
    let (key, never_expires) = (Kind::Mix.key(index), index.is_multiple_of(8));
    match (bits >> 32) as u16 % 10 {
        0..6 => {
            let intact =
                store.get(key).map_or(!never_expires && mix == Mix::Expiring, |it| it == key);
            if !intact {
                watched.wrong_reads.fetch_add(1, Relaxed);
            }
        }
        6..9 => store.set(key, key),
        _ if mix == Mix::Plain || never_expires => _ = store.pttl(key),
        _ => _ = store.pexpire(key, 1 + (bits >> 61) as i64),
    }
}

impl Load<'_> {
    /// Runs the clients for as long as `meanwhile` takes.
    pub(super) fn run(&self, mix: Mix, meanwhile: impl FnOnce()) -> Window {
        self.run_from(Instant::now(), mix, meanwhile)
    }

    /// The same, beginning at `from`.
    pub(super) fn run_from(&self, from: Instant, mix: Mix, meanwhile: impl FnOnce()) -> Window {
        let Trial { setup, seed, .. } = self.trial;
        // Every window starts with all keys present and none with a deadline.
        (0..self.keys)
            .map(|index| Kind::Mix.key(index))
            .for_each(|it| self.watched.store.set(it, it));
        let (service, start, over) =
            (&self.serve(mix), &StartLine::default(), &AtomicBool::new(false));
        thread::scope(|scope| {
            let client = |index| {
                spawn(scope, move || {
                    start.cross();
                    send(service, seed.wrapping_add(index as u64), over)
                })
            };
            let clients = (0..setup.producers).map(client).collect();
            thread::sleep(from.saturating_duration_since(Instant::now()));
            start.release(setup.producers);
            let (began, before) = (Instant::now(), service.counts().processed);
            meanwhile();
            let (done, took) = (service.counts().processed - before, began.elapsed());
            over.store(true, Relaxed);
            service.shutdown();
            let longest_stall = join_all(clients).into_iter().max().unwrap_or_default();
            Window { per_second: done as f64 / took.as_secs_f64(), longest_stall }
        })
    }

    fn serve(&self, mix: Mix) -> Service<u64> {
        let Trial { subject, setup, seed } = self.trial;
        let (watched, keys) = (self.watched.clone(), self.keys);
        let jobs = Jobs::draw(&setup.work, 64, seed);
        let processor = move |bits, _: &StopToken| {
            execute(&watched, mix, keys, bits);
            jobs.run(bits);
            Outcome::Done
        };
        // Not `Subject::serve`: a flawed shutdown is for the shutdown scenario to name.
        let new_queue = |capacity| subject.words.whole_queue(capacity);
        Breakdown::unless(
            "starting the service",
            Service::start(setup.service(), new_queue, processor),
        )
    }
}

/// One client. Returns its longest stall.
fn send(service: &Service<u64>, seed: u64, over: &AtomicBool) -> Duration {
    let (mut rng, mut last, mut longest) = (crate::seeded(seed), Instant::now(), Duration::ZERO);
    while !over.load(Relaxed) {
        let answer = service.submit(rng.next_u64()).map_err(|refused| refused.reason);
        let now = Instant::now();
        longest = longest.max(now - last);
        match answer {
            Ok(()) => last = now,
            Err(Rejection::Busy) => thread::yield_now(),
            Err(_) => break,
        }
    }
    longest
}
