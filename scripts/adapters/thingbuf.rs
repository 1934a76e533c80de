//! thingbuf.

use stress_harness::Registry;
use stress_harness::adapter::*;
use thingbuf::mpsc::{blocking, errors};

/// `thingbuf::mpsc::blocking::channel`, by value.
struct Thingbuf;

impl<T: Item> Adapter<T> for Thingbuf {
    type Sender = blocking::Sender<T>;
    type Receiver = blocking::Receiver<T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        blocking::channel(capacity)
    }

    std_like!(errors, Closed:
        try_send, try_recv, send_timeout, recv_timeout,
        clone_sender, sender_len, receiver_len, is_empty);

    const PUSH: Push<Self::Sender, T> =
        Some(|sender, item| sender.send(item).map_err(|error| Refused::closed(error.into_inner())));
    const POP: Pop<Self::Receiver, T> = Some(|receiver| receiver.recv().ok_or(PopError::Closed));
}

fn main() -> std::process::ExitCode {
    stress_harness::main(Registry::default().with_queue(
        "thingbuf",
        env!("CARGO_PKG_DESCRIPTION"),
        Thingbuf,
    ))
}
