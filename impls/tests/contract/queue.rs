use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::{Config, TestRng, TestRunner};
use stress_impls::queue::{NotClosed, PopError, Queue, Refusal, Ring, Wait};
use stress_impls::stop::{StopSource, StopToken};

use crate::{GENEROUS, Queues, eventually, on_every_queue};

on_every_queue!(
    agrees_with_a_model,
    takes_exactly_its_capacity,
    drops_each_item_once,
    close_wakes_every_waiter,
    stop_ends_waits_but_not_what_is_queued,
    a_timed_call_never_gives_up_early,
    the_longest_timeout_means_for_ever,
    drain_and_discard_need_a_closed_queue,
    a_thread_can_wait_for_it_to_empty,
    leavers_pass_their_wake_up_on,
    no_signal_is_lost_in_100_000_rounds,
);

fn agrees_with_a_model(queues: impl Queues) {
    let config = Config { cases: 64, failure_persistence: None, ..Config::default() };
    let rng = TestRng::deterministic_rng(config.rng_algorithm);
    let scripts = (1..9usize, prop::collection::vec(0..100u8, 0..200));
    let outcome = TestRunner::new_with_rng(config, rng).run(&scripts, |(capacity, script)| {
        let (queue, mut model, mut closed) = (queues.make(capacity), VecDeque::new(), false);
        for (item, choice) in script.into_iter().enumerate() {
            match choice {
                0 => {
                    queue.close();
                    closed = true;
                }
                1..55 => {
                    let refusal =
                        [(closed, Refusal::Closed), (model.len() == capacity, Refusal::Full)];
                    let refusal =
                        refusal.into_iter().find(|(holds, _)| *holds).map(|(_, why)| why.of(item));
                    prop_assert_eq!(queue.try_push(item).err(), refusal);
                    model.extend(refusal.is_none().then_some(item));
                }
                _ => {
                    let none = if closed { PopError::Closed } else { PopError::Empty };
                    prop_assert_eq!(queue.try_pop(), model.pop_front().ok_or(none));
                }
            }
            prop_assert_eq!((queue.len(), queue.is_closed()), (model.len(), closed));
        }
        Ok(())
    });
    outcome.unwrap();
}

fn takes_exactly_its_capacity(queues: impl Queues) {
    for capacity in [1, 2, 3, 7, 8, 100, 1025] {
        let queue = queues.make(capacity);
        for _lap in 0..3 {
            assert_eq!((0..).take_while(|&item| queue.try_push(item).is_ok()).count(), capacity);
            assert!(std::iter::from_fn(|| queue.try_pop().ok()).eq(0..capacity));
        }
    }
}

fn drops_each_item_once(queues: impl Queues) {
    let (queue, item) = (queues.make(3), Arc::new(()));
    (0..5).for_each(|_| _ = queue.try_push(item.clone()));
    queue.pop().unwrap();
    assert_eq!(Arc::strong_count(&item), 3);
    drop(queue);
    assert_eq!(Arc::strong_count(&item), 1);
}

/// Blocks four threads on an empty queue and four on a full one, and ends their waits with `end`.
fn end_waits(
    queues: &impl Queues,
    wait: Wait<'_>,
    end: impl Fn(&dyn Queue<u32>),
    expected: (PopError, Refusal),
) {
    let (empty, full) = (&*queues.make(1), &*queues.make(1));
    full.push(0).unwrap();
    thread::scope(|scope| {
        for item in 1..=4 {
            scope.spawn(move || assert_eq!(empty.pop_with(wait), Err(expected.0)));
            scope.spawn(move || assert_eq!(full.push_with(item, wait), Err(expected.1.of(item))));
        }
        // Right in any order; after this wait most of them sleep.
        assert_eq!(empty.pop_timeout(Duration::from_millis(5)), Err(PopError::TimedOut));
        [empty, full].into_iter().for_each(&end);
    });
    assert_eq!(full.pop_with(wait), Ok(0));
    assert_eq!(full.pop_with(wait), Err(expected.0));
    assert_eq!(full.push_with(9, wait), Err(expected.1.of(9)));
}

fn close_wakes_every_waiter(queues: impl Queues) {
    end_waits(&queues, Wait::Forever, |queue| queue.close(), (PopError::Closed, Refusal::Closed));
    let never = StopToken::default();
    end_waits(
        &queues,
        Wait::UntilStopped(&never),
        |queue| queue.close(),
        (PopError::Closed, Refusal::Closed),
    );
}

