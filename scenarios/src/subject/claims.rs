//! What a subject offers and promises.

use stress_impls::adapter::{Adapter, Rings, Rule, Whole};

use crate::Setup;

/// The calls that an adapter provides, and the rules that it opts out of.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each flag says that the `Adapter` constant of its name is set")]
pub struct Claims {
    pub clone_sender: bool,
    pub clone_receiver: bool,
    pub push: bool,
    pub pop: bool,
    pub push_timeout: bool,
    pub pop_timeout: bool,
    pub push_until_stopped: bool,
    pub pop_until_stopped: bool,
    pub sender_close: bool,
    pub receiver_close: bool,
    pub sender_len: bool,
    pub receiver_len: bool,
    pub is_empty: bool,
    pub disconnects: bool,
    pub exempt: &'static [(Rule, &'static str)],
    pub emulated: &'static str,
}

impl Claims {
    pub(super) fn of<A: Adapter<u64>>() -> Self {
        Self {
            clone_sender: A::CLONE_SENDER.is_some(),
            clone_receiver: A::CLONE_RECEIVER.is_some(),
            push: A::PUSH.is_some(),
            pop: A::POP.is_some(),
            push_timeout: A::PUSH_TIMEOUT.is_some(),
            pop_timeout: A::POP_TIMEOUT.is_some(),
            push_until_stopped: A::PUSH_UNTIL_STOPPED.is_some(),
            pop_until_stopped: A::POP_UNTIL_STOPPED.is_some(),
            sender_close: A::SENDER_CLOSE.is_some(),
            receiver_close: A::RECEIVER_CLOSE.is_some(),
            sender_len: A::SENDER_LEN.is_some(),
            receiver_len: A::RECEIVER_LEN.is_some(),
            is_empty: A::IS_EMPTY.is_some(),
            disconnects: A::DISCONNECTS,
            exempt: A::EXEMPT,
            emulated: A::EMULATED,
        }
    }

    /// The claims of the whole queue that a service gets: every call, and the same exemptions.
    pub(crate) fn of_whole_queue(&self) -> Self {
        Self { exempt: self.exempt, emulated: self.emulated, ..Self::of::<Whole<Rings>>() }
    }

    /// What the bare channel lacks for `rule` to be about it, if anything.
    pub fn lacks_for(&self, rule: Rule) -> Option<&'static str> {
        let timed = self.push_timeout || self.pop_timeout;
        let closes = self.sender_close || self.receiver_close || self.disconnects;
        let (has, what) = match rule {
            Rule::Length => (self.sender_len || self.receiver_len || self.is_empty, "len"),
            Rule::CloseRefuses | Rule::CloseDrains | Rule::CloseWakes => (closes, "close"),
            Rule::Stop => (self.push_until_stopped || self.pop_until_stopped, "stop"),
            Rule::Drain => (self.emulated.is_empty(), "drain"),
            Rule::Deadline | Rule::WaiterMemory => (timed, "timed calls"),
            Rule::IdleCpu => (self.push || self.pop || timed, "blocking calls"),
            _ => return None,
        };
        (!has).then_some(what)
    }

    /// The adapter's reason for not promising `rule`, if it opted out.
    pub fn exemption(&self, rule: Rule) -> Option<&'static str> {
        self.exempt.iter().find(|(exempt, _)| *exempt == rule).map(|(_, reason)| *reason)
    }

    /// Why the queue cannot run with these threads, if it cannot.
    pub fn cannot_run(&self, setup: &Setup) -> Option<&'static str> {
        if setup.producers > 1 && !self.clone_sender {
            Some("it allows only one producer")
        } else if setup.workers > 1 && !self.clone_receiver {
            Some("it allows only one consumer")
        } else {
            None
        }
    }

    /// What the queue has of its own, in words.
    pub fn offers(&self) -> Vec<&'static str> {
        let offers = [
            (self.clone_sender, "many producers"),
            (self.clone_receiver, "many consumers"),
            (self.push || self.pop, "blocking"),
            (self.push_timeout || self.pop_timeout, "timeouts"),
            (self.push_until_stopped || self.pop_until_stopped, "stop"),
            (self.sender_close || self.receiver_close, "close"),
            (self.disconnects, "close on drop"),
            (self.sender_len || self.receiver_len, "len"),
        ];
        offers.into_iter().filter_map(|(has, name)| has.then_some(name)).collect()
    }

    /// What the harness does in the queue's place, in words.
    pub fn emulations(&self) -> Vec<&'static str> {
        let emulations = [
            (!self.push, "blocking push, by polling"),
            (!self.pop, "blocking pop, by polling"),
            (!self.emulated.is_empty(), self.emulated),
        ];
        emulations.into_iter().filter_map(|(has, name)| has.then_some(name)).collect()
    }
}
