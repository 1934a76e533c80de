//! Placeholder.

use super::Scenario;

/// Placeholder.
pub const LATENCY: Scenario = Scenario { name: "latency", ..super::idle::IDLE };
