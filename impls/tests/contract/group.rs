//! Task groups, promises and the pool.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::{Duration, Instant};

use stress_impls::group::{Closed, Ending, Figures, LaunchError, Pool, Promise, TaskGroup};
use stress_impls::queue::{Ring, Wait};
use stress_impls::service::{Config, Outcome, Policy, Rejection};
use stress_impls::stop::{StopSource, StopToken};

use crate::GENEROUS;

fn none() -> Figures {
    Figures::default()
}

fn until_stopped(stop: &StopToken) -> Outcome {
    stop.sleep(GENEROUS).map_or(Outcome::Cancelled, |()| Outcome::Failed)
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

fn poll<F: Future>(future: Pin<&mut F>, wakes: &Arc<Wakes>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(&Waker::from(wakes.clone())))
}

#[test]
fn two_promises_resolved_are_two_successes() {
    let group = TaskGroup::new();
    let promises = [group.promise().unwrap(), group.promise().unwrap()];
    assert_eq!(group.figures().active, 2);
    promises.into_iter().for_each(|promise| promise.settle(Outcome::Done));
    group.wait();
    assert_eq!(group.figures(), Figures { succeeded: 2, ..none() });
    assert_eq!(group.figures().completed(), 2);
}

#[test]
fn cancelling_a_parent_asks_the_promise_of_its_child() {
    let parent = TaskGroup::new();
    let child = parent.child().unwrap();
    let promise = child.promise().unwrap();
    parent.cancel();
    assert!(promise.token().stop_requested());
    assert_eq!(parent.figures(), Figures { active: 1, ..none() }, "cancelling only asks");
    promise.settle(Outcome::Cancelled);
    assert_eq!(parent.figures(), Figures { cancelled: 1, ..none() });
    assert_eq!(parent.figures().completed(), 1);
}

#[test]
fn each_ending_and_each_late_attempt_has_its_figure() {
    let group = TaskGroup::new();
    let [done, failed, dropped] = [(); 3].map(|()| group.promise().unwrap());
    group.close();
    assert!(!done.token().stop_requested(), "closing is not cancelling");
    assert_eq!(group.promise().unwrap_err(), Closed);
    assert_eq!(group.child().unwrap_err(), Closed);
    assert_eq!(group.add(&Promise::new().1), Err(Closed));
    assert_eq!(group.start(|_| Err::<(), _>("ran")), Err(LaunchError::Closed(Closed)));
    done.settle(Outcome::Done);
    failed.settle(Outcome::Failed);
    drop(dropped);
    let expected = Figures { succeeded: 1, failed: 1, abandoned: 1, rejected: 4, ..none() };
    assert_eq!((group.figures(), group.completion().ending()), (expected, Some(Ending::Failed)));
}

#[test]
fn a_failed_launch_leaves_nothing() {
    let group = TaskGroup::new();
    let failed = group.start(|promise| {
        assert_eq!(group.figures().active, 1, "the place is reserved first");
        drop(promise);
        Err::<(), _>("no thread")
    });
    assert_eq!(failed, Err(LaunchError::Failed("no thread")));
    drop(group.start(Err::<(), Promise>));
    catch_unwind(AssertUnwindSafe(|| group.start::<(), ()>(|_| panic!("planned")))).unwrap_err();
    assert_eq!(group.figures(), none());

    group.start(|_dropped| Ok::<_, ()>(())).unwrap();
    drop(group.start(Ok::<_, ()>));
    assert_eq!(group.figures(), Figures { abandoned: 2, ..none() });
}

#[test]
fn a_child_is_cancelled_and_waited_for_alone() {
    let parent = TaskGroup::new();
    let (left, right) = (parent.child().unwrap(), parent.child().unwrap());
    let (first, second) = (left.promise().unwrap(), right.promise().unwrap());
    left.cancel();
    assert!(!second.token().stop_requested() && !parent.token().stop_requested());
    first.settle(Outcome::Cancelled);
    assert!(left.wait_timeout(Duration::ZERO) && !parent.wait_timeout(Duration::ZERO));
    assert_eq!(parent.figures(), Figures { active: 1, cancelled: 1, ..none() });
    assert_eq!(parent.totals(), Figures { active: 2, cancelled: 2, ..none() });
    second.settle(Outcome::Done);
    drop(right);
    assert_eq!(parent.totals(), Figures { succeeded: 2, cancelled: 2, ..none() });
}

