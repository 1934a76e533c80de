//! Mistakes in task groups and the TTL store.

use std::io;
use std::time::Duration;

use super::Fault;
use crate::adapter::Rule;
use crate::group::Handle;
use crate::service::Outcome;
use crate::ttl::expirer::Habits;
use crate::ttl::{Listener, Moment, Store};

/// What stands in for one piece of the sound groups or store.
#[derive(Clone, Copy, Debug)]
pub enum Flaw {
    /// For [`Handle::cancel`].
    Cancel(fn(&Handle)),
    /// For passing a task's answer on to its group as it is.
    Answer(fn(Outcome) -> Outcome),
    /// For [`Store::with_listener`].
    Store(fn(Listener) -> io::Result<Store>),
}

fn list_then_close(group: &Handle) {
    let root = std::sync::Arc::as_ptr(&group.0);
    _ = group.0.cancel_tree(|node, next| {
        node.list_members(next);
        if std::ptr::eq(node, root) {
            // As if the thread lost its core here, so that the race also shows on a single one.
            std::thread::sleep(Duration::from_micros(50));
        }
        node.close();
    });
}

struct HeavySleeper;

impl Habits for HeavySleeper {
    fn wake_before(nearest: Moment) -> Option<Moment> {
        (nearest == Moment::MAX).then_some(nearest)
    }
}

struct TrustsTheHeap;

impl Habits for TrustsTheHeap {
    fn is_current(_: Moment, _: Option<Moment>) -> bool {
        true
    }
}

/// Task groups and stores that are wrong, whatever their queue.
pub const LIFECYCLE_FAULTS: &[Fault<Flaw>] = &[
    Fault {
        name: "cancel-skips-child",
        about: "cancel lists a group's children before closing it, and misses one added then",
        breaks: Rule::Cancel,
        part: Flaw::Cancel(list_then_close),
    },
    Fault {
        name: "cancelled-as-failed",
        about: "a task that gave way to a cancel is counted as failed",
        breaks: Rule::GroupFigures,
        part: Flaw::Answer(|answer| if answer == Outcome::Done { answer } else { Outcome::Failed }),
    },
    Fault {
        name: "expirer-oversleeps",
        about: "an earlier deadline does not wake an expirer that sleeps until a later one",
        breaks: Rule::Expiry,
        part: Flaw::Store(|listener| Store::start_with::<HeavySleeper>(Some(listener))),
    },
    Fault {
        name: "stale-timer",
        about: "a stale heap entry removes a key whose deadline was moved or cleared",
        breaks: Rule::LiveKey,
        part: Flaw::Store(|listener| Store::start_with::<TrustsTheHeap>(Some(listener))),
    },
];
