//! The `stress` command.

fn main() -> std::process::ExitCode {
    stress_harness::main(stress_harness::Registry::builtin())
}
