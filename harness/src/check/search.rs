//! Spending one queue's budget: rounds of every recipe, each round longer than the last.

use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;
use stress_impls::adapter::Rule;
use stress_scenarios::Subject;
use stress_scenarios::check::{Hunt, Leg, RECIPES, Recipe, Source, Wanted};

use super::chase::Lap;
use super::{Catch, Chaser, End, Finding};
use crate::trial::Launcher;

/// The time for one share of a recipe in the first round, and in the longest.
const FIRST_SHARE: Duration = Duration::from_micros(500);
const LONGEST_SHARE: Duration = Duration::from_millis(8);

/// What to look for, and for how long.
pub(crate) struct Search {
    pub(crate) rules: Vec<Rule>,
    pub(crate) budget: Duration,
    pub(crate) seed: u64,
    /// A finding for one of these rules ends a queue's check.
    pub(crate) ends_at: Vec<Rule>,
}

/// What one recipe has done on a queue.
pub(crate) struct Effort {
    /// Its place in [`RECIPES`].
    place: usize,
    /// The number of its next workload.
    next: u64,
    /// What the rounds so far have given it.
    granted: Duration,
    pub(crate) spent: Duration,
    pub(crate) episodes: u64,
}

impl Effort {
    fn new(place: usize) -> Self {
        Self { place, next: 0, granted: Duration::ZERO, spent: Duration::ZERO, episodes: 0 }
    }

    pub(crate) fn recipe(&self) -> &'static Recipe {
        &RECIPES[self.place]
    }

    fn has_tried_every_case(&self) -> bool {
        self.next >= self.recipe().cases()
    }

    /// Its leg, unless it has had its time. One that overran, as a hang does, sits out some rounds.
    fn leg(&self) -> Option<Leg> {
        let time = self.granted.saturating_sub(self.spent);
        let (source, until) = (Source::Recipe(self.place), self.recipe().cases());
        (!time.is_zero() || !self.has_tried_every_case()).then_some(Leg {
            source,
            from: self.next,
            until,
            time,
        })
    }

    fn add(&mut self, lap: Lap) {
        self.next = self.next.max(lap.at.number);
        self.spent += lap.took;
        self.episodes += lap.at.episodes;
    }
}

/// The legs that the next process runs, and the places of their efforts, from `first` on.
fn for_one_process(efforts: &[Effort], first: usize) -> (Vec<usize>, Vec<Leg>) {
    let mut due = (first..efforts.len()).filter_map(|at| Some((at, efforts[at].leg()?)));
    let opener = due.next();
    let followers = due.take_while(|(at, _)| !efforts[*at].recipe().needs_a_fresh_heap());
    opener.into_iter().chain(followers).unzip()
}

/// The check of one queue.
pub(crate) struct Checked<'a> {
    pub(crate) label: String,
    pub(crate) subject: &'a Subject,
    pub(crate) findings: Vec<Finding>,
    pub(crate) efforts: Vec<Effort>,
    pub(crate) took: Duration,
    /// Why the harness could not go on.
    pub(crate) trouble: Option<String>,
}

/// What a check says about one rule.
pub(crate) enum Verdict<'a> {
    /// No violation was found.
    Pass,
    Fail(&'a Finding),
    /// It was broken only through what the harness emulates around the queue.
    Emulation(&'a Finding),
    /// The adapter does not claim it, for this reason.
    Exempt(&'static str),
    /// The queue has none of these.
    Lacks(&'static str),
    /// The check ended before it came to this rule.
    Unchecked,
}

impl Checked<'_> {
    pub(crate) fn episodes(&self) -> u64 {
        self.efforts.iter().map(|effort| effort.episodes).sum()
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.findings.iter().any(|finding| !finding.emulated)
    }

    pub(crate) fn verdict(&self, rule: Rule) -> Verdict<'_> {
        let claims = &self.subject.claims;
        let mut means =
            self.efforts.iter().filter(|effort| effort.recipe().checks(rule)).peekable();
        if let Some(finding) = self.findings.iter().find(|finding| finding.replay.rule == rule) {
            if finding.emulated { Verdict::Emulation(finding) } else { Verdict::Fail(finding) }
        } else if let Some(reason) = claims.exemption(rule) {
            Verdict::Exempt(reason)
        } else if let Some(what) = claims.lacks_for(rule) {
            Verdict::Lacks(what)
        } else if means.peek().is_none() {
            Verdict::Lacks("workload that it can run")
        } else if self.trouble.is_none() && means.all(Effort::has_tried_every_case) {
            Verdict::Pass
        } else {
            Verdict::Unchecked
        }
    }
}

/// A search in progress.
struct Searching<'a, 's> {
    search: &'s Search,
    chaser: Chaser<'s>,
    began: Instant,
    wanted: Wanted,
    checked: Checked<'a>,
}

impl Search {
    /// Checks one queue, and calls `progress` now and then with the time spent.
    pub(crate) fn run<'a>(
        &self,
        label: String,
        subject: &'a Subject,
        launcher: &Launcher,
        progress: impl Fn(Duration),
    ) -> Result<Checked<'a>> {
        let claimed = |rule: &Rule| subject.claims.exemption(*rule).is_none();
        let rules = self.rules.iter().copied().filter(claimed).collect_vec();
        let useful =
            |recipe: &Recipe| rules.iter().any(|r| recipe.checks(*r)) && recipe.suits(subject);
        let efforts = RECIPES.iter().positions(useful).map(Effort::new);
        let (efforts, findings) = (efforts.collect(), Vec::new());
        let mut searching = Searching {
            search: self,
            chaser: Chaser { launcher, subject },
            began: Instant::now(),
            wanted: Wanted::new(rules.iter().copied()),
            checked: Checked {
                label,
                subject,
                findings,
                efforts,
                took: Duration::ZERO,
                trouble: None,
            },
        };
        let mut share = FIRST_SHARE;
        while searching.round(share)? {
            share = LONGEST_SHARE.min(2 * share);
            progress(searching.began.elapsed());
        }
        Ok(Checked { took: searching.began.elapsed(), ..searching.checked })
    }
}

