//! crossfire, through the built-in adapter.

#[path = "../../impls/src/adapter/peers/crossfire.rs"]
mod peer;

use stress_harness::{Registry, adapter};

fn main() -> std::process::ExitCode {
    stress_harness::main(Registry::default().with_queue(
        "crossfire",
        env!("CARGO_PKG_DESCRIPTION"),
        peer::Crossfire,
    ))
}
