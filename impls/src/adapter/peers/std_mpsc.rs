use std::sync::mpsc;

use crate::adapter::*;

/// `std::sync::mpsc::sync_channel`.
#[derive(Clone, Copy, Debug)]
pub struct Std;

impl<T: Item> Adapter<T> for Std {
    type Sender = mpsc::SyncSender<T>;
    type Receiver = mpsc::Receiver<T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        mpsc::sync_channel(capacity)
    }

    std_like!(mpsc, Disconnected: try_send, try_recv, send, recv, recv_timeout, clone_sender);
}
