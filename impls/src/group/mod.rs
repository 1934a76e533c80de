//! Task groups.

/// What a pool sends through its queue.
#[derive(Clone, Default)]
pub struct Job;
