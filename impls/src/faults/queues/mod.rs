//! Mistakes in queues. Each is one branch in an otherwise sound queue, and keeps its natural race
//! window: nothing sleeps, yields or spins to widen it.

mod calls;
mod handles;
mod waiting;

pub use calls::Flawed;
pub use handles::{Disconnecting, HANDLE_FAULTS};

use crate::adapter::{Family, Item};

/// Declares a kind of mistake, and the table of its faults.
macro_rules! flaws {
    ($(#[$doc:meta])* $kind:ident in $table:ident:
     $($variant:ident $name:literal $rule:ident $about:literal,)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $kind {
            $(#[doc = $about] $variant,)*
        }

        #[doc = concat!("Every [`", stringify!($kind), "`], with the rule that it breaks.")]
        pub const $table: &[$crate::faults::Fault<$kind>] = &[$($crate::faults::Fault {
            name: $name,
            about: $about,
            breaks: $crate::adapter::Rule::$rule,
            part: $kind::$variant,
        },)*];
    };
}
use flaws;

flaws! {
    /// A mistake in a queue on a mutex and condition variables.
    Flaw in QUEUE_FAULTS:
    IfForWhile "if-for-while" CloseDrains
        "pop waits under `if`, not `while`, and takes a stolen item for a close",
    FlagOutsideMutex "flag-outside-mutex" CloseWakes
        "close sets its atomic flag and notifies without taking the mutex",
    OtherLock "predicate-under-other-lock" WakeUp
        "a waiter checks under the queue's lock, then sleeps under another",
    OneCondvar "one-condvar" WakeUp
        "producers and consumers share one Condvar, so a notify can reach the wrong side",
    EdgeNotify "edge-notify" WakeUp
        "push notifies only when the queue was empty",
    SwallowedWakeUp "swallowed-wake-up" WakeUp
        "a woken waiter leaves on its timeout or stop without passing the wake-up on",
    CloseNotifiesOne "close-notifies-one" CloseWakes
        "close calls notify_one",
    CloseForgetsProducers "close-forgets-producers" CloseWakes
        "close wakes the consumers only",
    TimeoutRestarts "timeout-restarts" Deadline
        "a timed call waits its whole timeout again after each wake",
    MaxTimeoutPanics "max-timeout-panics" NoCrash
        "a timed call adds its timeout to the clock unchecked",
    MaxTimeoutExpires "max-timeout-expires" Deadline
        "a timeout too long for the clock counts as none at all",
    WaiterLeftBehind "waiter-left-behind" WaiterMemory
        "a waiter that times out stays on the list of waiters",
    BusyWait "busy-wait" IdleCpu
        "a waiter polls instead of sleeping",
    StopCannotWake "stop-cannot-wake" Stop
        "a waiter checks for a stop request, but none wakes it",
    PushAfterStop "push-after-stop" Stop
        "push looks at its stop token only when it has to wait",
    PushAfterClose "push-after-close" CloseRefuses
        "push looks for a close only when there is no room",
    ClosedBeforeDrained "closed-before-drained" CloseDrains
        "pop looks for a close before it looks for an item",
    EmptyUnannounced "empty-unannounced" Drain
        "taking the last item does not wake those who wait for an empty queue",
    OneTooMany "capacity-off-by-one" Capacity
        "the test for room has <= for <",
    RoundedCapacity "capacity-rounded" Capacity
        "the capacity is rounded up to a power of two",
    FalseFull "false-full" TrueFull
        "try_push says full when the lock is taken",
    FalseEmpty "false-empty" TrueEmpty
        "try_pop says empty when the lock is taken",
    LateLength "late-length" Length
        "len reads a counter that is updated after unlocking",
    PublishedEarly "published-before-written" ExactlyOnce
        "push makes its slot visible and then writes the item",
    PeekThenRemove "duplicate" ExactlyOnce
        "pop copies the first item under one lock and removes it under the next",
    SwapRemove "reorder" Order
        "pop fills the gap with the last item, as swap_remove does",
    Leak "leak" DropOnce
        "dropping the queue does not drop the items in it",
    DoubleDrop "double-drop" DropOnce
        "a push that times out drops its copy of the item that it hands back",
}

impl Family for Flaw {
    type Of<T: Item> = Flawed<T>;

    fn with_capacity<T: Item>(&self, capacity: usize) -> Flawed<T> {
        Flawed::new(capacity, Some(*self))
    }
}
