//! Whether other programs want the cores. A yield then hands one of them a whole time slice, where
//! a sleeper would be woken ahead of it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The first ban is short, since even a quiet machine takes a slice now and then.
const SHORTEST_BAN: Duration = Duration::from_millis(4);
const LONGEST_BAN: Duration = Duration::from_secs(1);
/// A slice lost this soon after a ban shows that the ban was too short.
const RELAPSE: Duration = Duration::from_millis(50);
const GROWTH: u32 = 8;

/// A ban on yielding. Only a hint, so threads race on it freely.
pub(super) struct Crowding {
    born: Instant,
    /// When the last ban began and when it ends, in microseconds since `born`.
    ban: [AtomicU64; 2],
}

impl Default for Crowding {
    fn default() -> Self {
        Self { born: Instant::now(), ban: Default::default() }
    }
}

impl Crowding {
    fn ban(&self) -> [Instant; 2] {
        self.ban.each_ref().map(|time| self.born + Duration::from_micros(time.load(Relaxed)))
    }

    pub(super) fn bans_yields_at(&self, now: Instant) -> bool {
        now < self.ban()[1]
    }

    /// A yield at `yielded` got its core back only `now`, and no rival had the use of it.
    pub(super) fn note_lost_slice(&self, yielded: Instant, now: Instant) {
        let [began, ends] = self.ban();
        if yielded < ends {
            return;
        }
        let longer =
            if yielded < ends + RELAPSE { (ends - began) * GROWTH } else { Duration::ZERO };
        let ban = [now, now + longer.clamp(SHORTEST_BAN, LONGEST_BAN)];
        for (stored, time) in self.ban.iter().zip(ban) {
            stored.store((time - self.born).as_micros() as u64, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bans_grow_while_slices_keep_being_lost_and_start_afresh_after_a_lull() {
        let crowding = Crowding::default();
        let at = |millis| crowding.born + Duration::from_millis(millis);
        assert!(!crowding.bans_yields_at(at(0)));
        for (yielded, back, ends) in [
            (98, 100, 104),
            (99, 107, 104),
            (108, 110, 142),
            (150, 250, 506),
            (508, 510, 1510),
            (1998, 2000, 2004),
        ] {
            crowding.note_lost_slice(at(yielded), at(back));
            assert!(crowding.bans_yields_at(at(ends - 1)) && !crowding.bans_yields_at(at(ends)));
        }
    }
}
