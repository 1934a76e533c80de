//! One module for each command: its flags, and what it does with them.

pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod list;
pub(crate) mod replay;
#[cfg(feature = "report")]
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod size;
