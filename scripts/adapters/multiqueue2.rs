//! multiqueue2.

use std::sync::mpsc;

use stress_harness::Registry;
use stress_harness::adapter::*;

const ROUNDS_UP: &str = "it rounds the capacity up to a power of two";

/// `multiqueue2::mpmc_queue`. It answers with the errors of std, and has no blocking send.
struct Multiqueue;

impl<T: Item> Adapter<T> for Multiqueue {
    type Sender = multiqueue2::MPMCSender<T>;
    type Receiver = multiqueue2::MPMCReceiver<T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        multiqueue2::mpmc_queue(capacity as _)
    }

    std_like!(mpsc, Disconnected: try_send, try_recv, recv, clone_sender, clone_receiver);

    const EXEMPT: &'static [(Rule, &'static str)] =
        &[(Rule::Capacity, ROUNDS_UP), (Rule::MemoryBound, ROUNDS_UP)];
}

fn main() -> std::process::ExitCode {
    stress_harness::main(Registry::default().with_queue(
        "multiqueue2",
        env!("CARGO_PKG_DESCRIPTION"),
        Multiqueue,
    ))
}
