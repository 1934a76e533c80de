//! kanal, through the built-in adapter: once for each of its timed sends.

#[path = "../../impls/src/adapter/peers/kanal.rs"]
mod peer;

use stress_harness::{Registry, adapter};

fn main() -> std::process::ExitCode {
    let about = env!("CARGO_PKG_DESCRIPTION");
    let registry = Registry::default()
        .with_queue("kanal", &format!("{about}, with send_timeout"), peer::Kanal::<false>)
        .with_queue(
            "kanal-option",
            &format!("{about}, with send_option_timeout"),
            peer::Kanal::<true>,
        );
    stress_harness::main(registry)
}
