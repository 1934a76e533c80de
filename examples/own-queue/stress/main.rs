//! The `stress` command, with the mailbox beside the built-in queues.

mod adapter;

use stress_harness::Registry;

fn main() -> std::process::ExitCode {
    stress_harness::main(Registry::builtin().with_queue("mailbox", "my queue", adapter::Mailboxes))
}
