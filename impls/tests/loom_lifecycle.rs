//! Task groups and the TTL store under every interleaving. A lost wake-up is a deadlock here.

#![cfg(stress_loom)]

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use loom::sync::{Notify, mpsc};
use loom::thread;
use stress_impls::group::{Ending, Promise, TaskGroup};
use stress_impls::service::Outcome;
use stress_impls::stop::StopSource;
use stress_impls::ttl::Store;

fn model(case: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(3);
    builder.check(case);
}

fn block_on<F: Future>(future: F) -> F::Output {
    struct Woken(Notify);
    impl Wake for Woken {
        fn wake(self: Arc<Self>) {
            self.0.notify();
        }
    }

    let (mut future, woken) = (pin!(future), Arc::new(Woken(Notify::new())));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&Waker::from(woken.clone()))) {
            Poll::Ready(output) => return output,
            Poll::Pending => woken.0.wait(),
        }
    }
}

#[test]
fn a_child_added_during_a_cancel_is_refused_or_cancelled() {
    model(|| {
        let parent = TaskGroup::new();
        let handle = parent.handle();
        let adder = thread::spawn(move || handle.child().ok());
        parent.cancel();
        let child = adder.join().unwrap();
        assert!(child.iter().all(|child| child.token().stop_requested()));
        let figures = parent.figures();
        assert_eq!((figures.active, figures.completed() + figures.rejected), (0, 1));
    });
}

#[test]
fn each_of_two_cancels_returns_with_the_tree_reached() {
    model(|| {
        let parent = TaskGroup::new();
        let (handle, child) = (parent.handle(), parent.child().unwrap());
        let promise = child.promise().unwrap();
        let other = thread::spawn(move || handle.cancel());
        parent.cancel();
        assert!(promise.token().stop_requested());
        other.join().unwrap();
    });
}

#[test]
fn a_wait_sees_the_last_task_of_a_closing_child() {
    model(|| {
        let parent = TaskGroup::new();
        let child = parent.child().unwrap();
        let promise = child.promise().unwrap();
        let task = thread::spawn(move || promise.settle(Outcome::Done));
        child.close();
        parent.wait();
        assert_eq!(parent.totals().succeeded, 2);
        task.join().unwrap();
    });
}

#[test]
fn a_stop_ends_a_wait() {
    model(|| {
        let (group, source) = (TaskGroup::new(), StopSource::new());
        let (_never_settled, token) = (group.promise().unwrap(), source.token());
        let stopper = thread::spawn(move || source.request_stop());
        assert!(!group.wait_until_stopped(&token));
        stopper.join().unwrap();
    });
}

#[test]
fn a_task_that_ends_while_it_is_added_counts_once() {
    model(|| {
        let (group, (promise, task)) = (TaskGroup::new(), Promise::new());
        let worker = thread::spawn(move || promise.settle(Outcome::Failed));
        group.add(&task).unwrap();
        group.close();
        assert_eq!(block_on(group.completion()), Ending::Failed);
        worker.join().unwrap();
        assert_eq!(group.figures().completed(), 1);
    });
}

#[test]
fn a_cancel_wakes_a_future_with_the_token_raised() {
    model(|| {
        let group = TaskGroup::new();
        let handle = group.handle();
        let canceller = thread::spawn(move || handle.cancel());
        block_on(group.cancelled());
        assert!(group.token().stop_requested());
        canceller.join().unwrap();
    });
}

/// Loom has no clock, so a deadline is either past or never comes.
fn store_with(keys: &[&str]) -> (Store, mpsc::Receiver<Vec<u8>>, Instant) {
    let (past, (tell, expired)) = (Instant::now(), mpsc::channel());
    let tell = std::sync::Mutex::new(tell);
    let listener = move |key: &[u8], _| {
        let tell = tell.lock().unwrap().clone();
        tell.send(key.to_vec()).unwrap();
    };
    let store = Store::with_listener(Box::new(listener)).unwrap();
    keys.iter().for_each(|key| store.set(key, ""));
    (store, expired, past)
}

#[test]
fn an_earlier_deadline_wakes_the_expirer_and_so_does_a_drop() {
    model(|| {
        let (store, expired, past) = store_with(&["far", "near"]);
        store.expire_at("far", past + Duration::from_secs(3600));
        store.expire_at("near", past);
        assert_eq!(expired.recv().unwrap(), b"near");
    });
}

#[test]
fn a_deadline_that_arrives_during_a_purge_is_kept_and_a_new_value_survives() {
    model(|| {
        let (store, expired, past) = store_with(&["reused", "second"]);
        store.expire_at("reused", past);
        store.set("reused", "new");
        store.expire_at("second", past);
        let mut keys = [expired.recv().unwrap(), expired.recv().unwrap()];
        keys.sort();
        assert_eq!(keys, [b"reused", b"second"]);
        assert_eq!(store.get("reused").unwrap(), "new");
    });
}
