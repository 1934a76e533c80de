//! One hunt in one child process.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use stress_impls::adapter::Rule;
use stress_scenarios::Subject;
use stress_scenarios::check::{Hunt, Position, Workload};
use stress_scenarios::record::Violation;

use crate::trial::{Event, Launcher, Reply, Request, marked};

/// How long a child may be silent beyond a leg's time. Its own watchdog speaks long before.
const PATIENCE: Duration = Duration::from_secs(60);

/// Starts hunts on one queue.
#[derive(Clone, Copy)]
pub(crate) struct Chaser<'a> {
    pub(crate) launcher: &'a Launcher,
    pub(crate) subject: &'a Subject,
}

/// How far a leg came, and in what time.
#[derive(Clone, Copy)]
pub(crate) struct Lap {
    pub(crate) at: Position,
    pub(crate) took: Duration,
}

/// A violation, and the workload that showed it.
pub(crate) struct Catch {
    pub(crate) violation: Violation,
    pub(crate) workload: Workload,
    /// The place of its leg in the hunt.
    pub(crate) leg: usize,
    pub(crate) lap: Lap,
}

/// How a hunt ended.
pub(crate) enum End {
    Clean,
    Caught(Box<Catch>),
    /// Something went wrong that says nothing about the queue.
    Broke(String),
    Interrupted,
}

impl Chaser<'_> {
    /// Runs `hunt`, and tells `leg_done` of each leg that ends with no violation.
    pub(crate) fn chase(&self, hunt: &Hunt, mut leg_done: impl FnMut(usize, Lap)) -> Result<End> {
        let marker = tempfile::NamedTempFile::new().context("making a temporary file")?;
        let (queue, path) = (self.subject.name.clone(), marker.path().to_owned());
        let mut child =
            self.launcher.start(&Request::Hunt { queue, hunt: hunt.clone(), marker: path })?;
        let mut leg = 0;
        let (violation, took) = loop {
            let began = Instant::now();
            let time = hunt.legs.get(leg).map_or(Duration::ZERO, |leg| leg.time);
            let violation = match child.next(time + PATIENCE)? {
                Event::Reply(Reply::LegDone(at)) => {
                    leg_done(leg, Lap { at, took: began.elapsed() });
                    leg += 1;
                    continue;
                }
                Event::Reply(Reply::HuntOver) => return Ok(End::Clean),
                Event::Reply(Reply::Caught(violation)) => violation,
                Event::Reply(other) => bail!("a hunt answered with {other:?}"),
                Event::Crashed(how) => Violation::new(Rule::NoCrash, how),
                Event::Hung(why) | Event::Broke(why) => return Ok(End::Broke(why)),
                Event::Interrupted => return Ok(End::Interrupted),
            };
            break (violation, began.elapsed());
        };
        drop(child);
        // A damaged heap may bring the process down between workloads, or after the last.
        let at = marked(marker.as_file());
        let blamed = at.ok().and_then(|at| {
            (0..hunt.legs.len().min(leg + 1)).rev().find_map(|leg| {
                let workload =
                    hunt.legs[leg].source.workload(self.subject, hunt.seed, at.number)?;
                Some((leg, workload, Lap { at, took }))
            })
        });
        Ok(match blamed {
            Some((leg, workload, lap)) => {
                End::Caught(Box::new(Catch { violation, workload, leg, lap }))
            }
            None => End::Broke(format!("before any workload: {}", violation.message)),
        })
    }
}
