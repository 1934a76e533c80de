//! Taking turns. One running thread on each side moves items fastest, so fairness comes from
//! handing over often and not from letting all run at once.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// Long beside a wake-up, and short beside a time slice.
const TURN: Duration = Duration::from_micros(500);
/// The most later arrivals that a waiter lets go first.
const LARGEST_HANDICAP: u64 = 32;

thread_local! {
    static BEGAN: Cell<Option<Instant>> = const { Cell::new(None) };
    static HANDICAP: Cell<u64> = const { Cell::new(0) };
}

/// This thread has just been woken.
pub(super) fn begin() {
    BEGAN.set(Some(Instant::now()));
    HANDICAP.set(0);
}

/// This thread's push fell on a checkpoint, so it stands for many.
pub(super) fn pass_checkpoint() {
    HANDICAP.set((HANDICAP.get() + 2).min(LARGEST_HANDICAP));
}

pub(super) fn is_over() -> bool {
    cfg!(stress_loom) || BEGAN.get().is_none_or(|began| began.elapsed() > TURN)
}

/// How many later arrivals this thread lets go first: the more its turn moved, the more. Equal time
/// is not enough, because a thread that shares its core with the other side gets little done.
pub(super) fn handicap() -> u64 {
    if cfg!(stress_loom) { 0 } else { HANDICAP.get() }
}
