//! The contract, rule by rule.

use std::fmt;

macro_rules! rules {
    ($($variant:ident $name:literal $promise:literal,)*) => {
        /// One promise of the contract. Findings and exemptions name these.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Rule {
            $(#[doc = $promise] $variant,)*
        }

        impl Rule {
            /// Every rule, in the order of the contract.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name used in output and stored results.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What the rule promises, in one sentence.
            pub fn promise(self) -> &'static str {
                match self { $(Self::$variant => $promise,)* }
            }
        }
    };
}

rules! {
    Capacity "capacity" "The queue takes exactly its capacity and never holds more.",
    Order "order" "Items leave in the order in which they came.",
    ExactlyOnce "exactly-once" "Each accepted item is delivered once and intact, and no other item is.",
    DropOnce "drop-once" "Each item is dropped exactly once, whatever its fate.",
    HandBack "hand-back" "A failed push hands its item back with the right reason.",
    TrueFull "true-full" "Full is true at some instant of the call.",
    TrueEmpty "true-empty" "Empty is true at some instant of the call.",
    Length "length" "`len` and `is_empty` agree with what is queued.",
    CloseRefuses "close-refuses" "No push that starts after a close succeeds.",
    CloseDrains "close-drains" "Pop says closed only once the queue is closed and its items are gone.",
    CloseWakes "close-wakes" "A close wakes every waiter.",
    Stop "stop" "A stop request ends a wait; pop still hands out items, push takes no more.",
    Drain "drain" "`drain` and `discard` take exactly what is left, and `wait_empty` sees it go.",
    Deadline "deadline" "A timed call gives up at its deadline, not before; `Duration::MAX` is for ever.",
    WakeUp "wake-up" "Nobody stays blocked while their call could succeed.",
    WaiterMemory "waiter-memory" "A waiter that gives up leaves nothing behind.",
    IdleCpu "idle-cpu" "A blocked thread uses no CPU after a short spin.",
    NoCrash "no-crash" "No call panics or crashes the process.",
    Accounting "accounting" "The service's accepted equals processed + cancelled + failed + dropped.",
    Admission "admission" "The service refuses a frame only for the reason that it gives.",
    MemoryBound "memory-bound" "The service owns at most C + W + P frames.",
    DrainTime "drain-time" "Accepted work gets the whole drain timeout D before it is stopped.",
    ShutdownBound "shutdown-bound" "Shutdown takes at most D + T_stop.",
    ShutdownPrompt "shutdown-prompt" "Shutdown returns soon after the work ends, even before D.",
    Cancel "cancel" "A cancel reaches every task of its subtree and no other, and leaves none behind.",
    GroupFigures "group-figures" "A task group's figures say how each of its tasks ended.",
    Expiry "expiry" "A key is removed soon after its deadline.",
    LiveKey "live-key" "A key stays, with its value, until its own deadline.",
}

impl Rule {
    /// The rule with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
