//! An in-process key-value store whose keys can expire, with Redis's meaning for each command.
//!
//! Every command first checks whether its key has expired. One background thread removes the keys
//! that nobody asks for: it sleeps until the nearest deadline, and only an earlier one wakes it.
//!
//! ```
//! use stress_impls::ttl::{NO_DEADLINE, NO_KEY, Store};
//!
//! let store = Store::start()?;
//! store.set("visits", "41");
//! assert_eq!(store.ttl("visits"), NO_DEADLINE);
//! store.expire("visits", 3600)?;
//! assert_eq!(store.incr("visits")?, 42); // and the deadline stays
//! assert!(store.ttl("visits") > 0);
//! store.expire("visits", 0)?;
//! assert_eq!(store.ttl("visits"), NO_KEY);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bytes;
pub(crate) mod expirer;
mod shard;

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

pub use bytes::Bytes;
use crossbeam_utils::CachePadded;

use self::expirer::{Alarm, Habits, Sound};
use self::shard::Shard;
use crate::sync::{Mutex, lock, thread};

/// What [`Store::ttl`] and [`Store::pttl`] answer for a key that does not exist.
pub const NO_KEY: i64 = -2;
/// What [`Store::ttl`] and [`Store::pttl`] answer for a key that never expires.
pub const NO_DEADLINE: i64 = -1;

/// A power of two. Many, so that growing or tidying one is a short stall, and for few keys.
const SHARDS: usize = if cfg!(stress_loom) { 1 } else { 128 };

/// A moment, counted from the store's start. An `Instant` may not reach as far as Redis allows.
pub(crate) type Moment = Duration;

/// Why a command was refused. The messages are Redis's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The value is not a 64-bit integer in its shortest decimal form.
    #[error("value is not an integer or out of range")]
    NotAnInteger,
    /// The value is the largest 64-bit integer.
    #[error("increment or decrement would overflow")]
    Overflow,
    /// The deadline, in milliseconds since 1970, does not fit 64 bits; or `psetex` got no time.
    #[error("invalid expire time")]
    InvalidExpireTime,
}

/// What a store holds and has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Keys in memory, including expired ones that have not been removed yet.
    pub keys: usize,
    /// Entries in the heaps of deadlines, including stale ones.
    pub timers: usize,
    /// How often the background thread has woken.
    pub wake_ups: u64,
}

/// Told of each key that was removed because its deadline had passed, and of that deadline.
pub type Listener = Box<dyn Fn(&[u8], Instant) + Send + Sync>;

/// The store. Share it by reference or in an `Arc`; dropping it stops and joins its thread.
pub struct Store {
    shared: Arc<Shared>,
    expirer: Option<thread::JoinHandle<()>>,
}

struct Shared {
    epoch: Instant,
    hasher: RandomState,
    shards: Box<[CachePadded<Mutex<Shard>>]>,
    alarm: Alarm,
    listener: Option<Listener>,
}

impl Shared {
    fn report(&self, key: &[u8], deadline: Moment) {
        if let Some(listener) = &self.listener {
            // The hook has reported a panic, and other keys must still expire.
            _ = catch_unwind(AssertUnwindSafe(|| listener(key, self.epoch + deadline)));
        }
    }
}

impl Store {
    /// An empty store. Fails if the system will not start its thread.
    pub fn start() -> io::Result<Self> {
        Self::start_with::<Sound>(None)
    }

    /// As [`start`](Self::start). `listener` runs with no lock held, on the background thread or
    /// on a caller that came upon the expired key first. A slow one delays other keys.
    pub fn with_listener(listener: Listener) -> io::Result<Self> {
        Self::start_with::<Sound>(Some(listener))
    }

    pub(crate) fn start_with<H: Habits>(listener: Option<Listener>) -> io::Result<Self> {
        let shared = Arc::new(Shared {
            epoch: Instant::now(),
            hasher: RandomState::new(),
            shards: (0..SHARDS).map(|_| CachePadded::default()).collect(),
            alarm: Alarm::default(),
            listener,
        });
        let (its_own, named) = (shared.clone(), thread::Builder::new().name("expirer".into()));
        let expirer = named.spawn(move || expirer::run::<H>(&its_own))?;
        Ok(Self { shared, expirer: Some(expirer) })
    }

    /// Runs `command` on the shard of `key`, in which the key is then either live or absent.
    fn on<R>(&self, key: &[u8], command: impl FnOnce(&mut Shard) -> R) -> R {
        let shared = &*self.shared;
        let index = shared.hasher.hash_one(key) as usize & (SHARDS - 1);
        let mut shard = lock(&shared.shards[index]);
        let expired = shard.remove_if_expired(key, || self.now());
        let answer = command(&mut shard);
        shard.tidy();
        let nearer = shard.take_news();
        drop(shard);
        nearer.into_iter().for_each(|deadline| shared.alarm.bring_forward(index, deadline));
        expired.into_iter().for_each(|deadline| shared.report(key, deadline));
        answer
    }

    fn now(&self) -> Moment {
        self.shared.epoch.elapsed()
    }

