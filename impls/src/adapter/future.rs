//! The ring's futures behind blocking calls, so that every check of a queue covers them.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use super::*;
use crate::queue::{Ring, Wait};
use crate::sync::{Unparker, is_past, park};

struct Wakeful(Unparker, std::sync::atomic::AtomicBool);

impl Wake for Wakeful {
    fn wake(self: Arc<Self>) {
        self.1.store(true, std::sync::atomic::Ordering::Release);
        self.0.unpark();
    }
}

/// Polls `future` on this thread whenever it is woken. At `deadline` it is dropped, even if a
/// wake-up has just reached it.
pub(crate) fn block_until<R>(
    deadline: Option<Instant>,
    future: impl Future<Output = R>,
) -> Option<R> {
    let wakeful = Arc::new(Wakeful(Unparker::current(), false.into()));
    let (waker, mut future) = (Waker::from(wakeful.clone()), pin!(future));
    loop {
        if let Poll::Ready(answer) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Some(answer);
        }
        loop {
            park(deadline);
            if is_past(deadline) {
                return None;
            }
            if wakeful.1.swap(false, std::sync::atomic::Ordering::Acquire) {
                break;
            }
        }
    }
}

/// The smallest executor: runs `future` to its end on this thread.
pub fn block_on<R>(future: impl Future<Output = R>) -> R {
    block_until(None, future).expect("there is no deadline")
}

/// [`Ring`]s used through their futures. A timed call drops its future when the time is up.
#[derive(Clone, Copy, Debug, Default)]
pub struct AsyncRings {
    /// Never drops a pop future, as if it had no destructor.
    pub(crate) forgets: bool,
}

/// A handle of [`AsyncRings`].
pub struct AsyncRing<T>(Arc<Ring<T>>, AsyncRings);

impl<T> Clone for AsyncRing<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1)
    }
}

impl<T: Item> Adapter<T> for AsyncRings {
    type Sender = AsyncRing<T>;
    type Receiver = AsyncRing<T>;

    fn bounded(&self, capacity: usize) -> (AsyncRing<T>, AsyncRing<T>) {
        let handle = AsyncRing(Arc::new(Ring::new(capacity)), *self);
        (handle.clone(), handle)
    }

    fn try_push(ring: &mut AsyncRing<T>, item: T) -> Pushed<T> {
        Ok(ring.0.try_push(item)?)
    }

    fn try_pop(ring: &mut AsyncRing<T>) -> Popped<T> {
        ring.0.try_pop()
    }

    const CLONE_SENDER: Query<AsyncRing<T>, AsyncRing<T>> = Some(AsyncRing::clone);
    const CLONE_RECEIVER: Query<AsyncRing<T>, AsyncRing<T>> = Some(AsyncRing::clone);
    const PUSH: Push<AsyncRing<T>, T> = Some(|ring, item| Ok(block_on(ring.0.push_async(item))?));
    const POP: Pop<AsyncRing<T>, T> = Some(|ring| block_on(ring.0.pop_async()));
    const PUSH_TIMEOUT: PushWith<AsyncRing<T>, T, Duration> = Some(|ring, item, timeout| {
        let answer = block_until(Wait::at_most(timeout).deadline(), ring.0.push_async(item));
        Ok(answer.ok_or(Refused::kept(Refusal::TimedOut))??)
    });
    const POP_TIMEOUT: PopWith<AsyncRing<T>, T, Duration> = Some(|ring, timeout| {
        let mut future = Box::pin(ring.0.pop_async());
        let answer = block_until(Wait::at_most(timeout).deadline(), &mut future);
        if answer.is_none() && ring.1.forgets {
            std::mem::forget(future);
        }
        answer.unwrap_or(Err(PopError::TimedOut))
    });
    const PUSH_UNTIL_STOPPED: PushUntilStopped<AsyncRing<T>, T> =
        Some(|ring, item, stop| Ok(block_on(ring.0.push_async_until_stopped(item, stop))?));
    const POP_UNTIL_STOPPED: PopUntilStopped<AsyncRing<T>, T> =
        Some(|ring, stop| block_on(ring.0.pop_async_until_stopped(stop)));
    const SENDER_CLOSE: Close<AsyncRing<T>> = Some(|ring| ring.0.close());
    const RECEIVER_LEN: Query<AsyncRing<T>, usize> = Some(|ring| ring.0.len());

    const DISCONNECTS: bool = false;
    const EXEMPT: &'static [(Rule, &'static str)] =
        &[(Rule::HandBack, "a push future that is dropped drops its item")];
    const EMULATED: &'static str = "";

    fn queue(&self, capacity: usize) -> Box<dyn Queue<T>> {
        Box::new(Ring::new(capacity))
    }
}
