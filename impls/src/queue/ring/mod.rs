//! A ring of stamped slots that parks when it must wait.
//!
//! [`slots`] moves the items, [`waiters`] decides who is woken, and [`patience`] how long a call
//! spins first. This file joins them into calls.

#[cfg(feature = "peers")]
pub(super) mod ceiling;
#[cfg(feature = "async")]
mod future;
mod patience;
mod slots;
mod waiters;

use crossbeam_utils::CachePadded;

use self::patience::Patience;
use self::slots::{Alarms, Need, Slots};
use self::waiters::{Place, Sleeper, Waiters};
use super::{GaveUp, PopError, PushError, Queue, Refusal, Wait};
use crate::sync::{Unparker, park, wait_out};

/// A [`Queue`] with no lock and no system call on its fast path.
///
/// # Progress
/// A call claims its slot with one compare-and-swap and then fills or empties it. A thread that
/// stalls between the two holds up only the calls that need that very slot, but those wait for it,
/// even non-blocking and timed ones, because Full or Empty would be untrue. So the ring is
/// lock-free in the everyday sense and not in the formal one.
pub struct Ring<T> {
    slots: Slots<T>,
    /// Indexed by [`Need`].
    sides: [CachePadded<Side>; 3],
}

#[derive(Default)]
struct Side {
    waiters: Waiters,
    patience: Patience,
}

impl<T> Ring<T> {
    /// A ring for exactly `capacity` items.
    ///
    /// # Panics
    /// If `capacity` is zero.
    pub fn new(capacity: usize) -> Self {
        Self { slots: Slots::new(capacity), sides: Default::default() }
    }

    fn place(&self, need: Need) -> Place<'_, T> {
        Place::new(&self.sides[need as usize].waiters, self.slots.alarm(need))
    }

    /// Answers the alarms of a call that provided what `need` waits for.
    #[cold]
    fn answer(&self, alarms: Alarms, need: Need) {
        for (rang, need) in [(alarms.other_side(), need), (alarms.watchers(), Need::Empty)] {
            if rang {
                self.sides[need as usize].waiters.answer(&self.slots.alarm(need));
            }
        }
    }

    #[inline]
    fn put(&self, item: T, wait: Wait<'_>) -> Result<(), T> {
        let alarms = self.slots.put(item, || !wait.is_stopped())?;
        if alarms.any() {
            self.answer(alarms, Need::Item);
        }
        Ok(())
    }

    #[inline]
    fn take(&self) -> Option<T> {
        let (item, alarms) = self.slots.take()?;
        if alarms.any() {
            self.answer(alarms, Need::Room);
        }
        Some(item)
    }

    /// Repeats `attempt` until it succeeds or the cursors give the reason why it cannot.
    fn settle<R>(&self, need: Need, mut attempt: impl FnMut() -> Option<R>) -> Settled<R> {
        wait_out(|| {
            if let Some(done) = attempt() {
                return Some(Settled::Done(done));
            }
            let now = self.slots.snapshot();
            if self.slots.blocks(need, now) {
                return Some(Settled::Blocked);
            }
            let shut_out = now.closed && (need == Need::Room || now.len == 0);
            shut_out.then_some(Settled::Closed)
        })
    }

    /// Repeats `attempt`, spinning and then sleeping in between. `None` means closed.
    fn wait_for<R>(
        &self,
        need: Need,
        wait: Wait<'_>,
        mut attempt: impl FnMut() -> Option<R>,
    ) -> Result<Option<R>, GaveUp> {
        let patience = &self.sides[need as usize].patience;
        let mut place = self.place(need);
        let mut on_stop = None;
        loop {
            if wait.may_go_on().is_ok()
                && let Some(done) = patience.persist(wait, &mut attempt)
            {
                return Ok(Some(done));
            }
            // Read first: giving up is right only if the call was blocked after its time ran out.
            let may_go_on = wait.may_go_on();
            match self.settle(need, &mut attempt) {
                Settled::Done(done) => return Ok(Some(done)),
                Settled::Closed => return Ok(None),
                Settled::Blocked => may_go_on?,
            }
            on_stop = on_stop.or_else(|| {
                wait.on_stop(|| {
                    let sleeper = Unparker::current();
                    move || sleeper.unpark()
                })
            });
            if place.lie_down(Sleeper::Thread(Unparker::current())) {
                while wait.may_go_on().is_ok() {
                    park(wait.deadline());
                    if !place.is_asleep() {
                        break;
                    }
                }
            }
        }
    }

    /// One try at pushing `unsent`, which keeps the item unless the answer is `Ok`.
    #[inline]
    fn attempt_push(&self, unsent: &mut Option<T>, wait: Wait<'_>) -> Option<Result<(), Refusal>> {
        if wait.is_stopped() {
            return Some(Err(Refusal::Stopped));
        }
        *unsent = self.put(unsent.take()?, wait).err();
        unsent.is_none().then_some(Ok(()))
    }

    #[cold]
    fn push_slowly(&self, item: T, wait: Wait<'_>) -> Result<(), PushError<T>> {
        let mut unsent = Some(item);
        let answer = self.wait_for(Need::Room, wait, || self.attempt_push(&mut unsent, wait));
        pushed(answer, unsent)
    }

    #[cold]
    fn pop_slowly(&self, wait: Wait<'_>) -> Result<T, PopError> {
        popped(self.wait_for(Need::Item, wait, || self.take()))
    }
}

fn pushed<T>(
    answer: Result<Option<Result<(), Refusal>>, GaveUp>,
    unsent: Option<T>,
) -> Result<(), PushError<T>> {
    let answer =
        answer.map_err(Refusal::from).and_then(|answer| answer.unwrap_or(Err(Refusal::Closed)));
    answer.map_err(|reason| reason.of(unsent.expect("a refused item is kept")))
}

fn popped<T>(answer: Result<Option<T>, GaveUp>) -> Result<T, PopError> {
    answer?.ok_or(PopError::Closed)
}

enum Settled<R> {
    Done(R),
    Blocked,
    Closed,
}

impl<T: Send> Queue<T> for Ring<T> {
    #[inline]
    fn push_with(&self, item: T, wait: Wait<'_>) -> Result<(), PushError<T>> {
        self.put(item, wait).or_else(|item| self.push_slowly(item, wait))
    }

    #[inline]
    fn pop_with(&self, wait: Wait<'_>) -> Result<T, PopError> {
        self.take().map_or_else(|| self.pop_slowly(wait), Ok)
    }

    fn close(&self) {
        self.slots.close();
        for need in [Need::Room, Need::Item] {
            self.sides[need as usize].waiters.wake_all();
        }
    }

    fn is_closed(&self) -> bool {
        self.slots.is_closed()
    }

    fn len(&self) -> usize {
        self.slots.snapshot().len
    }

    fn wait_empty(&self, wait: Wait<'_>) -> bool {
        let emptied = || self.is_empty().then_some(());
        emptied().is_some() || self.wait_for(Need::Empty, wait, emptied).is_ok()
    }
}
