//! Watches the machine for stalls from outside a trial's process.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::{Duration, SystemTime};

use stress_scenarios::os;
use stress_scenarios::record::Lateness;

const NAP: Duration = Duration::from_millis(1);
/// A nap that runs over by less than this is ordinary scheduling.
const SHORTEST_STALL: Duration = Duration::from_millis(2);

/// From when to when a core was not to be had.
type Stall = (SystemTime, SystemTime);

/// One napping thread for each core, since a host can take a single core away from its guest.
pub(super) struct Witness {
    watchers: Vec<JoinHandle<Vec<Stall>>>,
    done: Arc<AtomicBool>,
}

/// The stalls of each core.
pub(super) struct Stalls(Vec<Vec<Stall>>);

impl Witness {
    pub(super) fn start() -> io::Result<Self> {
        let done = Arc::new(AtomicBool::new(false));
        let watch = |cpu| {
            let done = done.clone();
            thread::Builder::new().spawn(move || {
                let (mut stalls, mut woke) = (Vec::new(), SystemTime::now());
                os::confine_to(&[cpu]);
                while !done.load(Relaxed) {
                    thread::park_timeout(NAP);
                    let due = std::mem::replace(&mut woke, SystemTime::now()) + NAP;
                    if woke > due + SHORTEST_STALL {
                        stalls.push((due, woke));
                    }
                }
                stalls
            })
        };
        let cpus = os::allowed_cpus().unwrap_or_else(|| vec![0]);
        Ok(Self { watchers: cpus.into_iter().map(watch).collect::<io::Result<_>>()?, done })
    }

    pub(super) fn finish(mut self) -> Stalls {
        let watchers = std::mem::take(&mut self.watchers);
        drop(self);
        watchers.iter().for_each(|watcher| watcher.thread().unpark());
        Stalls(watchers.into_iter().filter_map(|watcher| watcher.join().ok()).collect())
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.done.store(true, Relaxed);
    }
}

impl Stalls {
    /// Whether some core stalled, while the late thing was going on, for as long as it was late.
    pub(super) fn explain(&self, late: Lateness) -> bool {
        let overlap = |&(from, to): &Stall| {
            to.min(late.from + late.took).duration_since(from.max(late.from)).unwrap_or_default()
        };
        self.0.iter().any(|core| core.iter().map(overlap).sum::<Duration>() >= late.by)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_enough_stall_at_the_right_time_is_an_excuse() {
        let at = |ms| SystemTime::UNIX_EPOCH + Duration::from_millis(ms);
        let late = Lateness {
            from: at(100),
            took: Duration::from_millis(60),
            by: Duration::from_millis(15),
        };
        let explain = |from, to| Stalls(vec![vec![], vec![(at(from), at(to))]]).explain(late);
        assert!(explain(120, 140));
        assert!(!explain(120, 130), "too short");
        assert!(!explain(10, 105), "mostly before");
        assert!(!explain(160, 400), "after");
    }
}