#[test]
fn waits_end_on_time_on_a_stop_and_when_the_work_does() {
    let group = TaskGroup::new();
    let (promise, source) = (group.promise().unwrap(), StopSource::new());
    let deadline = Instant::now() + Duration::from_millis(5);
    assert!(!group.wait_deadline(deadline) && Instant::now() >= deadline);
    thread::scope(|scope| {
        let for_ever = scope.spawn(|| group.wait_timeout(Duration::MAX));
        let stoppable = scope.spawn(|| group.wait_until_stopped(&source.token()));
        source.request_stop();
        assert!(!stoppable.join().unwrap() && !promise.token().stop_requested());
        promise.settle(Outcome::Done);
        assert!(for_ever.join().unwrap());
    });
}

#[test]
fn a_completion_can_be_awaited_watched_and_added() {
    let (group, other, wakes) = (TaskGroup::new(), TaskGroup::new(), Arc::default());
    let (mut completion, (tell, told)) = (group.completion(), mpsc::channel());
    completion.on_end(|_| panic!("planned, and no reason to skip the next"));
    completion.on_end(move |ending| tell.send(ending).unwrap());
    other.add(&completion).unwrap();
    assert_eq!(poll(Pin::new(&mut completion), &wakes), Poll::Pending, "empty, but open");
    let promise = group.promise().unwrap();
    other.cancel();
    assert!(promise.token().stop_requested());
    assert_eq!(completion.wait(Wait::Never), None);

    promise.settle(Outcome::Cancelled);
    assert_eq!(wakes.0.load(SeqCst), 1);
    assert_eq!(poll(Pin::new(&mut completion), &wakes), Poll::Ready(Ending::Cancelled));
    assert_eq!(told.try_recv(), Ok(Ending::Cancelled));
    assert_eq!(other.totals(), Figures { cancelled: 1, ..none() });
}

#[test]
fn a_task_that_has_ended_can_still_be_added_and_watched() {
    let (group, (promise, task), (tell, told)) =
        (TaskGroup::new(), Promise::new(), mpsc::channel());
    drop(promise);
    group.add(&task).unwrap();
    task.on_end(move |ending| tell.send(ending).unwrap());
    assert_eq!(group.figures(), Figures { abandoned: 1, ..none() });
    assert_eq!(told.try_recv(), Ok(Ending::Abandoned));
}

#[test]
fn futures_are_woken_by_a_cancel_and_counted_however_they_end() {
    let (group, wakes, gone) = (TaskGroup::new(), Arc::default(), Arc::default());
    let waiting = || {
        let cancelled = group.cancelled();
        Box::pin(group.promise().unwrap().track(async {
            cancelled.await;
            Outcome::Cancelled
        }))
    };
    let (mut kept, mut dropped) = (waiting(), waiting());
    assert!(poll(kept.as_mut(), &gone).is_pending() && poll(kept.as_mut(), &wakes).is_pending());
    assert!(poll(dropped.as_mut(), &gone).is_pending());
    drop(dropped);
    assert_eq!(Arc::strong_count(&gone), 1, "replaced and dropped wakers are let go");
    let panics = pin!(group.promise().unwrap().track(async { panic!("planned") }));
    catch_unwind(AssertUnwindSafe(|| poll(panics, &wakes))).unwrap_err();

    group.cancel();
    assert_eq!(wakes.0.load(SeqCst), 1);
    assert_eq!(poll(kept.as_mut(), &wakes), Poll::Ready(Outcome::Cancelled));
    assert_eq!(group.figures(), Figures { cancelled: 1, failed: 1, abandoned: 1, ..none() });
}

#[test]
fn leaving_the_scope_waits_for_the_whole_tree() {
    let parent = TaskGroup::new();
    let (handle, child) = (parent.handle(), parent.child().unwrap());
    let promise = child.promise().unwrap();
    thread::spawn(move || {
        while promise.group().promise().map(|one| one.settle(Outcome::Done)).is_ok() {}
        promise.settle(Outcome::Failed);
    });
    drop(parent);
    assert_eq!(handle.figures(), Figures { failed: 1, ..none() });
    assert!(!child.token().stop_requested());
}

#[test]
fn a_panic_cancels_the_scope_that_it_leaves() {
    let pool = Pool::start(Config::default(), Ring::new).unwrap();
    let group = TaskGroup::new();
    let handle = group.handle();
    pool.spawn(&group, until_stopped).unwrap();
    let leave = move || {
        let _scope = group;
        panic!("planned");
    };
    catch_unwind(AssertUnwindSafe(leave)).unwrap_err();
    assert_eq!(handle.figures(), Figures { cancelled: 1, ..none() });
}

