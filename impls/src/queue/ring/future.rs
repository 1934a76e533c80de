//! Pushing and popping from async code, on any runtime.

use std::future::poll_fn;
use std::task::Poll;

use super::waiters::Sleeper;
use super::{Answer, Need, Ring, popped, pushed};
use crate::queue::{PopError, PushError, Wait};
use crate::stop::StopToken;

/// **Experimental.** Tasks and threads can wait on the same ring.
///
/// A pop future takes its item in the poll that completes it, so dropping a pending one loses
/// nothing; dropping a pending push future drops its own item, unsent. Either passes its wake-up on.
///
/// ```
/// # use stress_impls::{adapter::block_on, queue::Ring};
/// let ring = Ring::new(4);
/// block_on(async {
///     ring.push_async("hello").await.unwrap();
///     assert_eq!(ring.pop_async().await, Ok("hello"));
/// });
/// ```
impl<T> Ring<T> {
    /// Pushes, suspending the task while the ring is full.
    pub fn push_async(&self, item: T) -> impl Future<Output = Result<(), PushError<T>>> {
        self.push_suspending(item, Wait::Forever)
    }

    /// As [`push_async`](Self::push_async), unless a stop is requested first.
    pub fn push_async_until_stopped(
        &self,
        item: T,
        stop: &StopToken,
    ) -> impl Future<Output = Result<(), PushError<T>>> {
        self.push_suspending(item, Wait::UntilStopped(stop))
    }

    /// Pops, suspending the task while the ring is empty.
    pub fn pop_async(&self) -> impl Future<Output = Result<T, PopError>> {
        self.pop_suspending(Wait::Forever)
    }

    /// As [`pop_async`](Self::pop_async), until a stop is requested.
    pub fn pop_async_until_stopped(
        &self,
        stop: &StopToken,
    ) -> impl Future<Output = Result<T, PopError>> {
        self.pop_suspending(Wait::UntilStopped(stop))
    }

    async fn push_suspending(&self, item: T, wait: Wait<'_>) -> Result<(), PushError<T>> {
        let mut unsent = Some(item);
        let answer = self.suspend(Need::Room, wait, || self.attempt_push(&mut unsent, wait)).await;
        pushed(answer, unsent)
    }

    async fn pop_suspending(&self, wait: Wait<'_>) -> Result<T, PopError> {
        popped(self.suspend(Need::Item, wait, || self.take()).await)
    }

    /// As [`Ring::wait_for`], but a task never spins: the other side may need its thread.
    async fn suspend<R>(
        &self,
        need: Need,
        wait: Wait<'_>,
        mut attempt: impl FnMut() -> Option<R>,
    ) -> Answer<R> {
        if let Some(done) = attempt() {
            return Ok(Some(done));
        }
        let (mut place, mut _on_stop) = (self.place(need), None);
        poll_fn(|context| {
            loop {
                if let Poll::Ready(answer) = self.settle(need, wait, &mut attempt) {
                    return Poll::Ready(answer);
                }
                // Anew in each poll, since the future may have moved to another task.
                _on_stop = wait.on_stop(|| {
                    let task = context.waker().clone();
                    move || task.wake()
                });
                if place.lie_down(Sleeper::Task(context.waker().clone())) {
                    return Poll::Pending;
                }
            }
        })
        .await
    }
}
