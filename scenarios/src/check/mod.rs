//! The hunt for contract violations.

/// An item whose drops are counted.
#[derive(Clone, Default)]
pub struct Probe;
