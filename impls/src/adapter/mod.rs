//! How anyone's queue is plugged into the harness.

#[cfg(feature = "async")]
mod future;
mod own;
mod rule;
mod std_like;

use std::time::Duration;

#[cfg(feature = "crossbeam")]
pub mod peers;

#[cfg(feature = "async")]
pub use future::{AsyncRing, AsyncRings, block_on};
pub use own::{Family, Mutexes, Rings, Unbounded, Whole};
pub use rule::Rule;

use crate::queue::{Emulated, PushError};
#[doc(no_inline)]
pub use crate::queue::{PopError, Queue, Refusal};
#[doc(inline)]
pub use crate::std_like;
#[doc(no_inline)]
pub use crate::stop::StopToken;

/// What every item that the harness sends can do. An adapter may rely on any of it.
pub trait Item: Send + Sync + Unpin + Clone + Default + 'static {}
impl<T: Send + Sync + Unpin + Clone + Default + 'static> Item for T {}

/// The answer to a push.
pub type Pushed<T> = Result<(), Refused<T>>;
/// The answer to a pop.
pub type Popped<T> = Result<T, PopError>;
/// A push that takes one more argument, if the queue has it.
pub type PushWith<S, T, W> = Option<fn(&mut S, T, W) -> Pushed<T>>;
/// A pop that takes one more argument, if the queue has it.
pub type PopWith<R, T, W> = Option<fn(&mut R, W) -> Popped<T>>;
/// A push that waits for as long as it takes, if the queue has it.
pub type Push<S, T> = Option<fn(&mut S, T) -> Pushed<T>>;
/// A pop that waits for as long as it takes, if the queue has it.
pub type Pop<R, T> = Option<fn(&mut R) -> Popped<T>>;
/// A push that a stop request ends, if the queue has it.
pub type PushUntilStopped<S, T> = Option<fn(&mut S, T, &StopToken) -> Pushed<T>>;
/// A pop that a stop request ends, if the queue has it.
pub type PopUntilStopped<R, T> = Option<fn(&mut R, &StopToken) -> Popped<T>>;
/// A call on a handle that takes nothing else, if the queue has it.
pub type Query<H, R> = Option<fn(&H) -> R>;
/// A call that closes the queue, if it has one.
pub type Close<H> = Option<fn(&mut H)>;

/// A channel, as the harness sees it: a way to make one, and the calls on its two ends.
///
/// Three functions are required. Every other call is a constant that is `None` unless the queue
/// has it, so what an adapter claims follows from what it provides: it is held to every [`Rule`]
/// that its calls allow, except those in [`EXEMPT`](Self::EXEMPT). Each thread owns its handle.
pub trait Adapter<T>: Sized + Send + Sync + 'static {
    /// A producer's handle.
    type Sender: Send + 'static;
    /// A consumer's handle.
    type Receiver: Send + 'static;

    /// Makes a channel for `capacity` items.
    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver);
    /// Pushes only if there is room now. When there is none, the item must come back.
    fn try_push(sender: &mut Self::Sender, item: T) -> Pushed<T>;
    /// Pops only if there is an item now.
    fn try_pop(receiver: &mut Self::Receiver) -> Popped<T>;

    /// Makes a handle for another producer. Without it, shapes with several are skipped.
    const CLONE_SENDER: Query<Self::Sender, Self::Sender> = None;
    /// Makes a handle for another consumer. Without it, shapes with several are skipped.
    const CLONE_RECEIVER: Query<Self::Receiver, Self::Receiver> = None;
    /// The blocking push. Without it, the harness tries and yields in a loop.
    const PUSH: Push<Self::Sender, T> = None;
    /// The blocking pop. Without it, the harness tries and yields in a loop.
    const POP: Pop<Self::Receiver, T> = None;
    /// The timed push.
    const PUSH_TIMEOUT: PushWith<Self::Sender, T, Duration> = None;
    /// The timed pop.
    const POP_TIMEOUT: PopWith<Self::Receiver, T, Duration> = None;
    /// The push that a stop request ends.
    const PUSH_UNTIL_STOPPED: PushUntilStopped<Self::Sender, T> = None;
    /// The pop that a stop request ends.
    const POP_UNTIL_STOPPED: PopUntilStopped<Self::Receiver, T> = None;
    /// Closes the channel from a producer's handle.
    const SENDER_CLOSE: Close<Self::Sender> = None;
    /// Closes the channel from a consumer's handle.
    const RECEIVER_CLOSE: Close<Self::Receiver> = None;
    /// The number of queued items, as a producer sees it.
    const SENDER_LEN: Query<Self::Sender, usize> = None;
    /// The number of queued items, as a consumer sees it.
    const RECEIVER_LEN: Query<Self::Receiver, usize> = None;
    /// Whether nothing is queued, as a consumer sees it.
    const IS_EMPTY: Query<Self::Receiver, bool> = None;

    /// Whether dropping the last handle of one side closes the channel for the other.
    const DISCONNECTS: bool = true;
    /// Rules that the queue does not promise, each with the reason.
    const EXEMPT: &'static [(Rule, &'static str)] = &[];
    /// What [`queue`](Self::queue) has to emulate; empty if nothing.
    const EMULATED: &'static str = "close, stop and waiting, in the service";

    /// The whole [`Queue`] contract over this channel, for the service to run on.
    fn queue(&self, capacity: usize) -> Box<dyn Queue<T>>
    where
        T: Item,
    {
        Box::new(Emulated::new(self, capacity))
    }
}

/// A failed push through an [`Adapter`].
#[derive(Debug)]
pub struct Refused<T> {
    /// The item, unless the queue kept it.
    pub item: Option<T>,
    /// Why it was refused.
    pub reason: Refusal,
}

impl<T> Refused<T> {
    /// There was no room.
    pub fn full(item: T) -> Self {
        Refusal::Full.of(item).into()
    }

    /// There was still no room when the time was up.
    pub fn timed_out(item: T) -> Self {
        Refusal::TimedOut.of(item).into()
    }

    /// The channel is closed, or no receiver is left.
    pub fn closed(item: T) -> Self {
        Refusal::Closed.of(item).into()
    }

    /// The queue did not hand the item back, so it must drop it.
    pub fn kept(reason: Refusal) -> Self {
        Self { item: None, reason }
    }

    /// The error of a push that has to hand its item back, as [`Adapter::try_push`] does.
    pub fn handed_back(self) -> PushError<T> {
        self.reason.of(self.item.expect("an adapter's try_push hands a refused item back"))
    }
}

impl<T> From<PushError<T>> for Refused<T> {
    fn from(PushError { item, reason }: PushError<T>) -> Self {
        Self { item: Some(item), reason }
    }
}
