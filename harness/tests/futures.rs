//! The ring's futures, on tokio and on the smallest executor.

#![cfg(feature = "async")]

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use rand::Rng;
use stress_impls::adapter::block_on;
use stress_impls::queue::{PopError, Queue, Refusal, Ring};
use stress_impls::stop::StopSource;

/// Counts its wake-ups.
#[derive(Default)]
struct Task(AtomicUsize);

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

fn poll<R>(task: &Arc<Task>, future: impl Future<Output = R>) -> Poll<R> {
    pin!(future).poll(&mut Context::from_waker(&Waker::from(task.clone())))
}

#[test]
fn close_and_stop_wake_pending_futures() {
    for closes in [true, false] {
        let (empty, full, source, task) =
            (Ring::<u8>::new(1), Ring::new(1), StopSource::new(), Arc::default());
        let stop = source.token();
        full.push(0).unwrap();
        let mut pop = pin!(empty.pop_async_until_stopped(&stop));
        let mut push = pin!(full.push_async_until_stopped(1, &stop));
        assert!(poll(&task, &mut pop).is_pending() && poll(&task, &mut push).is_pending());
        let (popped, pushed) = if closes {
            [&empty, &full].into_iter().for_each(Ring::close);
            (PopError::Closed, Refusal::Closed)
        } else {
            source.request_stop();
            (PopError::Stopped, Refusal::Stopped)
        };
        assert_eq!(task.0.load(SeqCst), 2);
        assert_eq!((block_on(pop), block_on(push)), (Err(popped), Err(pushed.of(1))));
    }
}

#[test]
fn a_woken_future_that_is_dropped_or_never_polled_holds_nobody_up() {
    for dropped in [true, false] {
        let (ring, first, second) = (Ring::new(2), Arc::<Task>::default(), Arc::<Task>::default());
        let (mut neglected, mut behind) = (Box::pin(ring.pop_async()), pin!(ring.pop_async()));
        assert!(
            poll(&first, &mut neglected).is_pending() && poll(&second, &mut behind).is_pending()
        );
        ring.push(1).unwrap();
        assert_eq!((first.0.load(SeqCst), second.0.load(SeqCst)), (1, 0));
        if dropped {
            drop(neglected)
        } else {
            ring.push(2).unwrap()
        }
        assert_eq!((second.0.load(SeqCst), poll(&second, behind)), (1, Poll::Ready(Ok(1))));
    }
}

#[test]
fn a_thread_does_not_wait_behind_a_task_that_is_never_polled() {
    let (ring, task) = (Ring::new(1), Arc::<Task>::default());
    let mut neglected = pin!(ring.pop_async());
    assert!(poll(&task, &mut neglected).is_pending());
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(ring.pop(), Ok(1)));
        // Right in any order; after this wait the thread most likely sleeps.
        assert_eq!(ring.pop_timeout(Duration::from_millis(20)), Err(PopError::TimedOut));
        ring.push(1).unwrap();
    });
}

/// Runs `future`, but drops it if it is still pending after `turns` turns of the scheduler.
async fn impatiently<R>(turns: u32, future: impl Future<Output = R>) -> Option<R> {
    let (mut future, mut patience) = (
        pin!(future),
        pin!(async {
            for _ in 0..turns {
                tokio::task::yield_now().await;
            }
        }),
    );
    std::future::poll_fn(|context| match patience.as_mut().poll(context) {
        Poll::Ready(()) => Poll::Ready(None),
        Poll::Pending => future.as_mut().poll(context).map(Some),
    })
    .await
}

/// Half of the tasks keep dropping their futures. The others only ever wait, so they would hang if
/// one of those took a wake-up with it.
async fn exchange(seed: u64) -> Vec<u64> {
    let (ring, mut tasks) = (Arc::new(Ring::new(2)), tokio::task::JoinSet::new());
    for task in 0..8 {
        let (ring, mut rng) = (ring.clone(), stress_scenarios::seeded(seed * 8 + task));
        tasks.spawn(async move {
            let (mut popped, mut done) = (Vec::new(), 0);
            while done < 50 {
                let item = task / 2 * 50 + done;
                let call = async {
                    if task % 2 == 0 {
                        ring.push_async(item).await.unwrap()
                    } else {
                        popped.push(ring.pop_async().await.unwrap())
                    }
                };
                let finished = if task < 4 {
                    impatiently(rng.random_range(1..4), call).await.is_some()
                } else {
                    call.await;
                    true
                };
                done += u64::from(finished);
            }
            popped
        });
    }
    tasks.join_all().await.concat()
}

#[test]
fn dropping_futures_on_tokio_loses_no_item_and_no_wake_up() {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(3)
        .enable_time()
        .build()
        .unwrap();
    for seed in 0..50 {
        let in_time = runtime.block_on(async {
            tokio::time::timeout(Duration::from_secs(60), exchange(seed)).await
        });
        let mut popped = in_time.expect("a wake-up was lost");
        popped.sort();
        assert!(popped.into_iter().eq(0..200), "seed {seed}");
    }
}
