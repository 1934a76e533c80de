//! A few threads on a fresh queue, scripted so that on a sound one all of them come to an end.
//!
//! One side leads: each leader moves its quota of items. The other side follows for as long as it
//! takes. The first leader then ends the episode.

mod draw;
mod judge;
mod play;
mod stage;

use std::fmt;

pub(super) use draw::Style;
use serde::{Deserialize, Serialize};
pub(super) use stage::Report;

use super::call::{How, Side};
use super::hand::Layer;
use super::watch::SEATS;
use super::{LARGEST_CAPACITY, lower};
use crate::subject::Claims;

/// Producer `n` numbers its items from `n` times this. The items put in beforehand come last.
const LANE: usize = 1000;

/// The script of one episode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    pub(super) layer: Layer,
    capacity: usize,
    /// How many items are queued before the threads start.
    prefill: usize,
    leading: Side,
    /// How many items each leader moves.
    quota: usize,
    leaders: Vec<Actor>,
    followers: Vec<Actor>,
    ending: Ending,
    /// Whether the end waits until all is quiet, so that it cannot make up for a lost wake-up.
    settles: bool,
    /// Whether calls are timestamped for the history checker. That can hide races.
    recorded: bool,
    /// Whether threads read `len` between calls.
    glances: bool,
    placement: Placement,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Actor {
    /// The forms of its calls, in rotation.
    calls: Vec<How>,
    /// The longest of its random pauses before an item, in microseconds.
    pause: u16,
    /// Whether it leaves after one call, whatever the answer. If that call is stoppable, its stop
    /// comes with the first leader's first item.
    quits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Ending {
    /// The followers have quotas too, and every handle stays alive.
    Quota,
    Close,
    /// The leaders drop their handles.
    Drop,
    Stop,
}

/// Where and when the threads run. All but the first are for two threads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Placement {
    Free,
    /// They get a core each, and start within a microsecond of each other.
    Duel,
    /// They share a core. The follower polls and never yields, and the leader sleeps before each
    /// item, so that it takes the core away at any instruction of the follower's call.
    Ambush,
}

impl Ending {
    fn is_offered(self, leading: Side, claims: &Claims) -> bool {
        match self {
            Self::Quota => true,
            Self::Close => leading.can_close(claims),
            Self::Drop => claims.disconnects,
            Self::Stop => Side::BOTH.iter().all(|side| How::Stoppable.is_offered(*side, claims)),
        }
    }
}

impl Episode {
    fn sides(&self) -> [(Side, &[Actor]); 2] {
        [(self.leading, &self.leaders), (self.leading.other(), &self.followers)]
    }

    /// Whether the queue has all that the script calls, and the script is bound to end.
    pub(super) fn fits(&self, claims: &Claims) -> bool {
        let side_fits = |(side, actors): (Side, &[Actor])| {
            let may_quit = |at| at > 0 && side != self.leading && self.ending != Ending::Quota;
            (1..=if side.can_clone(claims) { SEATS } else { 1 }).contains(&actors.len())
                && actors.iter().enumerate().all(|(at, Actor { calls, quits, .. })| {
                    !calls.is_empty()
                        && calls.iter().all(|how| how.is_offered(side, claims))
                        && calls.iter().all(|how| !matches!(how, How::Timed(100_000..)))
                        && (!quits || may_quit(at))
                })
        };
        self.sides().into_iter().all(side_fits)
            && self.ending.is_offered(self.leading, claims)
            && (1..=LARGEST_CAPACITY).contains(&self.capacity)
            && self.prefill <= self.capacity
            && (self.placement == Placement::Free || self.leaders.len() + self.followers.len() == 2)
            && self.quota < LANE
            && self.quota * self.leaders.len() + self.capacity + 1 < LANE
    }

    pub(super) fn smaller(&self) -> Vec<Self> {
        let mut all = Vec::new();
        let mut with = |change: &dyn Fn(&mut Self)| {
            let mut changed = self.clone();
            change(&mut changed);
            changed.prefill = changed.prefill.min(changed.capacity);
            all.extend((changed != *self).then_some(changed));
        };
        let casts: [fn(&mut Self) -> &mut Vec<Actor>; 2] =
            [|episode| &mut episode.leaders, |episode| &mut episode.followers];
        let places = || {
            let sides = casts.into_iter().zip(self.sides());
            sides.flat_map(|(cast, (_, actors))| (0..actors.len()).map(move |at| (cast, at)))
        };
        lower(self.quota, 0).for_each(|quota| with(&|episode| episode.quota = quota));
        places().for_each(|(cast, at)| with(&|episode| _ = cast(episode).remove(at)));
        lower(self.capacity, 1).for_each(|capacity| with(&|episode| episode.capacity = capacity));
        with(&|episode| episode.prefill = 0);
        with(&|episode| episode.glances = false);
        for (cast, at) in places() {
            with(&|episode| cast(episode)[at].calls.truncate(1));
            with(&|episode| _ = cast(episode)[at].calls.remove(0));
        }
        all
    }
}

impl fmt::Display for Episode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { layer, capacity, prefill, leading, quota, .. } = self;
        write!(f, "a {layer} of capacity {capacity} that holds {prefill}")?;
        for (side, actors) in self.sides() {
            for (at, actor) in actors.iter().enumerate() {
                let calls: Vec<_> = actor.calls.iter().map(|how| how.written(side)).collect();
                write!(f, "; {side} {at}: {}", calls.join(" / "))?;
                if side == *leading {
                    write!(f, " × {quota}")?;
                } else if actor.quits {
                    write!(f, " once")?;
                }
            }
        }
        let when = if self.settles { "once all is quiet" } else { "then" };
        match self.ending {
            Ending::Quota => write!(f, "; all have quotas and keep their handles"),
            Ending::Close => write!(f, "; {when} {leading} 0 closes"),
            Ending::Drop => write!(f, "; {when} the last {leading} is dropped"),
            Ending::Stop => write!(f, "; {when} the stop is requested"),
        }
    }
}
