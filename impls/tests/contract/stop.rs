use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use stress_impls::stop::{StopSource, StopToken, Stopped};

#[test]
fn a_stop_is_possible_while_a_source_lives_or_once_requested() {
    assert!(!StopToken::default().stop_possible());
    for asks in [false, true] {
        let first = StopSource::new();
        let (token, last) = (first.token(), first.clone());
        drop(first);
        assert!(token.stop_possible() && !token.stop_requested());
        assert!(!asks || (last.request_stop() && !last.request_stop()));
        drop(last);
        assert_eq!((token.stop_possible(), token.stop_requested()), (asks, asks));
    }
}

#[test]
fn a_callback_runs_on_the_requesting_thread_or_at_once() {
    let (source, (ran_on, runs)) = (StopSource::new(), mpsc::channel());
    let register = || {
        let ran_on = ran_on.clone();
        source.token().on_stop(move || ran_on.send(thread::current().id()).unwrap())
    };
    drop(register());
    let _early = register();
    let requester = thread::scope(|scope| scope.spawn(|| source.request_stop()).thread().id());
    let _late = register();
    assert_eq!(runs.try_iter().collect::<Vec<_>>(), [requester, thread::current().id()]);
}

#[test]
fn dropping_a_registration_waits_for_its_run() {
    let (source, (began, has_begun)) = (StopSource::new(), mpsc::channel());
    let finished = Arc::new(AtomicBool::new(false));
    let finishes = finished.clone();
    let registration = source.token().on_stop(move || {
        began.send(()).unwrap();
        thread::sleep(Duration::from_millis(20));
        finishes.store(true, SeqCst);
    });
    thread::scope(|scope| {
        scope.spawn(|| source.request_stop());
        has_begun.recv().unwrap();
        drop(registration);
        assert!(finished.load(SeqCst));
    });
}

#[test]
fn a_callback_can_drop_its_own_registration() {
    let (source, own) = (StopSource::new(), Arc::new(Mutex::new(None)));
    let held = own.clone();
    *own.lock().unwrap() = Some(source.token().on_stop(move || drop(held.lock().unwrap().take())));
    source.request_stop();
    assert!(own.lock().unwrap().is_none());
}

#[test]
fn a_panicking_callback_does_not_keep_the_others_from_running() {
    let (source, (ran, runs)) = (StopSource::new(), mpsc::channel());
    let _first = source.token().on_stop(|| std::panic::resume_unwind(Box::new("a callback's bug")));
    let _second = source.token().on_stop(move || ran.send(()).unwrap());
    assert!(thread::spawn(move || source.request_stop()).join().is_err());
    assert_eq!(runs.try_recv(), Ok(()));
}

#[test]
fn a_sleep_lasts_its_time_unless_stopped() {
    let (source, nap, began) = (StopSource::new(), Duration::from_millis(5), Instant::now());
    assert_eq!([source.token().sleep(nap), StopToken::default().sleep(nap)], [Ok(()); 2]);
    assert!(began.elapsed() >= 2 * nap);
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(source.token().sleep(Duration::MAX), Err(Stopped)));
        source.request_stop();
    });
}
