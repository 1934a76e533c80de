//! Planted faults: mistakes that people really make, for the harness to find.

#[cfg(feature = "async")]
mod future;
pub mod lifecycle;
pub mod queues;
mod shutdown;

#[cfg(feature = "async")]
pub use future::FUTURE_FAULT;
pub use shutdown::SHUTDOWN_FAULTS;

use crate::adapter::Rule;

/// A mistake, and the part that makes it.
#[derive(Clone, Copy, Debug)]
pub struct Fault<Part> {
    /// The name after `faulty/`.
    pub name: &'static str,
    /// What the mistake is.
    pub about: &'static str,
    /// The rule that it breaks.
    pub breaks: Rule,
    /// What stands in for the correct code.
    pub part: Part,
}