#[test]
fn a_panicking_stop_callback_does_not_end_the_cancel() {
    let parent = TaskGroup::new();
    let child = parent.child().unwrap();
    let _registered = parent.token().on_stop(|| panic!("planned"));
    catch_unwind(AssertUnwindSafe(|| parent.cancel())).unwrap_err();
    assert!(child.token().stop_requested());
}

#[test]
fn depth_costs_no_stack() {
    const LEVELS: u64 = 10_000;
    let deep = || {
        let mut groups = vec![TaskGroup::new()];
        for level in 0..LEVELS as usize {
            groups.push(groups[level].child().unwrap());
        }
        let promise = groups.last().unwrap().promise().unwrap();
        assert_eq!(groups[0].totals().active, LEVELS + 1);
        groups[0].cancel();
        assert!(promise.token().stop_requested());
        promise.settle(Outcome::Cancelled);
        assert_eq!(groups[0].totals(), Figures { cancelled: LEVELS + 1, ..none() });
    };
    thread::Builder::new().stack_size(128 << 10).spawn(deep).unwrap().join().unwrap();
}

#[test]
fn a_pool_counts_a_panic_as_failed_and_goes_on() {
    let pool = Pool::start(Config { workers: 1, ..Config::default() }, Ring::new).unwrap();
    let group = TaskGroup::new();
    pool.spawn(&group, |_| panic!("planned")).unwrap();
    (0..100).for_each(|_| pool.spawn(&group, |_| Outcome::Done).unwrap());
    assert!(group.wait_timeout(GENEROUS));
    assert_eq!(group.figures(), Figures { succeeded: 100, failed: 1, ..none() });
}

/// A pool with one task running until its stop, and one more filling the queue.
fn full_pool(policy: Policy, group: &TaskGroup) -> Pool<Ring<stress_impls::group::Job>> {
    let drain_timeout = Duration::from_millis(1);
    let config = Config { workers: 1, capacity: 1, policy, drain_timeout, ..Config::default() };
    let (pool, (tell, running)) = (Pool::start(config, Ring::new).unwrap(), mpsc::channel());
    let announced = move |stop: &StopToken| {
        tell.send(()).unwrap();
        until_stopped(stop)
    };
    pool.spawn(group, announced).unwrap();
    running.recv_timeout(GENEROUS).unwrap();
    pool.spawn(group, until_stopped).unwrap();
    pool
}

#[test]
fn a_pool_that_refuses_or_shuts_down_leaves_no_task_behind() {
    let group = TaskGroup::new();
    let pool = full_pool(Policy::Reject, &group);
    assert_eq!(pool.spawn(&group, until_stopped), Err(LaunchError::Failed(Rejection::Busy)));
    pool.shutdown();
    assert_eq!(group.figures(), Figures { cancelled: 1, abandoned: 1, ..none() });
}

#[test]
fn a_cancel_ends_the_wait_for_room_in_a_pool() {
    let (busy, group) = (TaskGroup::new(), TaskGroup::new());
    let pool = full_pool(Policy::Block, &busy);
    thread::scope(|scope| {
        let blocked = scope.spawn(|| pool.spawn(&group, until_stopped));
        while group.figures().active == 0 {
            thread::yield_now();
        }
        group.cancel();
        assert_eq!(blocked.join().unwrap(), Err(LaunchError::Failed(Rejection::Stopped)));
    });
    assert_eq!(group.figures(), none());
}

#[test]
fn pool_shutdown_abandons_queued_tasks_that_a_running_one_waits_for() {
    let config = Config { workers: 1, drain_timeout: Duration::ZERO, ..Config::default() };
    let (pool, group, (queued, is_queued)) =
        (Pool::start(config, Ring::new).unwrap(), TaskGroup::new(), mpsc::channel());
    let same_pool = pool.clone();
    let parent = move |_: &StopToken| {
        let children = TaskGroup::new();
        same_pool.spawn(&children, |_| Outcome::Done).unwrap();
        queued.send(()).unwrap();
        Outcome::Done
    };
    pool.spawn(&group, parent).unwrap();
    is_queued.recv().unwrap();
    pool.shutdown();
    assert_eq!((pool.counts().processed, pool.counts().dropped), (1, 1));
}

#[test]
fn a_tracked_future_that_is_never_polled_is_gone_before_its_task_ends() {
    struct SeesItselfActive<'a>(&'a TaskGroup);
    impl Drop for SeesItselfActive<'_> {
        fn drop(&mut self) {
            assert_eq!(self.0.figures().active, 1);
        }
    }
    let group = TaskGroup::new();
    let held = SeesItselfActive(&group);
    drop(group.promise().unwrap().track(async move {
        let _held = held;
        Outcome::Done
    }));
    assert_eq!(group.figures().abandoned, 1);
}
