//! The hot loops: producers and consumers flat out, timed over a steady window.
//!
//! A loop reads one shared word that changes twice a trial. It counts in registers, and allocates
//! and reads the clock only when told to.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;
use stress_impls::adapter::Adapter;

use crate::Setup;
use crate::os::{self, Usage};
use crate::parcel::{Cargo, numbering};
use crate::subject::{blocking_pop, blocking_push, handles};
use crate::threads::{StartLine, join_all, spawn};
use crate::work::Jobs;

/// How many job times a saturated trial draws.
pub(crate) const JOB_DRAWS: usize = 4096;

/// How the producers push.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pushes {
    /// With nothing around the call.
    Bare,
    /// Each one timed.
    Timed,
    /// Bare, with every thread pinned to a core of its own.
    Pinned,
}

#[derive(Clone, Copy)]
enum Phase {
    WarmUp,
    Window,
    Over,
}

/// Tells the threads which phase the trial is in.
#[derive(Default)]
pub(crate) struct Clock(CachePadded<AtomicU8>);

impl Clock {
    #[inline(always)]
    fn is(&self, phase: Phase) -> bool {
        self.0.load(Relaxed) == phase as u8
    }

    pub(crate) fn is_over(&self) -> bool {
        self.is(Phase::Over)
    }

    /// Lets the threads warm up, then times the window. `at_edge` runs as it opens and closes.
    pub(crate) fn run(&self, setup: &Setup, mut at_edge: impl FnMut()) -> (Duration, Usage) {
        let window = window(setup);
        thread::sleep((window / 10).max(2 * setup.work.mean()));
        let [(opened, before), (closed, after)] = [Phase::Window, Phase::Over].map(|phase| {
            if let Phase::Over = phase {
                thread::sleep(window);
            }
            self.0.store(phase as u8, Relaxed);
            at_edge();
            (Instant::now(), Usage::now())
        });
        (closed - opened, after - before)
    }
}

/// The timed window: as asked, but long enough for twenty jobs.
pub(crate) fn window(setup: &Setup) -> Duration {
    setup.duration.max(20 * setup.work.mean())
}

/// How many numbers passed one point, and their sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checksum {
    /// How many.
    pub count: u64,
    /// Their wrapping sum.
    pub sum: u64,
}

impl Checksum {
    #[inline(always)]
    pub(crate) fn add(&mut self, number: u64) {
        self.count += 1;
        self.sum = self.sum.wrapping_add(number);
    }
}

impl std::iter::Sum for Checksum {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let add =
            |a: Self, b: Self| Self { count: a.count + b.count, sum: a.sum.wrapping_add(b.sum) };
        parts.fold(Self::default(), add)
    }
}

/// What one thread moved.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// In the whole trial.
    pub total: Checksum,
    /// How many of those in the window.
    pub in_window: u64,
}

/// What a saturated trial did.
#[derive(Clone, Debug, Default)]
pub struct Transfer {
    /// The length of the window.
    pub elapsed: Duration,
    /// What the process used in it.
    pub usage: Usage,
    /// Each producer's pushes.
    pub sent: Vec<Tally>,
    /// All consumers' pops.
    pub received: Tally,
    /// The longest push that ended after the window opened, if pushes were timed.
    pub longest_push: Duration,
}

/// Moves numbers with `step` through warm-up and window, or until it returns `None`.
/// The second value says whether it lasted to the end.
#[inline(always)]
fn tally(clock: &Clock, mut step: impl FnMut(u64) -> Option<u64>) -> (Tally, bool) {
    let (mut total, mut in_window, mut lasted) = (Checksum::default(), 0, true);
    for phase in [Phase::WarmUp, Phase::Window] {
        let before = total.count;
        while lasted && clock.is(phase) {
            match step(total.count) {
                Some(number) => total.add(number),
                None => lasted = false,
            }
        }
        in_window = total.count - before;
    }
    (Tally { total, in_window }, lasted)
}

/// Pushes producer `index`'s items until the window closes, or `push` fails.
#[inline(always)]
pub(crate) fn produce<T: Cargo>(
    clock: &Clock,
    setup: &Setup,
    index: usize,
    mut push: impl FnMut(T) -> bool,
) -> Tally {
    let (first, mut pack) = (numbering::first_of(index), T::packer(setup));
    tally(clock, |count| push(pack(first + count)).then_some(first + count)).0
}

fn produce_timed<A: Adapter<T>, T: Cargo>(
    clock: &Clock,
    setup: &Setup,
    index: usize,
    sender: &mut A::Sender,
) -> (Tally, Duration) {
    let (mut longest, mut last) = (Duration::ZERO, Instant::now());
    let sent = produce(clock, setup, index, |item| {
        let pushed = blocking_push::<A, T>(sender, item).is_ok();
        let began = std::mem::replace(&mut last, Instant::now());
        if last - began > longest && !clock.is(Phase::WarmUp) {
            longest = last - began;
        }
        pushed
    });
    (sent, longest)
}

