//! Views of stored results. None of them measures.

pub(crate) mod comparison;
pub(crate) mod conditions;
pub(crate) mod json;
pub(crate) mod markdown;
#[cfg(feature = "report")]
pub(crate) mod plot;
#[cfg(feature = "report")]
pub(crate) mod report;
pub(crate) mod table;
pub(crate) mod tables;
pub(crate) mod terminal;
pub(crate) mod units;
