//! The TTL store. `../redis.rs` compares its commands with a real server's.

use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use stress_impls::ttl::{Error, NO_DEADLINE, NO_KEY, Store};

use crate::GENEROUS;

const HOUR: i64 = 3600;

/// A store, and the keys that expire in it, each with whether its deadline had really passed.
fn watched() -> (Store, mpsc::Receiver<(Vec<u8>, bool)>) {
    let (tell, told) = mpsc::channel();
    let listener =
        move |key: &[u8], deadline| _ = tell.send((key.to_vec(), Instant::now() >= deadline));
    (Store::with_listener(Box::new(listener)).unwrap(), told)
}

#[test]
fn values_of_any_length_come_back() {
    let store = Store::start().unwrap();
    for length in 0..50 {
        let (key, value) = (vec![0xff; length], vec![length as u8; 50 - length]);
        assert!(store.get(&key).is_none());
        store.set(&key, &value);
        assert_eq!(store.get(&key).unwrap(), value);
    }
    assert!(store.del([0xff; 30]) && !store.del([0xff; 30]));
    assert_eq!(store.stats().keys, 49);
}

#[test]
fn set_clears_a_deadline_and_incr_keeps_it() {
    let store = Store::start().unwrap();
    assert_eq!(
        (store.ttl("n"), store.pttl("n"), store.expire("n", HOUR)),
        (NO_KEY, NO_KEY, Ok(false))
    );
    assert_eq!(
        (store.incr("n"), store.ttl("n"), store.pttl("n")),
        (Ok(1), NO_DEADLINE, NO_DEADLINE)
    );
    assert_eq!((store.expire("n", HOUR), store.incr("n")), (Ok(true), Ok(2)));
    assert!((HOUR - 60..=HOUR).contains(&store.ttl("n")));
    assert!(((HOUR - 60) * 1000..=HOUR * 1000).contains(&store.pttl("n")));
    store.set("n", "7");
    assert_eq!(store.ttl("n"), NO_DEADLINE);
}

#[test]
fn incr_takes_only_what_redis_would_print() {
    let store = Store::start().unwrap();
    let incr = |value: &str| {
        store.set("n", value);
        store.incr("n").inspect_err(|_| assert_eq!(store.get("n").unwrap(), value))
    };
    for text in ["", "one", "+1", "01", "-0", " 1", "1.0", "9223372036854775808"] {
        assert_eq!(incr(text), Err(Error::NotAnInteger), "{text:?}");
    }
    assert_eq!(incr("9223372036854775807"), Err(Error::Overflow));
    assert_eq!(incr("-9223372036854775808"), Ok(i64::MIN + 1));
}

#[test]
fn timeouts_may_be_zero_negative_or_huge() {
    let store = Store::start().unwrap();
    for seconds in [0, -1, i64::MIN / 1000] {
        store.set("key", "");
        assert_eq!((store.expire("key", seconds), store.ttl("key")), (Ok(true), NO_KEY));
    }
    store.set("key", "");
    for seconds in [i64::MAX, i64::MAX / 1000, i64::MIN] {
        assert_eq!(store.expire("key", seconds), Err(Error::InvalidExpireTime));
    }
    assert_eq!(store.psetex("key", 0, "other"), Err(Error::InvalidExpireTime));
    assert_eq!(store.pexpire("key", i64::MAX / 2), Ok(true));
    assert!(store.pttl("key") > i64::MAX / 4);
}

#[test]
fn commands_do_not_see_an_expired_key_while_the_expirer_is_held_up() {
    let ((tell, held), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
    let released = Mutex::new(released);
    let hold_up = move |key: &[u8], _| {
        if key == b"first" {
            tell.send(()).unwrap();
            _ = released.lock().unwrap().recv_timeout(GENEROUS);
        }
    };
    let store = Store::with_listener(Box::new(hold_up)).unwrap();
    store.psetex("first", 1, "").unwrap();
    held.recv_timeout(GENEROUS).unwrap();
    let expired = || {
        store.set("key", "41");
        assert!(store.expire_at("key", Instant::now()) && store.stats().keys == 1);
        "key"
    };
    assert!(store.get(expired()).is_none() && !store.del(expired()));
    assert_eq!((store.pttl(expired()), store.expire(expired(), HOUR)), (NO_KEY, Ok(false)));
    assert_eq!((store.incr(expired()), store.ttl("key")), (Ok(1), NO_DEADLINE));
    drop(release);
}

#[test]
fn an_earlier_deadline_wakes_the_expirer_and_stale_ones_remove_nothing() {
    let (store, expired) = watched();
    store.psetex("far", HOUR * 1000, "").unwrap();
    for round in 0..20 {
        store.psetex("cleared", 1, "").unwrap();
        store.set("cleared", "stays");
        store.psetex("near", 2, "").unwrap();
        // A thread that is held up may see "cleared" rightly expire before its SET.
        let mut keys = std::iter::repeat_with(|| expired.recv_timeout(GENEROUS).unwrap());
        assert_eq!(
            keys.find(|(key, _)| key != b"cleared"),
            Some((b"near".into(), true)),
            "{round}"
        );
        assert_eq!(store.get("cleared").unwrap(), "stays");
    }
}

#[test]
fn later_deadlines_and_other_commands_wake_nobody_and_drop_does_not_wait_for_them() {
    let store = Store::start().unwrap();
    for index in 0..10_000_i64 {
        store.set(index.to_le_bytes(), "");
        store.expire(index.to_le_bytes(), HOUR + index).unwrap();
    }
    assert!(store.stats().wake_ups <= 1, "only the first deadline is news");
}

#[test]
fn stale_entries_do_not_pile_up() {
    let (store, same) = (Store::start().unwrap(), Instant::now() + 60 * GENEROUS);
    store.set("key", "");
    for round in 0..50_000 {
        store.expire("key", HOUR + round).unwrap();
        store.expire_at("key", same);
        store.psetex(round.to_le_bytes(), HOUR * 1000, "").unwrap();
        store.del(round.to_le_bytes());
    }
    assert!(store.stats().timers < 5000, "{:?}", store.stats());
    assert!(store.ttl("key") > 0);
}

#[test]
fn many_keys_that_expire_together_each_go_once() {
    const KEYS: u32 = 50_000;
    let ((store, expired), deadline) = (watched(), Instant::now() + Duration::from_millis(50));
    for key in (0..KEYS).map(u32::to_be_bytes) {
        store.set(key, "");
        store.expire_at(key, deadline);
    }
    let mut gone: Vec<_> = (0..KEYS).map(|_| expired.recv_timeout(GENEROUS).unwrap()).collect();
    gone.sort();
    assert!(gone.into_iter().eq((0..KEYS).map(|key| (key.to_be_bytes().to_vec(), true))));
    assert_eq!((store.stats().keys, store.stats().timers), (0, 0));
}

#[test]
fn incr_is_atomic() {
    let store = Store::start().unwrap();
    let count = || (0..5000).for_each(|_| _ = store.incr("n").unwrap());
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(count)));
    assert_eq!(store.get("n").unwrap(), "20000");
}
