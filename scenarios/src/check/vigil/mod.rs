//! Waiting itself: one thread is blocked, and another watches what the system says about it.

mod keep;
mod waiter;

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use stress_impls::adapter::Rule;

use self::keep::{Suspicion, awaits_empty, expires, rests, teased, try_once};
use super::call::{How, Side};
use super::hand::{Channel, Layer};
use super::probe::audit_drops;
use super::watch::{Blame, WATCH};
use crate::subject::Claims;
use crate::{Subject, os};

/// What rests on the system's statistics must be seen this many times in a row.
const STRIKES: usize = 3;

/// One waiter on a queue of capacity 1 that is full or empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vigil {
    pub(super) layer: Layer,
    side: Side,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    /// It must fall asleep, stay in its call, and wake when released.
    Rests(How, Release),
    /// It is woken in vain again and again, and must keep its deadline.
    Teased,
    /// It lets many timeouts of this many microseconds expire.
    Expires(u32),
    /// It waits for the queue to be empty.
    AwaitsEmpty,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Release {
    /// The other side pushes or pops.
    Serve,
    Close,
    Drop,
    Stop,
}

pub(super) const RESTS: &[Kind] = &[
    Kind::Rests(How::Block, Release::Serve),
    Kind::Rests(How::LONG, Release::Serve),
    Kind::Rests(How::Stoppable, Release::Stop),
    Kind::Rests(How::LONG, Release::Close),
    Kind::Rests(How::LONG, Release::Drop),
    Kind::AwaitsEmpty,
];
pub(super) const FOREVER: &[Kind] = &[Kind::Rests(How::Forever, Release::Serve)];
pub(super) const TEASED: &[Kind] = &[Kind::Teased];
pub(super) const EXPIRES: &[Kind] = &[Kind::Expires(2)];

impl Vigil {
    /// The vigils of these kinds, for both sides, the bare channel first.
    pub(super) fn nth(kinds: &[Kind], number: usize) -> Self {
        let kind = kinds[number / 2 % kinds.len()];
        let bare = kind != Kind::AwaitsEmpty && number / 2 / kinds.len() % 3 < 2;
        let layer = if bare { Layer::Bare } else { Layer::Whole };
        Self { layer, side: Side::BOTH[number % 2].other(), kind }
    }

    pub(super) fn fits(&self, claims: &Claims) -> bool {
        let Self { side, .. } = *self;
        let can_fill = side == Side::Consumer || claims.exemption(Rule::Capacity).is_none();
        let timed = How::LONG.is_offered(side, claims);
        can_fill
            && match self.kind {
                Kind::Rests(how, release) => {
                    let waits = !matches!(how, How::Try | How::Timed(_)) || how == How::LONG;
                    let can_release = match release {
                        Release::Serve => true,
                        Release::Close => side.other().can_close(claims),
                        Release::Drop => claims.disconnects,
                        Release::Stop => how == How::Stoppable,
                    };
                    waits && how.is_offered(side, claims) && can_release
                }
                Kind::Teased => timed && side.can_clone(claims),
                Kind::Expires(micros) => timed && micros < 1000,
                Kind::AwaitsEmpty => self.layer == Layer::Whole && side == Side::Producer,
            }
    }

    pub(super) fn run(&self, subject: &Subject) {
        let mut strikes = (0..STRIKES).map(|_| {
            let suspicion = self.once(subject);
            audit_drops([0]);
            suspicion.filter(|(rule, _)| WATCH.wants(*rule))
        });
        if let Some(Some((rule, message))) = strikes.try_fold(None, |_, strike| strike.map(Some)) {
            WATCH.violate(rule, message);
        }
    }

    fn once(&self, subject: &Subject) -> Suspicion {
        let Channel { hands: [mut producer, consumer], whole } = self.layer.open(subject, 1);
        WATCH.blame(Blame::OPEN);
        if self.side == Side::Producer {
            // One that takes no item, or a second, breaks a rule that others check.
            (try_once(&mut producer) && !try_once(&mut producer)).then_some(())?;
            WATCH.inside.store(1, Relaxed);
        }
        let (waiter, other) = match self.side {
            Side::Producer => (producer, consumer),
            Side::Consumer => (consumer, producer),
        };
        match self.kind {
            Kind::Rests(how, release) => rests(waiter, other, how, release),
            Kind::Teased => teased(waiter, other),
            Kind::Expires(micros) => {
                os::with_sharp_timers(|| expires(waiter, other, How::Timed(micros)))
            }
            Kind::AwaitsEmpty => awaits_empty(&whole?, waiter, other),
        }
    }
}

impl fmt::Display for Vigil {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { layer, side, kind } = *self;
        write!(f, "{} {layer} of capacity 1; a {side} ", side.pick("a full", "an empty"))?;
        match kind {
            Kind::Rests(how, release) => {
                let until = match release {
                    Release::Serve => side.pick("a pop", "a push"),
                    Release::Close => "a close",
                    Release::Drop => "the other side is dropped",
                    Release::Stop => "the stop request",
                };
                write!(f, "waits in {} until {until}", how.written(side))
            }
            Kind::Teased => write!(f, "in a timed call is woken, but another always comes first"),
            Kind::Expires(micros) => write!(f, "repeats {}", How::Timed(micros).written(side)),
            Kind::AwaitsEmpty => write!(f, "waits in wait_empty until a pop"),
        }
    }
}
