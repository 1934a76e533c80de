//! Placeholder.

use super::Scenario;

/// Placeholder.
pub const CANCEL: Scenario = Scenario { name: "cancel", ..super::idle::IDLE };
