//! Running workloads under a watchdog until one breaks a rule.

use std::collections::BTreeSet;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use rand::Rng;
use serde::{Deserialize, Serialize};
use stress_impls::adapter::Rule;

use super::crew::Crew;
use super::episode::Report;
use super::watch::WATCH;
use super::watchdog::{TICK, Watchdog};
use super::{RECIPES, Workload};
use crate::record::Violation;
use crate::{Breakdown, Subject};

/// A script is played this many times in a row with other pauses, or for this long.
const PLAYS: u64 = 48;
const PLAY_FOR: Duration = Duration::from_micros(600);

/// What one process is to try.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hunt {
    /// The source of every random choice.
    pub seed: u64,
    /// The violations that end it. So does any hang.
    pub wanted: Wanted,
    /// What it runs, in order.
    pub legs: Vec<Leg>,
}

/// The names of the rules that are looked for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wanted {
    own: BTreeSet<String>,
    emulated: BTreeSet<String>,
    /// Rules that were seen broken, whether looked for or not.
    seen: BTreeSet<String>,
}

impl Wanted {
    /// These rules, in the queue itself and in what the harness emulates around it.
    pub fn new(rules: impl IntoIterator<Item = Rule>) -> Self {
        let own: BTreeSet<_> = rules.into_iter().map(|rule| rule.name().to_owned()).collect();
        Self { emulated: own.clone(), own, seen: BTreeSet::new() }
    }

    /// Stops looking for `rule`, and says whether it was looked for. What was found only in the
    /// emulation is still looked for in the queue itself.
    pub fn cross_off(&mut self, rule: Rule, emulated: bool) -> bool {
        self.seen.insert(rule.name().to_owned());
        let in_emulation = self.emulated.remove(rule.name());
        if emulated { in_emulation } else { self.own.remove(rule.name()) }
    }

    /// The rules that are still looked for.
    pub fn rules(&self, emulated: bool) -> impl Iterator<Item = Rule> {
        if emulated { &self.emulated } else { &self.own }
            .iter()
            .filter_map(|name| Rule::named(name))
    }
}

/// A stretch of a hunt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leg {
    /// Where its workloads come from.
    pub source: Source,
    /// The number of its first workload.
    pub from: u64,
    /// It runs at least up to this number, whatever the time.
    pub until: u64,
    /// It starts no other workload after this long.
    pub time: Duration,
}

/// Where workloads come from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Source {
    /// The recipe at this place in [`RECIPES`].
    Recipe(usize),
    /// The same one again and again.
    Fixed(Workload),
}

impl Source {
    /// The workload with this number, if `subject` can run it.
    pub fn workload(&self, subject: &Subject, seed: u64, number: u64) -> Option<Workload> {
        match self {
            Self::Recipe(at) => RECIPES[*at].draw(subject, seed ^ (*at as u64) << 56, number),
            Self::Fixed(workload) => Some(workload.clone()),
        }
    }
}

/// How far a leg has come.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    /// The number of the workload that runs now, or would run next.
    pub number: u64,
    /// How many fresh queues the workloads before it have used.
    pub episodes: u64,
}

/// What a hunt tells as it goes.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// This workload is about to start, and is to blame if the process dies.
    Starting(Position),
    /// A leg is over.
    Finished(Position),
}

impl Hunt {
    /// A hunt for `rule` alone, which runs each of `workloads` at least once and for `time`.
    pub fn repeating(
        workloads: impl IntoIterator<Item = Workload>,
        time: Duration,
        rule: Rule,
        seed: u64,
    ) -> Self {
        let leg = |workload| Leg { source: Source::Fixed(workload), from: 0, until: 1, time };
        Self { seed, wanted: Wanted::new([rule]), legs: workloads.into_iter().map(leg).collect() }
    }

    /// Runs the legs on another thread while this one watches for hangs. Returns the violation that
    /// ended the hunt, in the workload that started last.
    pub fn run(self, subject: Subject, tell: impl Fn(Step) + Send + 'static) -> Option<Violation> {
        let seen = self.wanted.seen.iter().filter_map(|name| Rule::named(name)).collect();
        let (mut watchdog, (running, ended)) = (Watchdog::new(seen), channel::<()>());
        let drive = move || {
            let (_running, mut crew) = (running, Crew::new());
            self.legs.iter().all(|leg| self.run_leg(leg, &subject, &mut crew, &tell));
        };
        Breakdown::unless("starting a thread", thread::Builder::new().spawn(drive));
        while WATCH.found.get().is_none()
            && ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout)
        {
            if let Some(hang) = watchdog.tick() {
                WATCH.found.get_or_init(|| hang);
            }
        }
        WATCH.found.get().cloned()
    }

    /// Says whether the hunt goes on.
    fn run_leg(
        &self,
        leg: &Leg,
        subject: &Subject,
        crew: &mut Crew<Report>,
        tell: &impl Fn(Step),
    ) -> bool {
        let (began, mut at) = (Instant::now(), Position { number: leg.from, episodes: 0 });
        let mut rng = crate::seeded(self.seed ^ leg.from);
        while at.number < leg.until || began.elapsed() < leg.time {
            WATCH.beat();
            if let Some(workload) = leg.source.workload(subject, self.seed, at.number) {
                tell(Step::Starting(at));
                WATCH.want(self.wanted.rules(workload.is_emulated_on(subject)));
                let plays = if matches!(workload, Workload::Episode(_)) { PLAYS } else { 1 };
                let end = Instant::now() + PLAY_FOR;
                let goes_on =
                    |play: &u64| *play == 0 || WATCH.found.get().is_none() && Instant::now() < end;
                let seeds = (0..plays).take_while(goes_on).map(|_| {
                    WATCH.beat();
                    at.episodes += 1;
                    rng.random()
                });
                workload.run(subject, crew, seeds);
                if WATCH.found.get().is_some() {
                    return false;
                }
            }
            at.number += 1;
        }
        tell(Step::Finished(at));
        true
    }
}
