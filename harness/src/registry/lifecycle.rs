//! The planted faults of task groups and the TTL store.

use super::{Registry, Subject};

impl Registry {
    pub(super) fn with_lifecycle_faults(self, _sound: &Subject) -> Self {
        self
    }
}
