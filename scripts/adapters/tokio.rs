//! tokio, through the built-in adapter.
// features = ["sync"]

#[path = "../../impls/src/adapter/peers/tokio.rs"]
mod peer;

use stress_harness::{Registry, adapter};

fn main() -> std::process::ExitCode {
    stress_harness::main(Registry::default().with_queue(
        "tokio",
        env!("CARGO_PKG_DESCRIPTION"),
        peer::Tokio,
    ))
}
