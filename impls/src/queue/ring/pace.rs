//! How fast items move, which says whether a blocked call can afford to let others run.
//!
//! A full ring holds a lap's worth of work for the consumers. If that lasts far longer than a
//! yield, a producer that spins gains nothing and keeps a worker off its core.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Many times what a yield takes.
const LONG_LAP: Duration = Duration::from_micros(16);
/// Many times what the ring itself takes for an item, so the rest is somebody's work.
const LONG_ITEM: Duration = Duration::from_nanos(250);
/// Fewer would make a noisy reading.
const FEWEST_ITEMS: u64 = 128;

/// Only a hint, so threads race on it freely.
pub(super) struct Pace {
    /// How many items had been pushed at the last reading, and when that was.
    mark: Mutex<(u64, Instant)>,
    long_laps: AtomicBool,
    long_items: AtomicBool,
}

impl Default for Pace {
    fn default() -> Self {
        let (long_laps, long_items) = Default::default();
        Self { mark: Mutex::new((0, Instant::now())), long_laps, long_items }
    }
}

impl Pace {
    /// This many items have been `pushed` so far.
    #[cold]
    pub(super) fn note(&self, pushed: u64, capacity: usize) {
        let Ok(mut mark) = self.mark.try_lock() else { return };
        let Some(items @ FEWEST_ITEMS..) = pushed.checked_sub(mark.0) else { return };
        let (_, then) = std::mem::replace(&mut *mark, (pushed, Instant::now()));
        let item = (mark.1 - then).as_secs_f64() / items as f64;
        let long_laps = item * capacity as f64 > LONG_LAP.as_secs_f64();
        self.long_laps.store(long_laps, Relaxed);
        self.long_items.store(long_laps && item > LONG_ITEM.as_secs_f64(), Relaxed);
    }

    /// Whether a full ring keeps the consumers going for long.
    #[inline]
    pub(super) fn has_long_laps(&self) -> bool {
        self.long_laps.load(Relaxed)
    }

    /// Whether, on top of that, each item is real work, of which every core should get some.
    #[inline]
    pub(super) fn has_long_items(&self) -> bool {
        self.long_items.load(Relaxed)
    }
}
