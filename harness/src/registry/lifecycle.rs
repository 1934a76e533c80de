//! The planted faults of task groups and the TTL store.

use stress_impls::faults::lifecycle::{Flaw, LIFECYCLE_FAULTS};

use super::{Registry, Subject};

impl Registry {
    pub(super) fn with_lifecycle_faults(self, sound: &Subject) -> Self {
        LIFECYCLE_FAULTS.iter().fold(self, |registry, fault| {
            let mut subject = sound.clone();
            match fault.part {
                Flaw::Cancel(cancel) => subject.parts.cancel = cancel,
                Flaw::Answer(answer) => subject.parts.answer = answer,
                Flaw::Store(store) => subject.parts.store = store,
            }
            registry.with_fault(fault, subject)
        })
    }
}
