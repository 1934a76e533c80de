//! Placeholder.

use super::Scenario;

/// Placeholder.
pub const MEMORY: Scenario = Scenario { name: "memory", ..super::idle::IDLE };
