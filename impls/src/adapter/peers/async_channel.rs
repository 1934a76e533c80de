use crate::adapter::*;

/// `async_channel::bounded`, through its blocking calls.
#[derive(Clone, Copy, Debug)]
pub struct AsyncChannel;

impl<T: Item> Adapter<T> for AsyncChannel {
    type Sender = async_channel::Sender<T>;
    type Receiver = async_channel::Receiver<T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        async_channel::bounded(capacity)
    }

    std_like!(async_channel, Closed:
        try_send, try_recv, sender_close, receiver_close,
        clone_sender, clone_receiver, sender_len, receiver_len, is_empty);

    const PUSH: Push<Self::Sender, T> =
        Some(|sender, item| sender.send_blocking(item).map_err(|error| Refused::closed(error.0)));
    const POP: Pop<Self::Receiver, T> =
        Some(|receiver| receiver.recv_blocking().or(Err(PopError::Closed)));
}
