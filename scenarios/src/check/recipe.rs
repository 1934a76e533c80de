//! The means of the hunt: families of seeded workloads.

use rand::Rng;
use stress_impls::adapter::Rule::{self, *};

use super::Workload;
use super::episode::Style;
use super::hand::Layer;
use super::overload::Overload;
use super::sample::Sample;
use super::solo::Solo;
use super::vigil::{self, Kind, Vigil};
use crate::scenario::{cancel, expiry, integrity, shutdown};
use crate::{Scenario, Subject};

/// A family of workloads.
pub struct Recipe {
    /// Its name in results.
    pub name: &'static str,
    /// Its part of the budget, relative to the other recipes'.
    pub share: u32,
    /// The rules that it can find broken, beside [`Rule::NoCrash`].
    rules: &'static [Rule],
    family: Family,
}

enum Family {
    Solo,
    Episodes(Style),
    Vigils(&'static [Kind]),
    Overload,
    Samples(&'static Scenario),
}

#[rustfmt::skip]
const OF_EPISODES: &[Rule] = &[
    Capacity, Order, ExactlyOnce, DropOnce, HandBack, TrueFull, TrueEmpty, Length, CloseRefuses,
    CloseDrains, CloseWakes, Stop, Drain, Deadline, WakeUp,
];
const OF_OVERLOAD: &[Rule] = &[Admission, MemoryBound, Accounting, ShutdownBound];
const OF_SHUTDOWN: &[Rule] = &[Accounting, DrainTime, ShutdownBound, ShutdownPrompt];
const OF_RESTS: &[Rule] = &[IdleCpu, WakeUp, CloseWakes, Stop, Drain, Deadline];

const fn recipe(name: &'static str, share: u32, rules: &'static [Rule], family: Family) -> Recipe {
    Recipe { name, share, rules, family }
}

const fn episodes(name: &'static str, share: u32, style: Style) -> Recipe {
    recipe(name, share, OF_EPISODES, Family::Episodes(style))
}

/// Every recipe, those first that find the most in the least time.
pub const RECIPES: &[Recipe] = &[
    recipe("model", 4, OF_EPISODES, Family::Solo),
    episodes("ends-by-close", 6, Style::CLOSE),
    episodes("ends-by-drop", 6, Style::DROP),
    episodes("ends-by-quota", 6, Style::QUOTA),
    episodes("ends-by-stop", 3, Style::STOP),
    episodes("duels", 14, Style::Duel),
    episodes("ambushes", 16, Style::Ambush),
    episodes("polling", 5, Style::Polling),
    episodes("quitters", 8, Style::Quitters),
    episodes("streams", 8, Style::Stream),
    episodes("timeouts", 8, Style::Timeouts),
    recipe("overload", 1, OF_OVERLOAD, Family::Overload),
    recipe("resting", 2, OF_RESTS, Family::Vigils(vigil::RESTS)),
    recipe("resting-for-ever", 1, OF_RESTS, Family::Vigils(vigil::FOREVER)),
    episodes("for-ever", 1, Style::Forever),
    recipe("vain-wakes", 3, &[Deadline], Family::Vigils(vigil::TEASED)),
    recipe("shutdown", 2, OF_SHUTDOWN, Family::Samples(&shutdown::SHUTDOWN)),
    recipe("cancel", 2, &[Cancel, GroupFigures], Family::Samples(&cancel::CANCEL)),
    recipe("expiry", 2, &[Expiry, LiveKey], Family::Samples(&expiry::EXPIRY)),
    recipe(
        "integrity",
        2,
        &[ExactlyOnce, Order, Accounting],
        Family::Samples(&integrity::INTEGRITY),
    ),
    recipe("expired-timeouts", 3, &[WaiterMemory, WakeUp], Family::Vigils(vigil::EXPIRES)),
];

impl Recipe {
    /// Whether it can find `rule` broken.
    pub fn checks(&self, rule: Rule) -> bool {
        rule == NoCrash || self.rules.contains(&rule)
    }

    /// Whether its workloads are short episodes of a few threads.
    pub fn is_short(&self) -> bool {
        matches!(self.family, Family::Episodes(style) if style != Style::Stream)
    }

    /// Whether it must come first in its process: a leak hides in the heap that others have freed.
    pub fn needs_a_fresh_heap(&self) -> bool {
        self.rules.contains(&WaiterMemory)
    }

    /// How many workloads, from the first, it takes to have tried each of its cases.
    pub fn cases(&self) -> u64 {
        match self.family {
            Family::Solo => 64,
            Family::Episodes(_) => 4,
            Family::Vigils(kinds) => 2 * kinds.len() as u64,
            Family::Overload => 1,
            Family::Samples(scenario) => scenario.variants.len().max(1) as u64,
        }
    }

    /// Whether `subject` can run any of its workloads.
    pub fn suits(&self, subject: &Subject) -> bool {
        (0..64).any(|number| self.draw(subject, 0, number).is_some())
    }

    /// The workload with this number, unless `subject` lacks a call that it would make.
    pub fn draw(&self, subject: &Subject, seed: u64, number: u64) -> Option<Workload> {
        let rng = &mut crate::seeded(crate::seeded(seed).random::<u64>() ^ number);
        let layer = if number % 5 == 4 { Layer::Whole } else { Layer::Bare };
        let claims = &layer.claims(subject);
        let workload = match self.family {
            Family::Solo => Workload::Solo(Solo::draw(rng, layer, claims)),
            Family::Episodes(style) => Workload::Episode(style.draw(rng, layer, claims)?),
            Family::Vigils(kinds) => Workload::Vigil(Vigil::nth(kinds, number as usize)),
            Family::Overload => Workload::Overload(Overload::draw(rng)),
            Family::Samples(scenario) => {
                Workload::Sample(Sample::draw(rng, scenario, number as usize, subject))
            }
        };
        workload.fits(subject).then_some(workload)
    }
}
