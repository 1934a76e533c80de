//! The planted faults of queues.

use stress_impls::adapter::Whole;
use stress_impls::faults::queues::{HANDLE_FAULTS, QUEUE_FAULTS};

use super::{Registry, Subject};

impl Registry {
    pub(super) fn with_queue_faults(mut self) -> Self {
        for fault in QUEUE_FAULTS {
            self = self.with_fault(fault, Subject::new("", "", Whole(fault.part)));
        }
        for fault in HANDLE_FAULTS {
            self = self.with_fault(fault, Subject::new("", "", fault.part));
        }
        self
    }
}
