//! Every interleaving of the ring's wake-up and close protocol, and of the stop token.
//! Run by `scripts/loom.sh`. A lost wake-up shows as a deadlock.

#![cfg(stress_loom)]

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use loom::sync::Arc;
use loom::sync::atomic::{AtomicBool, Ordering::Relaxed};
use loom::thread;
use stress_impls::adapter::block_on;
use stress_impls::queue::{Queue, Ring, Wait};
use stress_impls::stop::StopSource;

/// One call by one thread.
#[derive(Clone, Copy)]
enum Call {
    Push,
    Pop,
    TryPush,
    TryPop,
    PushUntilStopped,
    PopUntilStopped,
    WaitEmpty,
    /// Polls a pop future once, and drops it.
    PollPop,
    AwaitPop,
    AwaitPush,
    Close,
    Stop,
    /// Waits for the last of the other threads that still runs.
    Join,
}
use Call::*;

/// The items that a thread pushed and popped.
type Moved = (Vec<usize>, Vec<usize>);

fn play(ring: &Ring<usize>, source: &StopSource, first_item: usize, calls: &[Call]) -> Moved {
    let (mut pushed, mut popped, token) = (Vec::new(), Vec::new(), source.token());
    for (item, call) in (first_item..).zip(calls) {
        let wait = match call {
            TryPush | TryPop => Wait::Never,
            PushUntilStopped | PopUntilStopped => Wait::UntilStopped(&token),
            _ => Wait::Forever,
        };
        match call {
            Push | TryPush | PushUntilStopped => {
                pushed.extend(ring.push_with(item, wait).map(|()| item))
            }
            Pop | TryPop | PopUntilStopped => popped.extend(ring.pop_with(wait)),
            AwaitPush => pushed.extend(block_on(ring.push_async(item)).map(|()| item)),
            AwaitPop => popped.extend(block_on(ring.pop_async())),
            PollPop => {
                let polled = pin!(ring.pop_async()).poll(&mut Context::from_waker(Waker::noop()));
                // Put back, so that the other consumer is owed an item either way.
                if let Poll::Ready(Ok(item)) = polled {
                    ring.push(item).unwrap();
                }
            }
            WaitEmpty => assert!(ring.wait_empty(wait)),
            Close => ring.close(),
            Join => {}
            Stop => _ = source.request_stop(),
        }
    }
    (pushed, popped)
}

/// Runs each list of calls on a thread, the first on the main one. All must end, and every item
/// that went in must come out once.
fn model(capacity: usize, queued: usize, threads: &'static [&'static [Call]]) {
    loom::model(move || {
        let shared = Arc::new((Ring::new(capacity), StopSource::new()));
        (0..queued).for_each(|item| shared.0.push(item).unwrap());
        let spawn = |index: usize| {
            let shared = shared.clone();
            thread::spawn(move || play(&shared.0, &shared.1, 100 * (index + 1), threads[index]))
        };
        let mut others: Vec<_> = (1..threads.len()).map(spawn).collect();
        let mut moved = vec![((0..queued).collect(), Vec::new())];
        for (index, call) in threads[0].iter().enumerate() {
            if let Join = call {
                moved.push(others.pop().unwrap().join().unwrap());
            }
            moved.push(play(&shared.0, &shared.1, 100 + index, &[*call]));
        }
        moved.extend(others.into_iter().map(|other| other.join().unwrap()));

        let (pushed, popped): (Vec<_>, Vec<_>) = moved.into_iter().unzip();
        let left = std::iter::from_fn(|| shared.0.try_pop().ok());
        let (mut pushed, mut popped) =
            (pushed.concat(), popped.concat().into_iter().chain(left).collect::<Vec<_>>());
        pushed.sort();
        popped.sort();
        assert_eq!(pushed, popped);
    });
}

macro_rules! cases {
    ($($name:ident: $capacity:literal, $queued:literal, $($calls:expr),+;)*) => {$(
        #[test]
        fn $name() {
            model($capacity, $queued, &[$(&$calls),+]);
        }
    )*};
}

cases! {
    push_wakes_pop: 1, 0, [Push], [Pop];
    both_sides_wait_in_turn: 1, 0, [Push, Push, Push], [Pop, Pop, Pop];
    a_woken_consumer_passes_it_on: 2, 0, [Push, Push], [Pop], [Pop];
    a_woken_producer_passes_it_on: 2, 2, [Pop, Pop], [Push], [Push];
    a_robbed_consumer_waits_again: 2, 0, [Push, TryPop, Push], [Pop];
    a_robbed_producer_waits_again: 1, 1, [Pop, TryPush, Pop], [Push];
    close_wakes_consumers: 1, 0, [Close], [Pop], [Pop];
    a_call_after_close_meets_a_scout: 1, 0, [Close, Pop], [Pop];
    close_wakes_producers: 1, 1, [Close], [Push], [Push];
    close_races_with_a_push: 1, 0, [Close], [Push], [Pop];
    a_stopped_producer_passes_it_on: 1, 1, [Pop, Stop, Join, Pop], [Push], [PushUntilStopped];
    a_stopped_consumer_passes_it_on: 2, 0, [Push, Stop, Push], [Pop], [PopUntilStopped];
    a_pop_wakes_watcher_and_producer: 1, 1, [Pop, Pop], [Push], [WaitEmpty];
    tasks_wait_in_turn: 1, 0, [AwaitPush, AwaitPush], [AwaitPop, AwaitPop];
    a_task_and_a_thread_share_a_line: 2, 0, [Push, Push], [AwaitPop], [Pop];
    close_wakes_a_task: 1, 0, [Close], [AwaitPop];
    a_dropped_future_passes_it_on: 1, 0, [Push], [Pop], [PollPop];
    a_pop_wakes_every_watcher: 1, 1, [Pop], [WaitEmpty], [WaitEmpty];
}

#[test]
fn a_callback_is_over_once_its_registration_is_dropped() {
    loom::model(|| {
        let (source, gone) = (StopSource::new(), Arc::new(AtomicBool::new(false)));
        let seen = gone.clone();
        let registration = source.token().on_stop(move || assert!(!seen.load(Relaxed)));
        let requester = thread::spawn(move || source.request_stop());
        drop(registration);
        gone.store(true, Relaxed);
        assert!(requester.join().unwrap());
    });
}

#[test]
fn a_push_takes_no_room_that_was_made_after_its_stop() {
    loom::model(|| {
        let (ring, source) = (Arc::new(Ring::new(1)), StopSource::new());
        ring.push(0).unwrap();
        let (full, stop) = (ring.clone(), source.token());
        let pusher = thread::spawn(move || full.push_until_stopped(1, &stop));
        source.request_stop();
        ring.pop().unwrap();
        assert!(pusher.join().unwrap().is_err());
    });
}
