use tokio::sync::mpsc::{self, error};

use crate::adapter::*;

/// `tokio::sync::mpsc::channel`, through its blocking calls. Its timed send needs a runtime.
#[derive(Clone, Copy, Debug)]
pub struct Tokio;

impl<T: Item> Adapter<T> for Tokio {
    type Sender = mpsc::Sender<T>;
    type Receiver = mpsc::Receiver<T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        mpsc::channel(capacity)
    }

    std_like!(error, Closed:
        try_send, try_recv, clone_sender, receiver_close, receiver_len, is_empty);

    const PUSH: Push<Self::Sender, T> =
        Some(|sender, item| sender.blocking_send(item).map_err(|error| Refused::closed(error.0)));
    const POP: Pop<Self::Receiver, T> =
        Some(|receiver| receiver.blocking_recv().ok_or(PopError::Closed));
}