fn consume<A: Adapter<T>, T: Cargo>(
    clock: &Clock,
    jobs: &Jobs,
    receiver: &mut A::Receiver,
) -> Tally {
    let mut next = || {
        let number = blocking_pop::<A, T>(receiver).ok()?.unpack();
        (number != numbering::LAST).then_some(number)
    };
    let (mut received, lasted) = tally(clock, |_| next().inspect(|number| jobs.run(*number)));
    // The backlog is only counted: its jobs could take hours.
    while lasted && let Some(number) = next() {
        received.total.add(number);
    }
    received
}

/// Saturates the bare queue through the adapter's own blocking calls.
pub(crate) fn saturate<A: Adapter<T>, T: Cargo>(
    adapter: &A,
    setup: &Setup,
    seed: u64,
    pushes: Pushes,
) -> Transfer {
    let (sender, receiver) = adapter.bounded(setup.capacity);
    let senders = handles(sender, setup.producers, |first| Some(A::CLONE_SENDER?(first)));
    let receivers = handles(receiver, setup.workers, |first| Some(A::CLONE_RECEIVER?(first)));
    let jobs = &Jobs::draw(&setup.work, JOB_DRAWS, seed);
    let (clock, start) = (&Clock::default(), &StartLine::default());
    let cpus = &os::allowed_cpus().filter(|_| pushes == Pushes::Pinned).unwrap_or_default();
    let begin = move |thread: usize| {
        cpus.get(thread..=thread).and_then(os::confine_to);
        start.cross();
    };
    thread::scope(|scope| {
        let consumers = receivers.into_iter().enumerate().map(|(index, mut receiver)| {
            spawn(scope, move || {
                begin(setup.producers + index);
                (consume::<A, T>(clock, jobs, &mut receiver), receiver)
            })
        });
        let consumers = consumers.collect();
        let producers = senders.into_iter().enumerate().map(|(index, mut sender)| {
            spawn(scope, move || {
                begin(index);
                let sent = if pushes == Pushes::Timed {
                    produce_timed::<A, T>(clock, setup, index, &mut sender)
                } else {
                    let push = |item| blocking_push::<A, T>(&mut sender, item).is_ok();
                    (produce(clock, setup, index, push), Duration::ZERO)
                };
                (sent, sender)
            })
        });
        let producers = producers.collect();
        start.release(setup.producers + setup.workers);
        let (elapsed, usage) = clock.run(setup, || ());

        // Marker items end the consumers, since not every queue can be closed.
        let (sent, mut senders): (Vec<_>, Vec<_>) = join_all(producers).into_iter().unzip();
        let mut pack = T::packer(setup);
        for _ in 0..setup.workers {
            _ = blocking_push::<A, T>(&mut senders[0], pack(numbering::LAST));
        }
        let (tallies, mut receivers): (Vec<_>, Vec<_>) = join_all(consumers).into_iter().unzip();
        let mut total: Checksum = tallies.iter().map(|tally| tally.total).sum();
        // A queue that does not keep order may have let a marker overtake.
        while let Ok(item) = A::try_pop(&mut receivers[0]) {
            total.add(item.unpack());
        }
        Transfer {
            elapsed,
            usage,
            received: Tally { total, in_window: tallies.iter().map(|tally| tally.in_window).sum() },
            longest_push: sent.iter().map(|(_, longest)| *longest).max().unwrap_or_default(),
            sent: sent.into_iter().map(|(tally, _)| tally).collect(),
        }
    })
}

/// One thread sends `items` words to itself through the loop that trials time.
pub fn round_trips<A: Adapter<u64>>(
    sender: &mut A::Sender,
    receiver: &mut A::Receiver,
    items: u64,
) -> Tally {
    let clock = std::hint::black_box(Clock::default());
    let round_trip = |count| {
        blocking_push::<A, u64>(sender, (count < items).then_some(count)?).ok()?;
        blocking_pop::<A, u64>(receiver).ok()
    };
    tally(std::hint::black_box(&clock), round_trip).0
}

#[cfg(test)]
mod tests {
    use stress_impls::adapter::{Mutexes, Rings, Whole};
    use stress_impls::queue::Notify;

    use super::*;

    #[test]
    fn a_thread_that_ends_inside_a_call_keeps_its_count_for_the_window() {
        for (last, in_window) in [(2, 0), (10, 7)] {
            let clock = Clock::default();
            let (moved, lasted) = tally(&clock, |count| {
                if count == 2 {
                    clock.0.store(Phase::Window as u8, Relaxed);
                }
                (count < last).then_some(count)
            });
            assert_eq!((moved.total.count, moved.in_window, lasted), (last, in_window, false));
        }
    }

    #[test]
    fn both_sides_count_the_same_window() {
        fn check(adapter: &impl Adapter<u64>, setup: &Setup) {
            let moved = saturate(adapter, setup, 1, Pushes::Bare);
            let sent: u64 = moved.sent.iter().map(|tally| tally.in_window).sum();
            let under_way = (setup.capacity + setup.producers + setup.workers) as u64;
            assert!(sent.abs_diff(moved.received.in_window) <= 2 * under_way, "{moved:?}");
        }
        for (producers, workers) in [(1, 16), (4, 4), (16, 1)] {
            let duration = Duration::from_millis(20);
            let setup = &Setup { duration, ..Setup::shaped(producers, workers, 4) };
            check(&Whole(Rings), setup);
            check(&Whole(Mutexes(Notify::One)), setup);
        }
    }
}
