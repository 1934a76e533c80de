//! More values inside than fit, and pushes that found no room while there was some.

use stress_impls::adapter::{Refusal, Rule};

use super::stays::{Stay, Stays};
use super::{Event, Operation, Time, Violation};

/// Push number n + C cannot end before pop number n has begun.
pub(super) fn overfilled(stays: &Stays<'_>, capacity: usize) -> Option<Violation> {
    let mut needing_room =
        stays.get(capacity..)?.iter().zip(sorted(stays.iter().map(Stay::pop_began)));
    let (excess, _) = needing_room.find(|(stay, room_made)| stay.push_ended < *room_made)?;
    let moment = excess.push_ended;
    let inside = stays.iter().rev().filter(|s| (s.push_ended..s.pop_began()).contains(&moment));
    let what =
        format!("{} items were inside at once, in room for {capacity}", inside.clone().count());
    Some(Violation::new(Rule::Capacity, what, inside.map(|stay| *stay.push)))
}

pub(super) fn falsely_full(
    history: &[Operation],
    stays: &Stays<'_>,
    capacity: usize,
) -> Option<Violation> {
    let mut refused = (history.iter())
        .filter(|call| matches!(call.event, Event::Push(_, Err(Refusal::Full | Refusal::TimedOut))))
        .peekable();
    refused.peek()?;
    let spans = possibly_full(history, stays, capacity.checked_sub(1)?);
    let push = refused.find(|push| {
        let started = spans.partition_point(|(from, _)| *from <= push.ended);
        spans[..started].last().is_none_or(|(_, until)| *until < push.began)
    })?;
    let nearby = stays.iter().filter(|s| s.push.began <= push.ended && push.began <= s.pop_ended());
    let what = format!("a push found no room although fewer than {capacity} items were inside");
    let shown = [*push].into_iter().chain(nearby.flat_map(Stay::operations));
    Some(Violation::new(Rule::TrueFull, what, shown))
}

/// The closed spans in which more than `others` values could be inside: from the start of push
/// number n + `others` to the end of pop number n. Both their starts and their ends ascend.
///
/// A push may reserve its room and only then meet a close or a stop, so it counts while it lasts.
fn possibly_full(history: &[Operation], stays: &Stays<'_>, others: usize) -> Vec<(Time, Time)> {
    let turned_away = Vec::from_iter(history.iter().filter(|call| {
        matches!(call.event, Event::Push(_, Err(Refusal::Closed | Refusal::Stopped)))
    }));
    let taken = stays.iter().map(|stay| stay.push.began).chain(turned_away.iter().map(|c| c.began));
    let freed = stays.iter().map(Stay::pop_ended).chain(turned_away.iter().map(|call| call.ended));
    let filled = sorted(taken).into_iter().skip(others);
    filled.zip(sorted(freed)).filter(|(from, until)| from <= until).collect()
}

fn sorted(times: impl Iterator<Item = Time>) -> Vec<Time> {
    let mut times = Vec::from_iter(times);
    times.sort_unstable();
    times
}
