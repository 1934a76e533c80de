//! Values out of order, and pops that found nothing while something was inside.

use stress_impls::adapter::{PopError, Rule};

use super::stays::{Stay, Stays};
use super::{Event, Operation, Time, Violation};

pub(super) fn violations(
    history: &[Operation],
    stays: &Stays<'_>,
) -> impl Iterator<Item = Violation> {
    let lingering = Lingering::of(stays);
    let occupied = lingering.occupied();
    let missed = |rule, answers: &[PopError]| {
        let mut gave_up = (history.iter())
            .filter(|call| matches!(call.event, Event::Pop(Err(why)) if answers.contains(&why)));
        let pop = gave_up.find(|pop| {
            let started = occupied.partition_point(|(from, _)| *from < pop.began);
            occupied[..started].last().is_some_and(|(_, until)| pop.ended < *until)
        })?;
        let what = "a pop found nothing although the queue was never empty during the call";
        let covering = lingering.covering(pop).flat_map(Stay::operations);
        Some(Violation::new(rule, what.into(), [*pop].into_iter().chain(covering)))
    };
    let found = [
        early_leavers(stays).find_map(|stay| lingering.overtaken_by(stay)),
        missed(Rule::TrueEmpty, &[PopError::Empty, PopError::TimedOut]),
        missed(Rule::Stop, &[PopError::Stopped]),
    ];
    found.into_iter().flatten()
}

/// The stays that ended before the pop of a value whose push ended sooner. Only these can have
/// overtaken, and picking them out spares the rest a search.
fn early_leavers<'a>(stays: &'a [Stay<'a>]) -> impl Iterator<Item = &'a Stay<'a>> {
    let mut latest = 0;
    stays.iter().filter(move |stay| {
        latest = stay.pop_began().max(latest);
        stay.pop_ended() < latest
    })
}

/// The stays whose pop began later than that of every value pushed before. Both the ends of their
/// pushes and the starts of their pops ascend, and no other stay can prove more than one of these.
struct Lingering<'a>(Vec<&'a Stay<'a>>);

impl<'a> Lingering<'a> {
    fn of(stays: &'a [Stay<'a>]) -> Self {
        let mut latest = 0;
        let outlasts = |stay: &&Stay<'_>| {
            let before = latest;
            latest = stay.pop_began().max(before);
            latest > before
        };
        Self(stays.iter().filter(outlasts).collect())
    }

    /// Of the values that were in before `time`, the one that stayed longest.
    fn in_before(&self, time: Time) -> Option<&'a Stay<'a>> {
        self.0[..self.0.partition_point(|stay| stay.push_ended < time)].last().copied()
    }

    fn overtaken_by(&self, later: &Stay<'_>) -> Option<Violation> {
        let earlier = self.in_before(later.push.began)?;
        (later.pop_ended() < earlier.pop_began()).then(|| {
            let what = format!("{} overtook {}, which came first", later.value, earlier.value);
            Violation::new(Rule::Order, what, earlier.operations().chain(later.operations()))
        })
    }

    /// The open spans in which some value was certainly inside, in order and merged.
    fn occupied(&self) -> Vec<(Time, Time)> {
        let mut spans: Vec<(Time, Time)> = Vec::new();
        for stay in self.0.iter().filter(|stay| stay.push_ended < stay.pop_began()) {
            match spans.last_mut() {
                Some((_, until)) if stay.push_ended < *until => *until = stay.pop_began(),
                _ => spans.push((stay.push_ended, stay.pop_began())),
            }
        }
        spans
    }

    /// The fewest stays that cover `call`, which must lie within an occupied span.
    fn covering(&self, call: &Operation) -> impl Iterator<Item = &'a Stay<'a>> {
        std::iter::successors(self.in_before(call.began), |stay| {
            self.in_before(stay.pop_began()).filter(|_| stay.pop_began() <= call.ended)
        })
    }
}
