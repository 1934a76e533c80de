//! Placeholder.

use super::Scenario;

/// Placeholder.
pub const EXPIRY: Scenario = Scenario { name: "expiry", ..super::idle::IDLE };