impl Searching<'_, '_> {
    fn time_left(&self) -> Duration {
        self.search.budget.saturating_sub(self.began.elapsed())
    }

    /// A queue passes only once every case was tried on it, however short the budget.
    fn is_over(&self) -> bool {
        let efforts = &self.checked.efforts;
        let is_broken = |rule: &Rule| matches!(self.checked.verdict(*rule), Verdict::Fail(_));
        let failed = self.checked.has_failed();
        let is_thorough = efforts.iter().all(Effort::has_tried_every_case);
        efforts.is_empty()
            || self.wanted.rules(false).next().is_none()
            || self.search.ends_at.iter().any(is_broken)
            || self.time_left().is_zero() && (failed || is_thorough)
    }

    /// Gives each recipe a turn, in as many processes as it takes. Says whether to go on.
    fn round(&mut self, share: Duration) -> Result<bool> {
        let shares: u32 = self.checked.efforts.iter().map(|effort| effort.recipe().share).sum();
        let share = share.min(self.time_left() / shares.max(1)).max(FIRST_SHARE / 10);
        for effort in &mut self.checked.efforts {
            effort.granted += share * effort.recipe().share;
        }
        let mut first = 0;
        while !self.is_over() {
            let efforts = &mut self.checked.efforts;
            let (turns, legs) = for_one_process(efforts, first);
            let Some(last) = turns.last() else { return Ok(true) };
            let hunt = Hunt { seed: self.search.seed, wanted: self.wanted.clone(), legs };
            match self.chaser.chase(&hunt, |leg, lap| efforts[turns[leg]].add(lap))? {
                End::Clean => first = last + 1,
                End::Caught(catch) => {
                    first = turns[catch.leg];
                    self.note(*catch, first);
                }
                End::Broke(why) => {
                    self.checked.trouble = Some(why);
                    break;
                }
                End::Interrupted => break,
            }
        }
        Ok(false)
    }

    /// Keeps a catch if it is news, and moves its recipe past it.
    fn note(&mut self, catch: Catch, turn: usize) {
        let effort = &mut self.checked.efforts[turn];
        effort.add(catch.lap);
        effort.next += 1;
        effort.episodes += 1;
        let (rule, subject) = (catch.violation.rule, self.checked.subject);
        if self.wanted.cross_off(rule, catch.workload.is_emulated_on(subject)) {
            let (after, episodes) = (self.began.elapsed(), self.checked.episodes());
            // What the queue does on its own explains what was seen through the emulation.
            self.checked.findings.retain(|earlier| earlier.replay.rule != rule);
            self.checked.findings.push(Finding::new(
                subject,
                self.search.seed,
                catch,
                after,
                episodes,
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hunt_for_leaks_starts_a_process_of_its_own() {
        let efforts = (0..RECIPES.len()).map(Effort::new).collect_vec();
        let leaks = RECIPES.iter().position(|recipe| recipe.checks(Rule::WaiterMemory)).unwrap();
        assert_eq!(for_one_process(&efforts, 0).0, (0..leaks).collect_vec());
        assert_eq!(for_one_process(&efforts, leaks).0.first(), Some(&leaks));
    }
}
