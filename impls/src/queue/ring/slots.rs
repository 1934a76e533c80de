//! The ring's storage: stamped slots between two cursors. Nothing here waits or wakes.
//!
//! `tail` is where the next push goes and `head` where the next pop comes from. Each is one word:
//!
//! ```text
//!  63         ...            2   1   0
//! |    lap    |     index     | flags |
//! ```
//!
//! The index runs up to the capacity and then starts the next lap, so no division is needed and
//! no capacity is rounded. A slot's stamp is the position at which it is free, plus one while it
//! holds that position's item. A call claims a position by moving its cursor with a
//! compare-and-swap, which is the moment it takes effect, and then releases the slot by stamping it.
//!
//! | Flag | In | Meaning |
//! |---|---|---|
//! | `ALARM` | `tail` | the next push must wake a consumer |
//! | `ALARM` | `head` | the next pop must wake a producer |
//! | `WATCHED` | `head` | the next pop must wake a thread that waits for the ring to empty |
//! | `CLOSED` | `tail` | the tail never moves again |
//!
//! Claiming clears the alarms and reports them, so the fast path needs no other read and no fence.

use std::mem::MaybeUninit;

use crossbeam_utils::CachePadded;

use crate::sync::UnsafeCell;
use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

const ALARM: u64 = 1;
const CLOSED: u64 = 2;
const WATCHED: u64 = 2;
const FLAGS: u64 = 3;
const STEP: u64 = 4;
const FILLED: u64 = 1;

/// What a caller can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    Room,
    Item,
    Empty,
}

/// The alarms that a push or pop took down, and so must answer.
#[derive(Clone, Copy)]
#[must_use]
pub(super) struct Alarms(u64);

impl Alarms {
    #[inline]
    pub(super) fn any(self) -> bool {
        self.0 != 0
    }

    pub(super) fn other_side(self) -> bool {
        self.0 & ALARM != 0
    }

    pub(super) fn watchers(self) -> bool {
        self.0 & WATCHED != 0
    }
}

/// The cursors at one instant.
#[derive(Clone, Copy)]
pub(super) struct Snapshot {
    pub(super) len: usize,
    pub(super) closed: bool,
}

struct Slot<T> {
    stamp: AtomicU64,
    item: UnsafeCell<MaybeUninit<T>>,
}

pub(super) struct Slots<T> {
    head: CachePadded<AtomicU64>,
    tail: CachePadded<AtomicU64>,
    slots: Box<[Slot<T>]>,
    /// What one lap adds to a position: a power of two above every index.
    lap: u64,
}

// SAFETY: an item is touched only by the one thread that claimed its position, and is handed from
// pusher to popper by value, so sharing the ring only ever sends items.
unsafe impl<T: Send> Sync for Slots<T> {}

impl<T> Slots<T> {
    pub(super) fn new(capacity: usize) -> Self {
        assert!(capacity > 0, "a queue needs a capacity of at least 1");
        let slot = |index| Slot {
            stamp: AtomicU64::new(index as u64 * STEP),
            item: UnsafeCell::new(MaybeUninit::uninit()),
        };
        Self {
            head: AtomicU64::new(0).into(),
            tail: AtomicU64::new(0).into(),
            slots: (0..capacity).map(slot).collect(),
            lap: (capacity as u64).next_power_of_two() * STEP,
        }
    }

