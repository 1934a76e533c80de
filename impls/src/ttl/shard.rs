//! Some of the keys, and a min-heap of their deadlines.

use std::cmp::Ordering;
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, HashMap};

use super::expirer::Habits;
use super::{Bytes, Moment};

/// How many heap entries the expirer handles before it lets go of the lock.
const BATCH: usize = 32;
/// Waste that is too small to be worth tidying, in entries.
const SLACK: usize = 32;

pub(super) struct Entry {
    pub(super) value: Bytes,
    pub(super) deadline: Option<Moment>,
}

/// A heap entry. It is stale once its key is gone or has another deadline.
pub(super) struct Timer {
    pub(super) deadline: Moment,
    pub(super) key: Bytes,
}

#[derive(Default)]
pub(super) struct Shard {
    entries: HashMap<Bytes, Entry>,
    timers: BinaryHeap<Timer>,
    /// A new nearest deadline that the expirer has not been told of.
    news: Option<Moment>,
}

impl Shard {
    pub(super) fn get(&self, key: &[u8]) -> Option<&Entry> {
        self.entries.get(key)
    }

    /// Stores `value`, leaving the deadline as it is.
    pub(super) fn put(&mut self, key: &[u8], value: Bytes) -> &mut Entry {
        let empty = || Entry { value: Bytes::from(&[][..]), deadline: None };
        let entry = self.entries.entry(key.into()).or_insert_with(empty);
        entry.value = value;
        entry
    }

    pub(super) fn remove(&mut self, key: &[u8]) -> bool {
        self.entries.remove(key).is_some()
    }

    /// Returns the deadline if it had passed.
    pub(super) fn remove_if_expired(
        &mut self,
        key: &[u8],
        now: impl FnOnce() -> Moment,
    ) -> Option<Moment> {
        // No heap entry means no deadline, which saves the look-up.
        self.timers.peek()?;
        let deadline = self.get(key)?.deadline.filter(|deadline| *deadline <= now())?;
        self.remove(key);
        Some(deadline)
    }

    /// Sets the deadline of `key`, and says whether it exists.
    pub(super) fn schedule(&mut self, key: &[u8], deadline: Moment) -> bool {
        let Some(entry) = self.entries.get_mut(key) else { return false };
        entry.deadline = Some(deadline);
        if self.nearest().is_none_or(|nearest| deadline < nearest) {
            self.news = Some(deadline);
        }
        self.timers.push(Timer { deadline, key: key.into() });
        true
    }

    pub(super) fn take_news(&mut self) -> Option<Moment> {
        self.news.take()
    }

    pub(super) fn nearest(&self) -> Option<Moment> {
        self.timers.peek().map(|timer| timer.deadline)
    }

    /// Takes a batch of due or stale entries off the heap, and hands out the keys that expired.
    pub(super) fn purge<H: Habits>(&mut self, now: Moment, expired: &mut Vec<(Timer, Entry)>) {
        for _ in 0..BATCH {
            let Some(top) = self.timers.peek_mut() else { break };
            let is_current = |entry: &Entry| H::is_current(top.deadline, entry.deadline);
            if !self.entries.get(&*top.key).is_some_and(is_current) {
                PeekMut::pop(top);
            } else if top.deadline <= now {
                let entry = self.entries.remove(&*top.key);
                expired.extend(Some(PeekMut::pop(top)).zip(entry));
            } else {
                break;
            }
        }
        self.tidy();
    }

    /// Keeps memory in proportion to the keys, at a constant amortised cost for each command.
    pub(super) fn tidy(&mut self) {
        let enough = 2 * self.entries.len() + SLACK;
        if self.entries.capacity() > 8 * enough {
            self.entries.shrink_to(enough);
            self.timers.shrink_to(enough);
        }
        if self.timers.len() > enough {
            let timer = |(key, entry): (&Bytes, &Entry)| {
                Some(Timer { deadline: entry.deadline?, key: key.clone() })
            };
            self.timers.clear();
            self.timers.extend(self.entries.iter().filter_map(timer));
        }
    }

    /// The numbers of keys and of heap entries.
    pub(super) fn sizes(&self) -> (usize, usize) {
        (self.entries.len(), self.timers.len())
    }
}

/// The earliest is the greatest. Keys are left out, so that equal deadlines need no sifting.
impl Ord for Timer {
    fn cmp(&self, other: &Self) -> Ordering {
        other.deadline.cmp(&self.deadline)
    }
}

impl PartialOrd for Timer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Timer {
    fn eq(&self, other: &Self) -> bool {
        self.deadline == other.deadline
    }
}

impl Eq for Timer {}
