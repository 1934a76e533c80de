//! async-channel, through the built-in adapter.

#[path = "../../impls/src/adapter/peers/async_channel.rs"]
mod peer;

use stress_harness::{Registry, adapter};

fn main() -> std::process::ExitCode {
    stress_harness::main(Registry::default().with_queue(
        "async-channel",
        env!("CARGO_PKG_DESCRIPTION"),
        peer::AsyncChannel,
    ))
}
