//! The `stress` command, used as a user would.

mod campaign;
mod check;
mod compare;
mod docs;
mod lifecycle;
mod peers;
mod report;
mod run;
mod sizing;
mod support;
