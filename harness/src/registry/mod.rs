//! The queues that the harness knows by name.

mod lifecycle;
mod peers;
mod queue_faults;

use anyhow::Result;
use itertools::Itertools;
use stress_impls::adapter::{Mutexes, Rings, Rule, Unbounded, Whole};
use stress_impls::faults::{Fault, SHUTDOWN_FAULTS};
use stress_impls::queue::Notify;
use stress_scenarios::Subject;
use stress_scenarios::subject::{AnyAdapter, Role};

use crate::cli::values::unknown;
use crate::exit::refuse;

/// The queues that the harness knows by name.
#[derive(Clone, Default)]
pub struct Registry {
    subjects: Vec<Subject>,
    /// The rule that each planted fault breaks. Only `stress list` reads it.
    planted: Vec<(String, Rule)>,
}

impl Registry {
    /// The project's own queues, the peers and the planted faults.
    pub fn builtin() -> Self {
        let mutex = |name, about, notify| Subject::new(name, about, Whole(Mutexes(notify)));
        let textbook =
            mutex("mutex", "Mutex and Condvars; wakes one waiter, after unlocking", Notify::One);
        let mut registry = Self::default()
            .with(textbook.clone())
            .with(mutex("herd", "the same, but wakes every waiter for every item", Notify::All))
            .with_crossbeam()
            .with_queue(
                "ring",
                "this project's ring: no lock on the fast path, parks to wait",
                Whole(Rings),
            )
            .with(
                mutex("mutex-held", "as mutex, but wakes before unlocking", Notify::OneWhileLocked)
                    .with_role(Role::Contrast),
            )
            .with(
                Subject::new("unbounded", "as mutex, but with no capacity", Whole(Unbounded))
                    .with_role(Role::Contrast),
            );
        registry = registry.with_peers().with_queue_faults();
        for fault in SHUTDOWN_FAULTS {
            registry =
                registry.with_fault(fault, Subject { sequence: fault.part, ..textbook.clone() });
        }
        #[cfg(feature = "async")]
        let registry = registry.with_futures();
        registry.with_lifecycle_faults(&textbook)
    }

    #[cfg(feature = "async")]
    fn with_futures(self) -> Self {
        use stress_impls::{adapter::AsyncRings, faults::FUTURE_FAULT};
        let sound = Subject::new(
            "ring-async",
            "the ring through its futures, one thread to a task",
            AsyncRings::default(),
        );
        self.with(sound.with_role(Role::Contrast))
            .with_fault(&FUTURE_FAULT, Subject::new("", "", FUTURE_FAULT.part))
    }

    fn with_fault<Part>(mut self, fault: &Fault<Part>, subject: Subject) -> Self {
        let name = format!("faulty/{}", fault.name);
        self.planted.push((name.clone(), fault.breaks));
        self.with(Subject { name, about: fault.about.to_owned(), role: Role::Fault, ..subject })
    }

    /// Adds the queue that `adapter` makes. It runs by default, beside the built-in ones.
    pub fn with_queue(self, name: &str, about: &str, adapter: impl AnyAdapter) -> Self {
        self.with(Subject::new(name, about, adapter))
    }

    /// Adds `subject`, in place of any other of its name.
    pub fn with(mut self, subject: Subject) -> Self {
        self.subjects.retain(|known| known.name != subject.name);
        self.subjects.push(subject);
        self
    }

    /// Every queue, in the order in which they were added.
    pub fn subjects(&self) -> &[Subject] {
        &self.subjects
    }

    /// The queue with this name.
    pub fn get(&self, name: &str) -> Option<&Subject> {
        self.subjects.iter().find(|subject| subject.name == name)
    }

    /// The rule that the planted fault of this name breaks.
    pub fn planted_to_break(&self, name: &str) -> Option<Rule> {
        self.planted.iter().find(|(planted, _)| planted == name).map(|(_, rule)| *rule)
    }

    /// The queues that `--impl` names, each with a label of its own: `ring`, then `ring#2`.
    pub(crate) fn select(&self, names: &[String]) -> Result<Vec<(String, &Subject)>> {
        let in_roles =
            |roles: &'static [Role]| self.subjects.iter().filter(|s| roles.contains(&s.role));
        let mut chosen = Vec::new();
        if names.is_empty() {
            chosen.extend(in_roles(&[Role::Default]));
        }
        for name in names.iter().map(|name| name.trim()) {
            let in_any_case = || self.subjects.iter().find(|s| s.name.eq_ignore_ascii_case(name));
            match (self.get(name).or_else(in_any_case), name.to_lowercase().as_str()) {
                (Some(subject), _) => chosen.push(subject),
                (None, "all") => {
                    chosen.extend(in_roles(&[Role::Default, Role::Peer, Role::Contrast]))
                }
                (None, "faulty") => chosen.extend(in_roles(&[Role::Fault])),
                (None, _) => {
                    let is_fault = name.starts_with("faulty/");
                    let likely =
                        self.subjects.iter().filter(|s| (s.role == Role::Fault) == is_fault);
                    let known =
                        likely.map(|s| s.name.as_str()).chain(["all", "faulty"]).collect_vec();
                    refuse!("invalid value for '--impl': {}", unknown("queue", name, &known));
                }
            }
        }
        let label = |(index, subject): (usize, &&'_ Subject)| match chosen[..index]
            .iter()
            .filter(|earlier| earlier.name == subject.name)
            .count()
        {
            0 => subject.name.clone(),
            earlier => format!("{}#{}", subject.name, earlier + 1),
        };
        Ok(chosen.iter().enumerate().map(label).zip(chosen.iter().copied()).collect())
    }
}
