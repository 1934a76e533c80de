//! The queues that the harness knows by name.

mod faults;
mod peers;

use anyhow::Result;
use itertools::Itertools;
use stress_impls::adapter::{Mutexes, Rings, Rule, Unbounded, Whole};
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
        let registry = Self::default()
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
        let registry = registry.with_peers();
        #[cfg(feature = "async")]
        let registry = {
            let about = "the ring through its futures, one thread to a task";
            let futures = stress_impls::adapter::AsyncRings::default();
            registry.with(Subject::new("ring-async", about, futures).with_role(Role::Contrast))
        };
        registry.with_faults(&textbook)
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
                (None, short) if self.get(&format!("faulty/{short}")).is_some() => {
                    refuse!("invalid value for '--impl': did you mean 'faulty/{short}'?")
                }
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
