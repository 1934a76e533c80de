//! loole.

use stress_harness::Registry;
use stress_harness::adapter::*;

/// `loole::bounded`.
struct Loole;

impl<T: Item> Adapter<T> for Loole {
    type Sender = loole::Sender<T>;
    type Receiver = loole::Receiver<T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        loole::bounded(capacity)
    }

    std_like!(loole, Disconnected:
        try_send, try_recv, send, recv, send_timeout, recv_timeout, sender_close, receiver_close,
        clone_sender, clone_receiver, sender_len, receiver_len, is_empty);
}

fn main() -> std::process::ExitCode {
    stress_harness::main(Registry::default().with_queue(
        "loole",
        env!("CARGO_PKG_DESCRIPTION"),
        Loole,
    ))
}
