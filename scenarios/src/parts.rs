//! The task groups and TTL store that a subject runs with.

/// The sound ones by default.
#[derive(Clone, Default)]
pub struct Parts {}
