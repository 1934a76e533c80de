//! Closing by dropping the last handle of a side, and the mistakes in it.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use super::waiting::Need;
use super::{Flawed, flaws};
use crate::adapter::*;
use crate::sync::lock;

flaws! {
    /// A mistake in a channel that closes when one side's handles are gone. It is its own adapter.
    Disconnecting in HANDLE_FAULTS:
    EmptyThenGone "empty-then-disconnected" CloseDrains
        "try_pop finds no item under one lock and no sender under the next",
    UncountedClone "uncounted-clone" CloseDrains
        "cloning a sender does not count it, so the first one to go closes the channel",
    SilentSender "last-sender-silent" CloseWakes
        "dropping the last sender wakes no consumer",
    SilentReceiver "last-receiver-silent" CloseWakes
        "dropping the last receiver wakes no producer",
}

struct Channel<T: Item> {
    queue: Flawed<T>,
    flaw: Disconnecting,
    /// By [`Side`].
    handles: [AtomicUsize; 2],
}

#[derive(Clone, Copy)]
enum Side {
    Sender,
    Receiver,
}

/// Either end of the channel.
pub struct Handle<T: Item> {
    channel: Arc<Channel<T>>,
    side: Side,
}

impl<T: Item> Clone for Handle<T> {
    fn clone(&self) -> Self {
        let Self { channel, side } = self;
        if !matches!((channel.flaw, side), (Disconnecting::UncountedClone, Side::Sender)) {
            channel.handles[*side as usize].fetch_add(1, SeqCst);
        }
        Self { channel: channel.clone(), side: *side }
    }
}

impl<T: Item> Drop for Handle<T> {
    fn drop(&mut self) {
        let Channel { queue, flaw, handles } = &*self.channel;
        if handles[self.side as usize].fetch_sub(1, SeqCst) == 1 {
            queue.monitor.close(match (flaw, self.side) {
                (Disconnecting::SilentSender, Side::Sender)
                | (Disconnecting::SilentReceiver, Side::Receiver) => &[],
                _ => &[Need::Item, Need::Room],
            });
        }
    }
}

impl<T: Item> Adapter<T> for Disconnecting {
    type Sender = Handle<T>;
    type Receiver = Handle<T>;

    fn bounded(&self, capacity: usize) -> (Handle<T>, Handle<T>) {
        let (queue, handles) = (Flawed::new(capacity, None), [1, 1].map(AtomicUsize::new));
        let channel = Arc::new(Channel { queue, flaw: *self, handles });
        [Side::Sender, Side::Receiver].map(|side| Handle { channel: channel.clone(), side }).into()
    }

    fn try_push(sender: &mut Handle<T>, item: T) -> Pushed<T> {
        Ok(sender.channel.queue.try_push(item)?)
    }

    fn try_pop(receiver: &mut Handle<T>) -> Popped<T> {
        let Channel { queue, flaw, handles } = &*receiver.channel;
        let senders_gone = || {
            let _locked_again = lock(&queue.monitor.state);
            handles[Side::Sender as usize].load(SeqCst) == 0
        };
        match queue.try_pop() {
            Err(_) if *flaw == Self::EmptyThenGone && senders_gone() => Err(PopError::Closed),
            answer => answer,
        }
    }

    const CLONE_SENDER: Query<Handle<T>, Handle<T>> = Some(Handle::clone);
    const CLONE_RECEIVER: Query<Handle<T>, Handle<T>> = Some(Handle::clone);
    const PUSH: Push<Handle<T>, T> = Some(|sender, item| Ok(sender.channel.queue.push(item)?));
    const POP: Pop<Handle<T>, T> = Some(|receiver| receiver.channel.queue.pop());
    const EMULATED: &'static str = "";

    fn queue(&self, capacity: usize) -> Box<dyn Queue<T>> {
        Box::new(Flawed::new(capacity, None))
    }
}
