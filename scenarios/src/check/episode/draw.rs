//! Seeded scripts.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::{Actor, Ending, Episode, Placement};
use crate::check::call::{How, Side};
use crate::check::hand::Layer;
use crate::subject::Claims;

/// A kind of episode. Each leaves most calls out, so that a fault in one call does not end them all.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::check) enum Style {
    /// Untimed calls, with this ending.
    Ends(Ending),
    /// Two threads that start together, for races that last nanoseconds.
    Duel,
    /// A polling thread that loses its core in mid-call to the other.
    Ambush,
    /// Non-blocking calls only, with an end in mid-flight.
    Polling,
    /// Timeouts that expire about when the other side comes.
    Timeouts,
    /// Waiters that leave while others stay.
    Quitters,
    /// Timeouts of `Duration::MAX`.
    Forever,
    /// Many items, with no pauses.
    Stream,
}

fn one_of<T: Copy>(rng: &mut impl Rng, choices: &[T]) -> T {
    *choices.choose(rng).expect("there is a choice")
}

impl Style {
    pub(in crate::check) const CLOSE: Self = Self::Ends(Ending::Close);
    pub(in crate::check) const DROP: Self = Self::Ends(Ending::Drop);
    pub(in crate::check) const STOP: Self = Self::Ends(Ending::Stop);
    pub(in crate::check) const QUOTA: Self = Self::Ends(Ending::Quota);

    /// A script in this style, unless the queue lacks what the style is about.
    pub(in crate::check) fn draw(
        self,
        rng: &mut impl Rng,
        layer: Layer,
        claims: &Claims,
    ) -> Option<Episode> {
        let leading = one_of(rng, &Side::BOTH);
        let ending = self.ending(rng, leading, claims)?;
        let (capacity, quota) = match self {
            Self::Stream => (one_of(rng, &[1, 2, 3, 4, 8, 33]), rng.random_range(20..200)),
            Self::Quitters | Self::Ambush => {
                (one_of(rng, &[1, 1, 2, 3]), one_of(rng, &[1, 1, 1, 2]))
            }
            Self::Timeouts => (one_of(rng, &[1, 1, 2, 4]), one_of(rng, &[1, 2, 4, 16])),
            _ => (one_of(rng, &[1, 1, 2, 2, 3, 4, 8]), one_of(rng, &[0, 1, 1, 1, 2, 2, 3, 5])),
        };
        // Mostly such that the followers have to wait from the start.
        let prefill = if rng.random_ratio(3, 4) {
            leading.pick(0, capacity)
        } else {
            rng.random_range(0..=capacity)
        };
        let placement = match self {
            Self::Duel => Placement::Duel,
            Self::Ambush => Placement::Ambush,
            _ => Placement::Free,
        };
        let mut cast = |side: Side| -> Vec<_> {
            let counts: &[usize] = match self {
                _ if placement != Placement::Free || !side.can_clone(claims) => &[1],
                Self::Quitters if side == leading => &[1],
                Self::Quitters => &[2, 2, 3],
                Self::Stream => &[1, 2, 2, 3],
                _ => &[1, 1, 1, 1, 2, 2, 2, 3, 4],
            };
            let quits = |at| self == Self::Quitters && side != leading && at > 0;
            (0..one_of(rng, counts)).map(|at| self.actor(rng, side, quits(at), claims)).collect()
        };
        let (mut leaders, followers) = (cast(leading), cast(leading.other()));
        if self == Self::Quitters {
            leaders[0].pause = one_of(rng, &[30, 100, 200]);
        }
        let settles = match self {
            Self::Quitters => true,
            Self::Polling | Self::Duel | Self::Ambush => false,
            _ => rng.random(),
        };
        let (recorded, glances) = (rng.random_ratio(1, 3), rng.random_ratio(1, 3));
        Some(Episode {
            layer,
            capacity,
            prefill,
            leading,
            quota,
            leaders,
            followers,
            ending,
            settles,
            recorded,
            glances,
            placement,
        })
    }

    fn ending(self, rng: &mut impl Rng, leading: Side, claims: &Claims) -> Option<Ending> {
        let endings = match self {
            Self::Ends(ending) => vec![ending],
            Self::Duel => {
                [[Ending::Close, Ending::Drop].repeat(3), vec![Ending::Quota, Ending::Stop]]
                    .concat()
            }
            Self::Polling | Self::Quitters | Self::Ambush => vec![Ending::Close, Ending::Drop],
            _ => vec![Ending::Close, Ending::Drop, Ending::Quota],
        };
        let offered: Vec<_> =
            endings.into_iter().filter(|e| e.is_offered(leading, claims)).collect();
        offered.choose(rng).copied()
    }

    fn actor(self, rng: &mut impl Rng, side: Side, quits: bool, claims: &Claims) -> Actor {
        let length = if quits { 1 } else { one_of(rng, &[1, 1, 2]) };
        let calls = (0..length).map(|_| {
            let timed = How::Timed(rng.random_range(1..=60));
            let forms: &[How] = match self {
                Self::Polling | Self::Ambush => &[How::Try],
                Self::Timeouts => &[timed, timed, timed, How::Block, How::Try],
                Self::Quitters if quits => &[timed, timed, How::Stoppable, How::Block],
                Self::Quitters => &[How::Block],
                Self::Forever => &[How::Forever, How::Block],
                Self::Ends(Ending::Stop) => &[How::Stoppable, How::Stoppable, How::Try],
                Self::Ends(_) => &[How::Block, How::Block, How::Block, How::Try],
                Self::Stream | Self::Duel => &[How::Block, How::Try],
            };
            let offered: Vec<_> = forms.iter().filter(|how| how.is_offered(side, claims)).collect();
            offered.choose(rng).map_or(How::Try, |how| **how)
        });
        let calls = calls.collect();
        let pauses: &[u16] = match self {
            Self::Stream | Self::Ambush => &[0],
            Self::Duel => &[0, 0, 1],
            Self::Timeouts => &[0, 0, 20, 150],
            Self::Quitters if quits => &[0],
            Self::Quitters => &[0, 30],
            _ => &[0, 0, 0, 1, 1, 3, 3, 10, 40],
        };
        Actor { calls, pause: one_of(rng, pauses), quits }
    }
}
