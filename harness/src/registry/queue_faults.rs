//! The planted faults of queues.

use super::Registry;

impl Registry {
    pub(super) fn with_queue_faults(self) -> Self {
        self
    }
}