fn stop_ends_waits_but_not_what_is_queued(queues: impl Queues) {
    let source = StopSource::new();
    let stop = |_: &dyn Queue<u32>| _ = source.request_stop();
    end_waits(
        &queues,
        Wait::UntilStopped(&source.token()),
        stop,
        (PopError::Stopped, Refusal::Stopped),
    );
}

fn a_timed_call_never_gives_up_early(queues: impl Queues) {
    let (queue, timeout) = (queues.make(1), Duration::from_millis(5));
    let began = Instant::now();
    // A stray unpark is a spurious wake.
    thread::current().unpark();
    assert_eq!(queue.pop_timeout(timeout), Err(PopError::TimedOut));
    assert!(began.elapsed() >= timeout);
    queue.push_timeout(1, Duration::ZERO).unwrap();
    let deadline = Instant::now() + timeout;
    assert_eq!(queue.push_deadline(2, deadline), Err(Refusal::TimedOut.of(2)));
    assert!(Instant::now() >= deadline);
    assert_eq!(queue.pop_deadline(deadline), Ok(1));
}

fn the_longest_timeout_means_for_ever(queues: impl Queues) {
    let queue = queues.make(1);
    thread::scope(|scope| {
        scope.spawn(|| (0..100).for_each(|item| queue.push_timeout(item, Duration::MAX).unwrap()));
        (0..100).for_each(|item| assert_eq!(queue.pop_timeout(Duration::MAX), Ok(item)));
    });
}

fn drain_and_discard_need_a_closed_queue(queues: impl Queues) {
    let [drained, discarded] = [(); 2].map(|()| queues.make(4));
    for queue in [&drained, &discarded] {
        (0..3).for_each(|item| queue.push(item).unwrap());
        assert_eq!((queue.drain(), queue.discard()), (Err(NotClosed), Err(NotClosed)));
        queue.close();
    }
    assert_eq!((drained.drain(), drained.discard()), (Ok(vec![0, 1, 2]), Ok(0)));
    assert_eq!((discarded.discard(), discarded.drain()), (Ok(3), Ok(vec![])));
}

fn a_thread_can_wait_for_it_to_empty(queues: impl Queues) {
    let queue = queues.make(4);
    (0..4).for_each(|item| queue.push(item).unwrap());
    thread::scope(|scope| {
        let watchers = [(); 3].map(|()| scope.spawn(|| assert!(queue.wait_empty(Wait::Forever))));
        for item in 0..4 {
            assert!(!queue.wait_empty(Wait::at_most(Duration::from_millis(1))));
            assert_eq!(queue.pop(), Ok(item));
        }
        eventually(|| watchers.iter().all(|watcher| watcher.is_finished()));
    });
}

/// A pop frees the one slot just as a waiting producer is stopped. The other must get it.
fn leavers_pass_their_wake_up_on(queues: impl Queues) {
    for _ in 0..200 {
        let (queue, source) = (queues.make(1), StopSource::new());
        queue.push(0).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| queue.push_until_stopped(1, &source.token()));
            scope.spawn(|| queue.push(2));
            queue.wait_empty(Wait::at_most(Duration::from_micros(200)));
            assert_eq!(queue.pop(), Ok(0));
            source.request_stop();
            while queue.pop_timeout(GENEROUS).expect("the wake-up was lost") != 2 {}
        });
    }
}

fn no_signal_is_lost_in_100_000_rounds(queues: impl Queues) {
    let (there, back) = (queues.make(1), queues.make(1));
    thread::scope(|scope| {
        scope.spawn(|| {
            std::iter::from_fn(|| there.pop().ok()).try_for_each(|round| back.push(round))
        });
        let echoed = (0..100_000).take_while(|&round| {
            there.push(round).is_ok() && back.pop_timeout(GENEROUS) == Ok(round)
        });
        let rounds = echoed.count();
        there.close();
        assert_eq!(rounds, 100_000);
    });
}

#[test]
fn the_ring_drops_the_rest_when_one_drop_panics() {
    struct Fragile(Option<Arc<()>>);
    impl Drop for Fragile {
        fn drop(&mut self) {
            if self.0.is_none() {
                std::panic::resume_unwind(Box::new("an item's own bug"));
            }
        }
    }
    let (ring, item) = (Ring::new(3), Arc::new(()));
    [None, Some(item.clone()), Some(item.clone())]
        .into_iter()
        .for_each(|held| ring.push(Fragile(held)).unwrap());
    assert!(thread::spawn(move || drop(ring)).join().is_err());
    assert_eq!(Arc::strong_count(&item), 1);
}
