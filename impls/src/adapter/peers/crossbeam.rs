use crate::adapter::*;
use crate::queue::CrossbeamQueue;

/// `crossbeam_channel::bounded`.
#[derive(Clone, Copy, Debug)]
pub struct Crossbeam;

impl<T: Item> Adapter<T> for Crossbeam {
    type Sender = crossbeam_channel::Sender<T>;
    type Receiver = crossbeam_channel::Receiver<T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        crossbeam_channel::bounded(capacity)
    }

    std_like!(crossbeam_channel, Disconnected:
        try_send, try_recv, send, recv, send_timeout, recv_timeout,
        clone_sender, clone_receiver, sender_len, receiver_len, is_empty);

    const EMULATED: &'static str = "close and stop, in the service";

    fn queue(&self, capacity: usize) -> Box<dyn Queue<T>> {
        Box::new(CrossbeamQueue::new(capacity))
    }
}
