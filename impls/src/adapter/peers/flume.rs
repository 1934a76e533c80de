use crate::adapter::*;

/// `flume::bounded`.
#[derive(Clone, Copy, Debug)]
pub struct Flume;

impl<T: Item> Adapter<T> for Flume {
    type Sender = flume::Sender<T>;
    type Receiver = flume::Receiver<T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        flume::bounded(capacity)
    }

    std_like!(flume, Disconnected:
        try_send, try_recv, send, recv, send_timeout, recv_timeout,
        clone_sender, clone_receiver, sender_len, receiver_len, is_empty);
}
