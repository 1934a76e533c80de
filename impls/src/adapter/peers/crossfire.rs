use crossfire::mpmc::{self, Array};

use crate::adapter::*;

/// `crossfire::mpmc::bounded_blocking`.
#[derive(Clone, Copy, Debug)]
pub struct Crossfire;

impl<T: Item> Adapter<T> for Crossfire {
    type Sender = crossfire::MTx<Array<T>>;
    type Receiver = crossfire::MRx<Array<T>>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        // Its docs advise this call at start-up. Only the first one does anything.
        crossfire::detect_backoff_cfg();
        mpmc::bounded_blocking(capacity)
    }

    std_like!(crossfire, Disconnected:
        try_send, try_recv, send, recv, send_timeout, recv_timeout,
        clone_sender, clone_receiver, sender_len, receiver_len, is_empty);
}
