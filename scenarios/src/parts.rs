//! The task groups and TTL store that a subject runs with.

use std::io;

use stress_impls::group::Handle;
use stress_impls::service::Outcome;
use stress_impls::ttl::{Listener, Store};

/// The calls that a planted fault can stand in for. The sound ones by default.
#[derive(Clone)]
pub struct Parts {
    /// Cancels a group.
    pub cancel: fn(&Handle),
    /// Turns a task's answer into what its group is told.
    pub answer: fn(Outcome) -> Outcome,
    /// Starts a store.
    pub store: fn(Listener) -> io::Result<Store>,
}

impl Default for Parts {
    fn default() -> Self {
        Self { cancel: Handle::cancel, answer: |answer| answer, store: Store::with_listener }
    }
}
