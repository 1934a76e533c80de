//! How the program ends.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::Result;

use crate::console::tell;
use crate::view::table::wrap;

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Fine = 0,
    /// A violation, a regression, or no configuration that meets the target.
    Found = 1,
    BadInput = 2,
    /// Inconclusive, or the harness itself failed.
    NoVerdict = 3,
    Interrupted = 130,
}

/// An error that the user can fix. Any other error is the harness's own failure.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct BadInput(pub(crate) String);

/// Returns a [`BadInput`] with this formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::exit::BadInput(format!($($message)*)).into())
    };
}
pub(crate) use refuse;

/// Turns any error into the user's to fix.
pub(crate) trait OrRefuse<T> {
    fn or_refuse(self, what: impl Display) -> Result<T>;
}

impl<T, E: Display> OrRefuse<T> for Result<T, E> {
    fn or_refuse(self, what: impl Display) -> Result<T> {
        self.or_else(|error| refuse!("{what}: {error:#}"))
    }
}

/// Tells of an error, and gives the exit status.
pub(crate) fn conclude(result: Result<Status>) -> u8 {
    let status = result.unwrap_or_else(|error| {
        format!("error: {error:#}").lines().for_each(|line| tell(wrap(0, line)));
        if error.is::<BadInput>() { Status::BadInput } else { Status::NoVerdict }
    });
    if status == Status::Interrupted {
        tell("Interrupted: what is shown is incomplete.");
    }
    status as u8
}

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on, Ctrl-C only sets [`interrupted`]; a second one ends the program at once.
pub(crate) fn catch_interrupts() -> Result<()> {
    use signal_hook::{consts::SIGINT, flag};
    flag::register_conditional_shutdown(SIGINT, Status::Interrupted as i32, INTERRUPTED.clone())?;
    flag::register(SIGINT, INTERRUPTED.clone())?;
    Ok(())
}

pub(crate) fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}
