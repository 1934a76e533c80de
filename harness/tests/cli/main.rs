//! The `stress` command, used as a user would.

mod check;
mod lifecycle;
mod peers;
mod sizing;
mod support;
