//! Views of stored results. None of them measures.

pub(crate) mod conditions;
pub(crate) mod json;
#[cfg(feature = "report")]
pub(crate) mod plot;
pub(crate) mod table;
pub(crate) mod tables;
pub(crate) mod terminal;
pub(crate) mod units;
