//! W threads that run a processor over owned frames from one bounded queue.
//!
//! | Promise | |
//! |---|---|
//! | Accounting | accepted = processed + cancelled + failed + dropped |
//! | Time | shutdown takes at most D + T_stop, the time a running job needs to return once stopped, plus the join |
//! | Memory | the service owns at most C + W + P frames |
//!
//! The time bound needs a processor that returns in bounded time after a stop request.

mod admission;
mod config;
mod ledger;
mod shutdown;
mod workers;

use std::sync::{Arc, Weak};
use std::time::Duration;

pub use admission::{Rejection, SubmitError};
pub use config::{Config, Policy, StartError};
pub use ledger::Counts;
#[cfg(feature = "faults")]
pub(crate) use shutdown::Steps;
pub use shutdown::{Phases, Sequence, Shutdown};
pub use workers::Outcome;

use self::admission::Admission;
use self::ledger::Ledger;
use self::shutdown::Ending;
use self::workers::Workers;
use crate::queue::{Queue, Wait};
use crate::stop::StopToken;

/// A unit of work, owned by whoever holds it.
pub trait Frame: Send + 'static {
    /// The size in bytes that [`Config::max_frame`] limits.
    fn size(&self) -> usize;

    /// Called when shutdown takes the frame out of the queue, before the workers are joined. A frame
    /// that a running job may be waiting for lets go of that here.
    fn give_up(&mut self) {}
}

macro_rules! frames_sized_by {
    ($size:expr => $($frame:ty),*) => {$(
        impl Frame for $frame {
            #[inline]
            fn size(&self) -> usize {
                $size(self)
            }
        }
    )*};
}
frames_sized_by!(Self::len => Vec<u8>, String);
frames_sized_by!(<[u8]>::len => Box<[u8]>);
frames_sized_by!(size_of_val => u64);

/// A handle to a running service. Dropping the last clone shuts it down.
pub struct Service<F: Frame, Q: Queue<F> + 'static = Box<dyn Queue<F>>>(Arc<Owner<F, Q>>);

/// A handle that does not keep the service running. Once that is gone, submits get closed.
pub struct WeakService<F, Q = Box<dyn Queue<F>>>(Weak<Core<F, Q>>);

/// What the handles share and the workers do not, so that the last handle's drop is noticed.
struct Owner<F: Frame, Q: Queue<F> + 'static>(Arc<Core<F, Q>>);

struct Core<F, Q> {
    queue: Q,
    config: Config,
    admission: Admission,
    ledger: Ledger,
    workers: Workers,
    ending: Ending<F>,
}

impl<F: Frame, Q: Queue<F>> Service<F, Q> {
    /// Starts the workers on a queue that `new_queue` makes from the capacity.
    pub fn start(
        config: Config,
        new_queue: impl FnOnce(usize) -> Q,
        processor: impl Fn(F, &StopToken) -> Outcome + Send + Sync + 'static,
    ) -> Result<Self, StartError> {
        config.validate()?;
        let core = Core {
            queue: new_queue(config.capacity),
            config,
            admission: Admission::default(),
            ledger: Ledger::default(),
            workers: Workers::default(),
            ending: Ending::default(),
        };
        // Built first, so that its drop joins the workers already started if a later one cannot be.
        let service = Self(Arc::new(Owner(Arc::new(core))));
        service.core().start_workers(processor)?;
        Ok(service)
    }

    fn core(&self) -> &Arc<Core<F, Q>> {
        &self.0.0
    }

    /// Offers `frame`. When the queue is full, [`Config::policy`] decides.
    #[inline]
    pub fn submit(&self, frame: F) -> Result<(), SubmitError<F>> {
        self.core().submit(frame, Wait::Forever)
    }

    /// As [`submit`](Self::submit), waiting at most `timeout`.
    pub fn submit_timeout(&self, frame: F, timeout: Duration) -> Result<(), SubmitError<F>> {
        self.core().submit(frame, Wait::at_most(timeout))
    }

    /// As [`submit`](Self::submit), unless `stop` is requested first.
    pub fn submit_until_stopped(&self, frame: F, stop: &StopToken) -> Result<(), SubmitError<F>> {
        self.core().submit(frame, Wait::UntilStopped(stop))
    }

    /// Closes the input, gives the work D to finish, drops what is still queued, stops the rest and
    /// joins the workers. Accepted and its four outcomes are then final.
    ///
    /// Any number of threads may call this; the first to return gets the dropped frames. Called
    /// from one of the service's own jobs, it starts the shutdown and returns `None` at once.
    pub fn shutdown(&self) -> Option<Shutdown<F>> {
        self.core().shutdown()
    }

    /// What became of the frames so far.
    pub fn counts(&self) -> Counts {
        self.core().ledger.counts()
    }

    /// How many frames wait in the queue.
    pub fn queued(&self) -> usize {
        self.core().queue.len()
    }

    /// How many callers hold one of the P waiting places.
    pub fn waiting(&self) -> usize {
        self.core().admission.waiting()
    }

    /// A handle for callbacks that may outlive the service.
    pub fn downgrade(&self) -> WeakService<F, Q> {
        WeakService(Arc::downgrade(self.core()))
    }
}

impl<F: Frame, Q: Queue<F>> WeakService<F, Q> {
    /// As [`Service::submit`].
    pub fn submit(&self, frame: F) -> Result<(), SubmitError<F>> {
        match self.0.upgrade() {
            Some(core) => core.submit(frame, Wait::Forever),
            None => Err(SubmitError { frame, reason: Rejection::Closed }),
        }
    }
}

impl<F: Frame, Q: Queue<F>> Clone for Service<F, Q> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F, Q> Clone for WeakService<F, Q> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<F: Frame, Q: Queue<F>> Drop for Owner<F, Q> {
    fn drop(&mut self) {
        self.0.shutdown();
    }
}
