//! crossbeam-channel.

use stress_harness::Registry;
use stress_harness::adapter::*;

/// The built-in adapter runs its service on a queue that is tied to our own version of the crate.
struct Crossbeam;

impl<T: Item> Adapter<T> for Crossbeam {
    type Sender = crossbeam_channel::Sender<T>;
    type Receiver = crossbeam_channel::Receiver<T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        crossbeam_channel::bounded(capacity)
    }

    std_like!(crossbeam_channel, Disconnected:
        try_send, try_recv, send, recv, send_timeout, recv_timeout,
        clone_sender, clone_receiver, sender_len, receiver_len, is_empty);
}

fn main() -> std::process::ExitCode {
    stress_harness::main(Registry::default().with_queue(
        "crossbeam-channel",
        env!("CARGO_PKG_DESCRIPTION"),
        Crossbeam,
    ))
}
