//! A ring of stamped slots that parks when it must wait.
//!
//! [`slots`] moves the items, [`waiters`] decides who is woken, [`patience`], [`pace`] and
//! [`crowding`] what a call tries before it sleeps, and [`turn`] when a thread lets others run. This
//! file joins them into calls.

#[cfg(feature = "peers")]
pub(super) mod ceiling;
mod crowding;
#[cfg(feature = "async")]
mod future;
mod pace;
mod patience;
mod slots;
mod turn;
mod waiters;

use std::task::Poll;
use std::time::Instant;

use crossbeam_utils::CachePadded;

use self::crowding::Crowding;
use self::pace::Pace;
use self::patience::Patience;
use self::slots::{Alarms, Need, Slots};
use self::waiters::{Place, Sleeper, Waiters};
use super::{GaveUp, PopError, PushError, Queue, Refusal, Wait};
use crate::sync::{Unparker, park, wait_out};

/// One position in this many is a checkpoint.
const CHECKPOINT: u64 = 256;

/// How a wait ended. `None` means that the ring is closed.
type Answer<R> = Result<Option<R>, GaveUp>;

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
    pace: CachePadded<Pace>,
    crowding: Crowding,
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
        let (sides, pace, crowding) = Default::default();
        Self { slots: Slots::new(capacity), sides, pace, crowding }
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

    /// Repeats `attempt` until it succeeds or the cursors say why it cannot. Pending means that the
    /// call is truly blocked, and may wait.
    fn settle<R>(
        &self,
        need: Need,
        wait: Wait<'_>,
        mut attempt: impl FnMut() -> Option<R>,
    ) -> Poll<Answer<R>> {
        // Read first: giving up is right only if the call was blocked after its time ran out.
        let may_go_on = wait.may_go_on();
        wait_out(|| {
            if let Some(done) = attempt() {
                return Some(Poll::Ready(Ok(Some(done))));
            }
            let now = self.slots.snapshot();
            if self.slots.blocks(need, now) {
                return Some(
                    may_go_on.map_or_else(|why| Poll::Ready(Err(why)), |()| Poll::Pending),
                );
            }
            let shut_out = now.closed && (need == Need::Room || now.len == 0);
            shut_out.then_some(Poll::Ready(Ok(None)))
        })
    }

    /// Repeats `attempt` without sleeping, for as long as that is likely to pay.
    #[inline]
    fn persist<R>(
        &self,
        need: Need,
        wait: Wait<'_>,
        is_scout: bool,
        mut attempt: impl FnMut() -> Option<R>,
    ) -> Option<R> {
        let patience =
            Some(&self.sides[need as usize].patience).filter(|patience| patience.is_left())?;
        let has_time =
            if need == Need::Room { self.pace.has_long_laps() } else { self.pace.has_long_items() };
        // On crowded cores a lap is long from waiting for a core, not from work.
        let spins = || !has_time || self.crowding.bans_yields_at(Instant::now());
        attempt().or_else(|| spins().then(|| patience.spin(&mut attempt))?).or_else(|| {
            let position = self.slots.position(need);
            let overtaken = || self.slots.position(need) != position;
            patience.give_way(&self.crowding, wait, is_scout, overtaken, attempt)
        })
    }

    /// Repeats `attempt`, spinning and then sleeping in between.
    fn wait_for<R>(
        &self,
        need: Need,
        wait: Wait<'_>,
        mut attempt: impl FnMut() -> Option<R>,
    ) -> Answer<R> {
        let (mut place, mut on_stop) = (self.place(need), None);
        let mut stands_aside = self.sides[need as usize].waiters.seem_to_have_a_scout()
            && (need == Need::Room || !self.pace.has_long_items())
            && wait.may_go_on().is_ok()
            && turn::is_over();
        loop {
            if !std::mem::take(&mut stands_aside) {
                if wait.may_go_on().is_ok()
                    && let Some(done) = self.persist(need, wait, place.has_slept(), &mut attempt)
                {
                    return Ok(Some(done));
                }
                if let Poll::Ready(answer) = self.settle(need, wait, &mut attempt) {
                    return answer;
                }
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
                turn::begin();
            }
        }
    }

    /// Whether a call must take the slow path, where turns end, even if it would not block.
    #[inline]
    fn is_at_checkpoint(&self, need: Need) -> bool {
        let position = self.slots.position(need);
        let is_at = position.is_multiple_of(CHECKPOINT);
        // Consumers need equal turns only so that none waits long, and a handicap costs speed.
        if is_at && need == Need::Room {
            turn::pass_checkpoint();
            self.pace.note(self.slots.items_before(position), self.slots.capacity());
        }
        is_at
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

fn pushed<T>(answer: Answer<Result<(), Refusal>>, unsent: Option<T>) -> Result<(), PushError<T>> {
    let answer =
        answer.map_err(Refusal::from).and_then(|answer| answer.unwrap_or(Err(Refusal::Closed)));
    answer.map_err(|reason| reason.of(unsent.expect("a refused item is kept")))
}

fn popped<T>(answer: Answer<T>) -> Result<T, PopError> {
    answer?.ok_or(PopError::Closed)
}

impl<T: Send> Queue<T> for Ring<T> {
    #[inline]
    fn push_with(&self, item: T, wait: Wait<'_>) -> Result<(), PushError<T>> {
        if self.is_at_checkpoint(Need::Room) {
            return self.push_slowly(item, wait);
        }
        self.put(item, wait).or_else(|item| self.push_slowly(item, wait))
    }

    #[inline]
    fn pop_with(&self, wait: Wait<'_>) -> Result<T, PopError> {
        if self.is_at_checkpoint(Need::Item) {
            return self.pop_slowly(wait);
        }
        self.take().map_or_else(|| self.pop_slowly(wait), Ok)
    }

    fn close(&self) {
        self.slots.close();
        for need in [Need::Room, Need::Item] {
            let Side { waiters, patience } = &*self.sides[need as usize];
            patience.give_up();
            waiters.wake_all();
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
