//! The `stress` command, used as a user would.

mod support;

// modules
