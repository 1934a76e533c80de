//! The calls that workloads are made of.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use stress_impls::stop::StopToken;

use super::watch::CallName;
use crate::subject::{Call, Claims};

/// Which end of the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub(super) enum Side {
    Producer,
    Consumer,
}

impl Side {
    pub(super) const BOTH: [Self; 2] = [Self::Producer, Self::Consumer];

    pub(super) fn other(self) -> Self {
        self.pick(Self::Consumer, Self::Producer)
    }

    pub(super) fn pick<T>(self, producer: T, consumer: T) -> T {
        if self == Self::Producer { producer } else { consumer }
    }

    pub(super) fn can_clone(self, claims: &Claims) -> bool {
        self.pick(claims.clone_sender, claims.clone_receiver)
    }

    pub(super) fn can_close(self, claims: &Claims) -> bool {
        self.pick(claims.sender_close, claims.receiver_close)
    }
}

/// The form of a push or pop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum How {
    Try,
    Block,
    /// With a timeout of this many microseconds.
    Timed(u32),
    /// With a timeout of `Duration::MAX`.
    Forever,
    Stoppable,
}

impl How {
    /// A timeout that no workload sees the end of.
    pub(super) const LONG: Self = Self::Timed(3_600_000_000);

    pub(super) fn is_offered(self, side: Side, claims: &Claims) -> bool {
        match self {
            Self::Try => true,
            Self::Block => side.pick(claims.push, claims.pop),
            Self::Timed(_) | Self::Forever => side.pick(claims.push_timeout, claims.pop_timeout),
            Self::Stoppable => side.pick(claims.push_until_stopped, claims.pop_until_stopped),
        }
    }

    pub(super) fn call(self, stop: &StopToken) -> Call<'_> {
        match self {
            Self::Try => Call::Now,
            Self::Block => Call::Blocking,
            Self::Timed(micros) => Call::Timeout(Duration::from_micros(micros.into())),
            Self::Forever => Call::Timeout(Duration::MAX),
            Self::Stoppable => Call::UntilStopped(stop),
        }
    }

    pub(super) fn name(self, side: Side) -> CallName {
        match self {
            Self::Try => side.pick(&"try_push", &"try_pop"),
            Self::Block => side.pick(&"push", &"pop"),
            Self::Timed(_) => side.pick(&"push_timeout", &"pop_timeout"),
            Self::Forever => {
                side.pick(&"push_timeout(Duration::MAX)", &"pop_timeout(Duration::MAX)")
            }
            Self::Stoppable => side.pick(&"push_until_stopped", &"pop_until_stopped"),
        }
    }

    /// The call as it would be written.
    pub(super) fn written(self, side: Side) -> String {
        match self {
            Self::Timed(micros) => {
                format!("{}({:?})", self.name(side), Duration::from_micros(micros.into()))
            }
            _ => self.name(side).to_string(),
        }
    }
}
