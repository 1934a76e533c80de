//! A store whose removals are all seen, and the oracles that judge them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use stress_impls::adapter::Rule;
use stress_impls::ttl::Store;

use crate::record::{Lateness, Record, Violation};
use crate::times::Times;
use crate::{Breakdown, Subject};

const NAP: Duration = Duration::from_millis(1);
/// How many naps a due key may outlast in a store with no clients. Naps are counted, not timed,
/// so that a pause of the whole process uses up only one.
const PATIENCE: u32 = 300;
const HOUR_MS: i64 = 3_600_000;

/// What a key is for. This is its first byte.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// The clients use it.
    Mix,
    /// It shares its deadline with very many others.
    Mass,
    /// Nobody touches it, so only the expirer can remove it.
    Probe,
    /// Its deadline was moved or cleared, so it must stay.
    Canary,
}

type Key = [u8; 5];

impl Kind {
    pub(super) fn key(self, index: u32) -> Key {
        let [a, b, c, d] = index.to_le_bytes();
        [self as u8, a, b, c, d]
    }
}

#[derive(Default)]
struct Removals {
    by_kind: [AtomicU64; 4],
    early: AtomicU64,
    lateness: Mutex<Times>,
}

impl Removals {
    fn note(&self, key: &[u8], deadline: Instant) {
        match Instant::now().checked_duration_since(deadline) {
            None => _ = self.early.fetch_add(1, Relaxed),
            // Skipping a sample is better than making a client wait for the harness.
            Some(late) if key[0] <= Kind::Mass as u8 => {
                _ = self.lateness.try_lock().map(|mut times| times.record(late));
            }
            Some(_) => {}
        }
        self.by_kind[usize::from(key[0])].fetch_add(1, Relaxed);
    }
}

pub(super) struct Watched {
    pub(super) store: Store,
    /// GETs that missed a key with no deadline, or got another value than was set.
    pub(super) wrong_reads: AtomicU64,
    removals: Arc<Removals>,
}

impl Watched {
    pub(super) fn start(subject: &Subject) -> Self {
        let removals = Arc::new(Removals::default());
        let seen = removals.clone();
        let store = (subject.parts.store)(Box::new(move |key, deadline| seen.note(key, deadline)));
        let store = Breakdown::unless("starting the store", store);
        Self { store, wrong_reads: AtomicU64::new(0), removals }
    }

    pub(super) fn expired(&self, kind: Kind) -> u64 {
        self.removals.by_kind[kind as usize].load(Relaxed)
    }

    pub(super) fn take_lateness(&self) -> Times {
        std::mem::take(&mut self.removals.lateness.lock().unwrap())
    }

    /// Leaves stale heap entries behind in each way that there is. Returns the keys that must stay.
    pub(super) fn set_canaries(&self) -> Vec<Key> {
        let store = &self.store;
        let outlives_its_timer = |&index: &u32| {
            let key = Kind::Canary.key(index);
            _ = store.psetex(key, 1, key);
            match index % 3 {
                // False if this thread was held up until the key had rightly expired.
                0 => return store.pexpire(key, HOUR_MS) == Ok(true),
                1 => _ = store.del(key),
                _ => {}
            }
            store.set(key, key);
            true
        };
        (0..12).filter(outlives_its_timer).map(|index| Kind::Canary.key(index)).collect()
    }

    /// Lets the expirer fall asleep until a distant deadline, and then gives it a near one.
    pub(super) fn probe(&self, record: &mut Record) {
        _ = self.store.psetex(Kind::Probe.key(0), HOUR_MS, []);
        thread::sleep(2 * NAP);
        let target = self.expired(Kind::Probe) + 1;
        _ = self.store.psetex(Kind::Probe.key(1), 1, []);
        self.await_removal(Kind::Probe, target, record);
    }

    /// Waits until `target` keys of this kind have expired, for as long as some keep doing so.
    pub(super) fn await_removal(&self, kind: Kind, target: u64, record: &mut Record) {
        while let seen = self.expired(kind)
            && seen < target
        {
            let (from, began) = (SystemTime::now(), Instant::now());
            let progressed = |_| {
                thread::sleep(NAP);
                self.expired(kind) > seen
            };
            if !(0..PATIENCE).any(progressed) {
                let took = began.elapsed();
                let message = format!(
                    "{} key(s) past their deadline were still there after {took:.0?} without any client",
                    target - seen
                );
                // One core that was away for half that time may have been the expirer's.
                let lateness = Some(Lateness { from, took, by: took - PATIENCE * NAP / 2 });
                return record.violations.push(Violation { rule: Rule::Expiry, message, lateness });
            }
        }
    }

    /// Looks for keys that went although they were live.
    pub(super) fn judge(&self, canaries: &[Key], record: &mut Record) {
        let gone = canaries.iter().filter(|key| self.store.get(key).is_none_or(|it| it != **key));
        let wrongs = [
            (gone.count() as u64, "keys were removed at a deadline that they no longer had"),
            (self.removals.early.load(Relaxed), "keys were removed before their deadline"),
            (self.wrong_reads.load(Relaxed), "GETs did not return the value of a live key"),
        ];
        if let Some((count, what)) = wrongs.into_iter().find(|(count, _)| *count > 0) {
            record.violate(Rule::LiveKey, format!("{count} {what}"));
        }
    }
}
