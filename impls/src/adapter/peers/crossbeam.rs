use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use crate::adapter::*;
use crate::queue::CrossbeamQueue;

/// `crossbeam_channel::bounded`.
#[derive(Clone, Copy, Debug)]
pub struct Crossbeam;

impl<T: Item> Adapter<T> for Crossbeam {
    type Sender = Sender<T>;
    type Receiver = Receiver<T>;

    fn bounded(&self, capacity: usize) -> (Sender<T>, Receiver<T>) {
        crossbeam_channel::bounded(capacity)
    }

    fn try_push(sender: &mut Sender<T>, item: T) -> Pushed<T> {
        sender.try_send(item).map_err(|error| match error.is_full() {
            true => Refused::full(error.into_inner()),
            false => Refused::closed(error.into_inner()),
        })
    }

    fn try_pop(receiver: &mut Receiver<T>) -> Popped<T> {
        (receiver.try_recv())
            .map_err(|e| if e.is_empty() { PopError::Empty } else { PopError::Closed })
    }

    const CLONE_SENDER: Query<Sender<T>, Sender<T>> = Some(Sender::clone);
    const CLONE_RECEIVER: Query<Receiver<T>, Receiver<T>> = Some(Receiver::clone);
    const PUSH: Push<Sender<T>, T> =
        Some(|sender, item| sender.send(item).map_err(|error| Refused::closed(error.0)));
    const POP: Pop<Receiver<T>, T> = Some(|receiver| receiver.recv().or(Err(PopError::Closed)));
    const PUSH_TIMEOUT: PushWith<Sender<T>, T, Duration> = Some(|sender, item, timeout| {
        sender.send_timeout(item, timeout).map_err(|error| match error.is_timeout() {
            true => Refused::timed_out(error.into_inner()),
            false => Refused::closed(error.into_inner()),
        })
    });
    const POP_TIMEOUT: PopWith<Receiver<T>, T, Duration> = Some(|receiver, timeout| {
        let popped = receiver.recv_timeout(timeout);
        popped.map_err(|e| if e.is_timeout() { PopError::TimedOut } else { PopError::Closed })
    });
    const SENDER_LEN: Query<Sender<T>, usize> = Some(Sender::len);
    const RECEIVER_LEN: Query<Receiver<T>, usize> = Some(Receiver::len);
    const IS_EMPTY: Query<Receiver<T>, bool> = Some(Receiver::is_empty);
    const EMULATED: &'static str = "close and stop, in the service";

    fn queue(&self, capacity: usize) -> Box<dyn Queue<T>> {
        Box::new(CrossbeamQueue::new(capacity))
    }
}
