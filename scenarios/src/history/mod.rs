//! The history checker: finds what no bounded FIFO queue could have done, in O(n log n).
//!
//! For accepted pushes, pops and empty answers it is complete: it finds a violation exactly when
//! the history is not linearizable (Henzinger, Sezgin and Vafeiadis, CONCUR 2013; Bouajjani et al.,
//! arXiv 1502.06882). For capacity, full answers and close it tests necessary conditions only, so
//! finding nothing proves nothing there. It never accuses a valid history.
//!
//! ```
//! use stress_impls::adapter::Rule;
//! use stress_scenarios::history::{Event, Operation, check};
//!
//! let history = [
//!     Operation { thread: 0, began: 0, ended: 1, event: Event::Push(7, Ok(())) },
//!     Operation { thread: 0, began: 2, ended: 3, event: Event::Push(8, Ok(())) },
//!     Operation { thread: 1, began: 4, ended: 5, event: Event::Pop(Ok(8)) },
//!     Operation { thread: 1, began: 6, ended: 7, event: Event::Pop(Ok(7)) },
//! ];
//! assert_eq!(check(&history, 2)[0].rule, Rule::Order);
//! ```

mod bounds;
mod close;
mod fifo;
mod stays;
#[cfg(test)]
mod tests;

use std::fmt;

use stress_impls::adapter::{PopError, Refusal, Rule};

use self::stays::Stays;

/// A reading of one monotonic clock that all threads share, in any unit, below `u64::MAX`.
pub type Time = u64;

/// What was called, and what it answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A push of this value, in any of its forms. No two accepted pushes have the same value.
    Push(u64, Result<(), Refusal>),
    /// A pop, in any of its forms.
    Pop(Result<u64, PopError>),
    /// A close. When dropping a side's handles closes the queue, record one from the latest start
    /// of those drops to their latest end.
    Close,
}

/// One call that has returned. Calls whose times tie count as overlapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    /// Who called. It is only shown.
    pub thread: u32,
    /// A time before the call started.
    pub began: Time,
    /// A time after it returned.
    pub ended: Time,
    /// The call and its answer.
    pub event: Event,
}

/// Something that a queue cannot do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The rule that it breaks.
    pub rule: Rule,
    /// What happened, in one sentence.
    pub what: String,
    /// The few operations that show it, by their start.
    pub operations: Vec<Operation>,
}

/// At most one violation for each rule, in `history` of a queue that started empty.
///
/// The history holds every push and pop that moved an item, and every close, in any order. Values
/// may be left in the queue at its end. A `capacity` of `usize::MAX` means unbounded.
///
/// # Panics
/// If two accepted pushes have the same value.
pub fn check(history: &[Operation], capacity: usize) -> Vec<Violation> {
    let (stays, delivery) = Stays::of(history);
    let mut found = Vec::from_iter(delivery);
    found.extend(fifo::violations(history, &stays));
    found.extend(bounds::overfilled(&stays, capacity));
    found.extend(bounds::falsely_full(history, &stays, capacity));
    found.extend(close::violations(history, &stays));
    found
}

impl Violation {
    /// More operations than this explain nothing to a reader.
    const MOST_SHOWN: usize = 12;

    fn new(rule: Rule, what: String, shown_by: impl IntoIterator<Item = Operation>) -> Self {
        let mut operations = Vec::from_iter(shown_by.into_iter().take(Self::MOST_SHOWN));
        operations.sort_by_key(|operation| (operation.began, operation.ended));
        Self { rule, what, operations }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Push(value, Ok(())) => write!(f, "push({value}) -> accepted"),
            Self::Push(value, Err(why)) => write!(f, "push({value}) -> {why:?}"),
            Self::Pop(Ok(value)) => write!(f, "pop -> {value}"),
            Self::Pop(Err(why)) => write!(f, "pop -> {why:?}"),
            Self::Close => f.write_str("close"),
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {}, {} to {}: {}", self.thread, self.began, self.ended, self.event)
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.rule, self.what)?;
        self.operations.iter().try_for_each(|operation| write!(f, "\n  {operation}"))
    }
}