    /// The moment this many milliseconds from now, or `None` if that is not in the future.
    fn after(&self, millis: i64) -> Result<Option<Moment>, Error> {
        let unix_millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        millis.checked_add(unix_millis as i64).ok_or(Error::InvalidExpireTime)?;
        Ok((millis > 0).then(|| self.now() + Duration::from_millis(millis as u64)))
    }

    /// GET: the value of `key`.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Bytes> {
        let key = key.as_ref();
        self.on(key, |shard| shard.get(key).map(|entry| entry.value.clone()))
    }

    /// SET: stores `value`, and clears any deadline.
    pub fn set(&self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
        let (key, value) = (key.as_ref(), value.as_ref().into());
        self.on(key, |shard| shard.put(key, value).deadline = None);
    }

    /// PSETEX: stores `value` for `millis` milliseconds, which must be more than zero.
    pub fn psetex(
        &self,
        key: impl AsRef<[u8]>,
        millis: i64,
        value: impl AsRef<[u8]>,
    ) -> Result<(), Error> {
        let (key, value) = (key.as_ref(), value.as_ref().into());
        let deadline = self.after(millis)?.ok_or(Error::InvalidExpireTime)?;
        self.on(key, |shard| {
            shard.put(key, value);
            shard.schedule(key, deadline);
        });
        Ok(())
    }

    /// DEL: removes `key`, and says whether it existed.
    pub fn del(&self, key: impl AsRef<[u8]>) -> bool {
        let key = key.as_ref();
        self.on(key, |shard| shard.remove(key))
    }

    /// INCR: adds one to the number at `key`, taking a missing key as 0. The deadline stays.
    pub fn incr(&self, key: impl AsRef<[u8]>) -> Result<i64, Error> {
        let key = key.as_ref();
        self.on(key, |shard| {
            let old = shard.get(key).map_or(Some(0), |entry| integer(&entry.value));
            let new = old.ok_or(Error::NotAnInteger)?.checked_add(1).ok_or(Error::Overflow)?;
            shard.put(key, new.to_string().as_bytes().into());
            Ok(new)
        })
    }

    /// EXPIRE: as [`pexpire`](Self::pexpire), in seconds.
    pub fn expire(&self, key: impl AsRef<[u8]>, seconds: i64) -> Result<bool, Error> {
        self.pexpire(key, seconds.checked_mul(1000).ok_or(Error::InvalidExpireTime)?)
    }

    /// PEXPIRE: gives `key` a new deadline, and says whether it existed. Zero or less deletes it.
    pub fn pexpire(&self, key: impl AsRef<[u8]>, millis: i64) -> Result<bool, Error> {
        let key = key.as_ref();
        Ok(match self.after(millis)? {
            Some(deadline) => self.on(key, |shard| shard.schedule(key, deadline)),
            None => self.del(key),
        })
    }

    /// Has `key` expire at `deadline`, and says whether it existed.
    pub fn expire_at(&self, key: impl AsRef<[u8]>, deadline: Instant) -> bool {
        let (key, deadline) = (key.as_ref(), deadline.saturating_duration_since(self.shared.epoch));
        self.on(key, |shard| shard.schedule(key, deadline))
    }

    /// TTL: the seconds that `key` has left, to the nearest; or [`NO_KEY`] or [`NO_DEADLINE`].
    pub fn ttl(&self, key: impl AsRef<[u8]>) -> i64 {
        match self.pttl(key) {
            millis @ 0.. => millis.saturating_add(500) / 1000,
            none => none,
        }
    }

    /// PTTL: the milliseconds that `key` has left, rounded up; or [`NO_KEY`] or [`NO_DEADLINE`].
    pub fn pttl(&self, key: impl AsRef<[u8]>) -> i64 {
        let key = key.as_ref();
        match self.on(key, |shard| shard.get(key).map(|entry| entry.deadline)) {
            None => NO_KEY,
            Some(None) => NO_DEADLINE,
            Some(Some(deadline)) => {
                let millis = deadline.saturating_sub(self.now()).as_nanos().div_ceil(1_000_000);
                millis.try_into().unwrap_or(i64::MAX)
            }
        }
    }

    /// What the store holds and has done. Asking removes nothing and wakes nobody.
    pub fn stats(&self) -> Stats {
        let sizes = self.shared.shards.iter().map(|shard| lock(shard).sizes());
        let (keys, timers) = sizes.fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        Stats { keys, timers, wake_ups: self.shared.alarm.wake_ups() }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.shared.alarm.stop();
        // A listener may let go of the store, and a thread cannot join itself.
        let other = self.expirer.take().filter(|it| it.thread().id() != thread::current().id());
        other.into_iter().for_each(|expirer| _ = expirer.join());
    }
}

/// Redis takes only the form that it would print: no plus, spaces or leading zeros.
fn integer(value: &[u8]) -> Option<i64> {
    let text = str::from_utf8(value).ok()?;
    text.parse().ok().filter(|number: &i64| number.to_string() == text)
}
