//! The parent's side of `stress check`: sharing out the budget, shrinking findings and showing them.

mod chase;
mod finding;
pub(crate) mod junit;
mod search;
mod shrink;
pub(crate) mod view;

pub(crate) use chase::{Catch, Chaser, End};
pub(crate) use finding::Finding;
pub(crate) use search::{Checked, Search, Verdict};
pub(crate) use shrink::shrink;
