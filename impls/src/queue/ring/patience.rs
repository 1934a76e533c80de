//! How long a blocked call keeps trying before it sleeps.
//!
//! Spinning pays when the other side runs on another core and is quick. Yielding pays when it is
//! slow, or waits for this very core. Neither pays when items are sparse, and a yield is ruinous
//! when it hands the core to another program. Which holds depends on the machine and the moment, so
//! each side of a ring keeps doing what has worked lately and rests from what has not.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};

use super::crowding::Crowding;
use crate::queue::Wait;
use crate::sync::{hint, thread};

/// The most that one call spins and yields. Together they take about as long as a sleep and a wake.
const SPINS: u32 = 200;
const YIELDS: u32 = 64;
/// After this many failures in a row, a habit is tried only once in every `SHORT_REST` waits.
const FAILURES: u32 = 16;
const SHORT_REST: u32 = 16;
/// A yield this long gave away a whole time slice.
const TIME_SLICE: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Patience {
    spinning: Habit,
    yielding: Habit,
    /// Set at close. Reading the closed bit instead would take the other side's cache line.
    given_up: AtomicBool,
}

/// Failures in a row; above `FAILURES`, the waits that are left to rest. Threads race on it freely,
/// since it is only a hint, and do not write it while the habit works.
#[derive(Default)]
struct Habit(AtomicU32);

impl Habit {
    #[inline]
    fn follow<R>(&self, habit: impl FnOnce() -> Option<R>) -> Option<R> {
        let doubt = self.0.load(Relaxed);
        let done = (doubt <= FAILURES && !cfg!(stress_loom)).then(habit).flatten();
        let next = match doubt {
            _ if done.is_some() => 0,
            ..FAILURES => doubt + 1,
            FAILURES => FAILURES + SHORT_REST,
            _ => doubt - 1,
        };
        if next != doubt {
            self.0.store(next, Relaxed);
        }
        done
    }
}

impl Patience {
    pub(super) fn give_up(&self) {
        self.given_up.store(true, Relaxed);
    }

    #[inline]
    pub(super) fn is_left(&self) -> bool {
        !self.given_up.load(Relaxed)
    }

    #[inline]
    pub(super) fn spin<R>(&self, mut attempt: impl FnMut() -> Option<R>) -> Option<R> {
        self.spinning.follow(|| {
            (0..SPINS).find_map(|_| {
                hint::spin_loop();
                attempt()
            })
        })
    }

    /// Yields between attempts. `overtaken` says whether a rival has succeeded since this began.
    pub(super) fn give_way<R>(
        &self,
        crowding: &Crowding,
        wait: Wait<'_>,
        is_scout: bool,
        overtaken: impl Fn() -> bool,
        mut attempt: impl FnMut() -> Option<R>,
    ) -> Option<R> {
        let mut rest = None;
        let done = self.yielding.follow(|| {
            for _ in 0..YIELDS {
                let began = Instant::now();
                if crowding.bans_yields_at(began) {
                    return None;
                }
                thread::yield_now();
                let took_a_slice = began.elapsed() > TIME_SLICE;
                // A slice that a rival got was not lost.
                if took_a_slice && !overtaken() {
                    crowding.note_lost_slice(began, Instant::now());
                }
                let done = attempt();
                // A thread that a rival overtakes is one too many. A scout stays, since its being
                // awake is what spares the other side its system calls.
                let is_spare = !is_scout && overtaken();
                if done.is_some() || took_a_slice || is_spare || wait.may_go_on().is_err() {
                    return done;
                }
            }
            // With nothing moving all this while, items are sparse, and one such wait is proof enough.
            rest = (!overtaken()).then_some(2 * SHORT_REST);
            None
        });
        if let Some(rest) = rest {
            self.yielding.0.store(FAILURES + rest, Relaxed);
        }
        done
    }
}
