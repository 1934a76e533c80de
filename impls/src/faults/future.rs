//! A mistake in a future.

use super::Fault;
use crate::adapter::{AsyncRings, Rule};

/// A pop future with no destructor.
pub const FUTURE_FAULT: Fault<AsyncRings> = Fault {
    name: "future-swallows-wake",
    about: "a dropped future stays in line and swallows a wake-up",
    breaks: Rule::WakeUp,
    part: AsyncRings { forgets: true },
};
