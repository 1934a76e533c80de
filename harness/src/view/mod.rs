//! Views of stored results. None of them measures.

#[cfg(feature = "report")]
mod case;
pub(crate) mod circumstances;
pub(crate) mod comparison;
pub(crate) mod conditions;
mod finding;
pub(crate) mod json;
pub(crate) mod markdown;
#[cfg(feature = "report")]
mod plot;
#[cfg(feature = "report")]
pub(crate) mod report;
pub(crate) mod table;
pub(crate) mod tables;
pub(crate) mod terminal;
pub(crate) mod units;