    pub(super) fn capacity(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    fn index(&self, position: u64) -> usize {
        ((position & (self.lap - 1)) / STEP) as usize
    }

    /// Claims the position under `cursor` if its slot is stamped `position + wanted` and no flag
    /// in `barred` is set. Losing to a rival is no reason to fail: the next slot is tried.
    #[inline]
    fn claim(
        &self,
        cursor: &AtomicU64,
        wanted: u64,
        barred: u64,
        still_wanted: impl Fn() -> bool,
    ) -> Option<(&Slot<T>, u64, Alarms)> {
        let mut word = cursor.load(Relaxed);
        while word & barred == 0 {
            let position = word & !FLAGS;
            let index = self.index(position);
            let slot = &self.slots[index];
            // Acquire pairs with the Release stamp of the slot's previous owner.
            let ahead = slot.stamp.load(Acquire).wrapping_sub(position + wanted) as i64;
            if ahead < 0 || !still_wanted() {
                break;
            }
            let next = if index + 1 < self.slots.len() {
                position + STEP
            } else {
                (position | (self.lap - 1)).wrapping_add(1)
            };
            // SeqCst puts all claims and snapshots in one order, which makes Full and Empty true.
            // A stamp that is ahead means that the cursor has moved, so the exchange fails.
            match cursor.compare_exchange(word, next, SeqCst, Acquire) {
                Ok(_) => return Some((slot, position, Alarms(word & FLAGS))),
                Err(current) => word = current,
            }
        }
        None
    }

    /// Pushes if the tail's slot is free and the ring is open. Failing does not prove it full.
    /// `still_wanted` is asked once the room is seen, so room made after it turned false is not taken.
    #[inline]
    pub(super) fn put(&self, item: T, still_wanted: impl Fn() -> bool) -> Result<Alarms, T> {
        let Some((slot, position, alarms)) = self.claim(&self.tail, 0, CLOSED, still_wanted) else {
            return Err(item);
        };
        // SAFETY: the stamp said that the slot is free at this position, and the claim gave the
        // position to this thread alone until it stamps the slot again.
        slot.item.with_mut(|cell| unsafe { cell.write(MaybeUninit::new(item)) });
        slot.stamp.store(position + FILLED, Release);
        Ok(alarms)
    }

    /// Pops if the head's slot is filled. Failing does not prove the ring empty.
    #[inline]
    pub(super) fn take(&self) -> Option<(T, Alarms)> {
        let (slot, position, alarms) = self.claim(&self.head, FILLED, 0, || true)?;
        // SAFETY: the stamp said that this position's item is written, and the claim gave it to
        // this thread alone. The next stamp marks the slot free, so it is read only once.
        let item = slot.item.with_mut(|cell| unsafe { cell.read().assume_init() });
        slot.stamp.store(position.wrapping_add(self.lap), Release);
        Some((item, alarms))
    }

    /// The head and tail words as they both stood at one instant.
    fn cursors(&self) -> (u64, u64) {
        let mut tail = self.tail.load(SeqCst);
        loop {
            let head = self.head.load(SeqCst);
            let before = std::mem::replace(&mut tail, self.tail.load(SeqCst));
            if before == tail {
                return (head, tail);
            }
        }
    }

    fn between(&self, head: u64, tail: u64) -> Snapshot {
        let same_lap = (head ^ tail) & !(self.lap - 1) == 0;
        let wrapped = if same_lap { 0 } else { self.capacity() };
        let len = (wrapped + self.index(tail)).wrapping_sub(self.index(head));
        Snapshot { len, closed: tail & CLOSED != 0 }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let (head, tail) = self.cursors();
        self.between(head, tail)
    }

    /// Where the next call with this need goes, as far as this thread has seen.
    #[inline]
    pub(super) fn position(&self, need: Need) -> u64 {
        if need == Need::Room { &self.tail } else { &self.head }.load(Relaxed) / STEP
    }

    /// How many items came before `position`, which skips ahead at the end of each lap.
    pub(super) fn items_before(&self, position: u64) -> u64 {
        let lap = self.lap / STEP;
        position / lap * self.capacity() as u64 + position % lap
    }

    pub(super) fn close(&self) {
        self.tail.fetch_or(CLOSED, SeqCst);
    }

    #[inline]
    pub(super) fn is_closed(&self) -> bool {
        self.tail.load(SeqCst) & CLOSED != 0
    }

    /// Whether a caller with this need has to wait.
    pub(super) fn blocks(&self, need: Need, now: Snapshot) -> bool {
        match need {
            Need::Room => !now.closed && now.len == self.capacity(),
            Need::Item => !now.closed && now.len == 0,
            Need::Empty => now.len > 0,
        }
    }

    pub(super) fn alarm(&self, need: Need) -> Alarm<'_, T> {
        Alarm { slots: self, need }
    }
}

/// The flag that makes the next call which meets `need` wake a waiter.
pub(super) struct Alarm<'a, T> {
    slots: &'a Slots<T>,
    need: Need,
}

impl<T> Alarm<'_, T> {
    fn place(&self) -> (&AtomicU64, u64) {
        match self.need {
            Need::Room => (&self.slots.head, ALARM),
            Need::Item => (&self.slots.tail, ALARM),
            Need::Empty => (&self.slots.head, WATCHED),
        }
    }

    /// Sets the alarm, unless a caller with its need could go on.
    ///
    /// The alarm lives in the very word whose change would end the wait, so either this exchange
    /// sees that change or that change sees the alarm.
    pub(super) fn set_if_blocked(&self) -> bool {
        let (Self { slots, need }, (cursor, flag)) = (self, self.place());
        loop {
            let (head, tail) = slots.cursors();
            if !slots.blocks(*need, slots.between(head, tail)) {
                return false;
            }
            let word = if *need == Need::Item { tail } else { head };
            if cursor.compare_exchange(word, word | flag, SeqCst, Relaxed).is_ok() {
                return true;
            }
        }
    }

    pub(super) fn ring_is_closed(&self) -> bool {
        self.slots.is_closed()
    }

    pub(super) fn set(&self) {
        let (cursor, flag) = self.place();
        cursor.fetch_or(flag, SeqCst);
    }
}

impl<T> Drop for Slots<T> {
    fn drop(&mut self) {
        /// Goes on with the rest if an item's drop panics.
        struct Rest<'a, T>(&'a Slots<T>);
        impl<T> Drop for Rest<'_, T> {
            fn drop(&mut self) {
                while self.0.take().is_some() {}
            }
        }
        if std::mem::needs_drop::<T>() {
            let rest = Rest(self);
            while rest.0.take().is_some() {}
        }
    }
}

#[cfg(all(test, not(stress_loom)))]
mod tests {
    use super::*;

    #[test]
    fn positions_give_the_number_of_items_at_any_capacity() {
        for capacity in [1, 3, 4, 257] {
            let slots = Slots::new(capacity);
            for item in 0..1000 {
                assert_eq!(slots.items_before(slots.position(Need::Room)), item);
                assert!(slots.put(item, || true).is_ok() && slots.take().is_some());
            }
        }
    }
}
