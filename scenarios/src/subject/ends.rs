//! The two ends of any adapter's channel, behind one type each.

use std::sync::Arc;
use std::time::Duration;

use stress_impls::adapter::{Adapter, PopError, Popped, Pushed, Queue, Refusal, Refused};
use stress_impls::queue::Wait;
use stress_impls::stop::StopToken;

/// Which form of push or pop to call. The timed and stoppable ones must be among the
/// subject's [`Claims`](super::Claims).
#[derive(Clone, Copy, Debug)]
pub enum Call<'a> {
    /// The non-blocking one.
    Now,
    /// The blocking one.
    Blocking,
    /// The timed one.
    Timeout(Duration),
    /// The one that a stop request ends.
    UntilStopped(&'a StopToken),
}

/// A producer's handle. `None` and `false` mean that the adapter lacks the call.
#[allow(clippy::len_without_is_empty, reason = "the receiver has it")]
pub trait Sender<T>: Send {
    /// Pushes.
    fn push(&mut self, item: T, call: Call<'_>) -> Pushed<T>;
    /// Closes the channel.
    fn close(&mut self) -> bool;
    /// The number of queued items.
    fn len(&self) -> Option<usize>;
    /// A handle for another producer.
    fn another(&self) -> Option<Box<dyn Sender<T>>>;
}

/// A consumer's handle. `None` and `false` mean that the adapter lacks the call.
pub trait Receiver<T>: Send {
    /// Pops.
    fn pop(&mut self, call: Call<'_>) -> Popped<T>;
    /// Closes the channel.
    fn close(&mut self) -> bool;
    /// The number of queued items.
    fn len(&self) -> Option<usize>;
    /// Whether nothing is queued.
    fn is_empty(&self) -> Option<bool>;
    /// A handle for another consumer.
    fn another(&self) -> Option<Box<dyn Receiver<T>>>;
}

/// The adapter's own blocking push or, if it has none, a loop of tries.
#[inline(always)]
pub fn blocking_push<A: Adapter<T>, T>(sender: &mut A::Sender, mut item: T) -> Pushed<T> {
    if let Some(push) = A::PUSH {
        return push(sender, item);
    }
    loop {
        match A::try_push(sender, item) {
            Err(Refused { item: Some(back), reason: Refusal::Full }) => item = back,
            answer => return answer,
        }
        std::thread::yield_now();
    }
}

/// The adapter's own blocking pop or, if it has none, a loop of tries.
#[inline(always)]
pub fn blocking_pop<A: Adapter<T>, T>(receiver: &mut A::Receiver) -> Popped<T> {
    if let Some(pop) = A::POP {
        return pop(receiver);
    }
    loop {
        match A::try_pop(receiver) {
            Err(PopError::Empty) => std::thread::yield_now(),
            answer => return answer,
        }
    }
}

struct SenderOf<A: Adapter<T>, T>(A::Sender);
struct ReceiverOf<A: Adapter<T>, T>(A::Receiver);

pub(super) fn erase<A: Adapter<T>, T: 'static>(
    (sender, receiver): (A::Sender, A::Receiver),
) -> (Box<dyn Sender<T>>, Box<dyn Receiver<T>>) {
    (Box::new(SenderOf::<A, T>(sender)), Box::new(ReceiverOf::<A, T>(receiver)))
}

fn claimed<F>(call: Option<F>) -> F {
    crate::Breakdown::unless("calling the queue", call.ok_or("its adapter has no such call"))
}

impl<A: Adapter<T>, T: 'static> Sender<T> for SenderOf<A, T> {
    fn push(&mut self, item: T, call: Call<'_>) -> Pushed<T> {
        match call {
            Call::Now => A::try_push(&mut self.0, item),
            Call::Blocking => blocking_push::<A, T>(&mut self.0, item),
            Call::Timeout(timeout) => claimed(A::PUSH_TIMEOUT)(&mut self.0, item, timeout),
            Call::UntilStopped(stop) => claimed(A::PUSH_UNTIL_STOPPED)(&mut self.0, item, stop),
        }
    }

    fn close(&mut self) -> bool {
        A::SENDER_CLOSE.map(|close| close(&mut self.0)).is_some()
    }

    fn len(&self) -> Option<usize> {
        A::SENDER_LEN.map(|len| len(&self.0))
    }

    fn another(&self) -> Option<Box<dyn Sender<T>>> {
        Some(Box::new(Self(A::CLONE_SENDER?(&self.0))))
    }
}

impl<A: Adapter<T>, T: 'static> Receiver<T> for ReceiverOf<A, T> {
    fn pop(&mut self, call: Call<'_>) -> Popped<T> {
        match call {
            Call::Now => A::try_pop(&mut self.0),
            Call::Blocking => blocking_pop::<A, T>(&mut self.0),
            Call::Timeout(timeout) => claimed(A::POP_TIMEOUT)(&mut self.0, timeout),
            Call::UntilStopped(stop) => claimed(A::POP_UNTIL_STOPPED)(&mut self.0, stop),
        }
    }

    fn close(&mut self) -> bool {
        A::RECEIVER_CLOSE.map(|close| close(&mut self.0)).is_some()
    }

    fn len(&self) -> Option<usize> {
        A::RECEIVER_LEN.map(|len| len(&self.0))
    }

    fn is_empty(&self) -> Option<bool> {
        A::IS_EMPTY.map(|is_empty| is_empty(&self.0))
    }

    fn another(&self) -> Option<Box<dyn Receiver<T>>> {
        Some(Box::new(Self(A::CLONE_RECEIVER?(&self.0))))
    }
}

impl<'a> From<Call<'a>> for Wait<'a> {
    fn from(call: Call<'a>) -> Self {
        match call {
            Call::Now => Self::Never,
            Call::Blocking => Self::Forever,
            Call::Timeout(timeout) => Self::at_most(timeout),
            Call::UntilStopped(stop) => Self::UntilStopped(stop),
        }
    }
}

impl<T: 'static> Sender<T> for Arc<dyn Queue<T>> {
    fn push(&mut self, item: T, call: Call<'_>) -> Pushed<T> {
        Ok(self.push_with(item, call.into())?)
    }

    fn close(&mut self) -> bool {
        Queue::close(&**self);
        true
    }

    fn len(&self) -> Option<usize> {
        Some(Queue::len(&**self))
    }

    fn another(&self) -> Option<Box<dyn Sender<T>>> {
        Some(Box::new(self.clone()))
    }
}

impl<T: 'static> Receiver<T> for Arc<dyn Queue<T>> {
    fn pop(&mut self, call: Call<'_>) -> Popped<T> {
        self.pop_with(call.into())
    }

    fn close(&mut self) -> bool {
        Sender::close(self)
    }

    fn len(&self) -> Option<usize> {
        Sender::len(self)
    }

    fn is_empty(&self) -> Option<bool> {
        Some(Queue::is_empty(&**self))
    }

    fn another(&self) -> Option<Box<dyn Receiver<T>>> {
        Some(Box::new(self.clone()))
    }
}
