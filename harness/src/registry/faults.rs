//! The planted faults.

use stress_impls::adapter::Whole;
use stress_impls::faults::lifecycle::{Flaw, LIFECYCLE_FAULTS};
use stress_impls::faults::queues::{HANDLE_FAULTS, QUEUE_FAULTS};
use stress_impls::faults::{Fault, SHUTDOWN_FAULTS};
use stress_scenarios::subject::AnyAdapter;

use super::{Registry, Role, Subject};

impl Registry {
    /// Faults that are not in a queue run on the `sound` one.
    pub(super) fn with_faults(self, sound: &Subject) -> Self {
        let registry = self
            .plant(QUEUE_FAULTS, |flaw| queue(Whole(flaw)))
            .plant(HANDLE_FAULTS, queue)
            .plant(SHUTDOWN_FAULTS, |sequence| Subject { sequence, ..sound.clone() });
        #[cfg(feature = "async")]
        let registry = registry.plant(&[stress_impls::faults::FUTURE_FAULT], queue);
        registry.plant(LIFECYCLE_FAULTS, |flaw| {
            let mut subject = sound.clone();
            match flaw {
                Flaw::Cancel(cancel) => subject.parts.cancel = cancel,
                Flaw::Answer(answer) => subject.parts.answer = answer,
                Flaw::Store(store) => subject.parts.store = store,
            }
            subject
        })
    }

    fn plant<Part: Copy>(self, faults: &[Fault<Part>], subject: impl Fn(Part) -> Subject) -> Self {
        faults.iter().fold(self, |mut registry, fault| {
            let (name, about) = (format!("faulty/{}", fault.name), fault.about.to_owned());
            registry.planted.push((name.clone(), fault.breaks));
            registry.with(Subject { name, about, role: Role::Fault, ..subject(fault.part) })
        })
    }
}

fn queue(adapter: impl AnyAdapter) -> Subject {
    Subject::new("", "", adapter)
}
