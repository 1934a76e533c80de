//! flume, through the built-in adapter.

#[path = "../../impls/src/adapter/peers/flume.rs"]
mod peer;

use stress_harness::{Registry, adapter};

fn main() -> std::process::ExitCode {
    stress_harness::main(Registry::default().with_queue(
        "flume",
        env!("CARGO_PKG_DESCRIPTION"),
        peer::Flume,
    ))
}
