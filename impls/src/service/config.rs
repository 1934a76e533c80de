//! What a service is started with.

use std::time::Duration;

use super::Sequence;

/// What `submit` does when the queue is full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Policy {
    /// Wait for room, unless [`Config::max_waiting`] callers already do.
    #[default]
    Block,
    /// Answer busy at once.
    Reject,
    /// Answer busy and close the input: overflow is an error.
    Close,
}

/// The sizes and limits of a service.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// W: the number of worker threads.
    pub workers: usize,
    /// C: the queue's capacity.
    pub capacity: usize,
    /// S_max: the largest frame, in bytes.
    pub max_frame: usize,
    /// P: how many callers may wait for room.
    pub max_waiting: usize,
    /// D: how long shutdown lets accepted work go on. `Duration::MAX` means until it is done.
    pub drain_timeout: Duration,
    /// What happens when the queue is full.
    pub policy: Policy,
    /// The steps of shutdown. Only planted faults have any but the default.
    #[doc(hidden)]
    pub sequence: Sequence,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            workers: 2,
            capacity: 4,
            max_frame: 4096,
            max_waiting: 8,
            drain_timeout: Duration::from_secs(1),
            policy: Policy::Block,
            sequence: Sequence::default(),
        }
    }
}

impl Config {
    pub(super) fn validate(&self) -> Result<(), StartError> {
        let sizes = [
            ("workers", self.workers),
            ("capacity", self.capacity),
            ("max_frame", self.max_frame),
            ("max_waiting", self.max_waiting),
        ];
        let zero = sizes.into_iter().find(|(_, size)| *size == 0);
        zero.map_or(Ok(()), |(field, _)| Err(StartError::Zero(field)))
    }
}

/// Why a service did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// This field of the [`Config`] is zero.
    #[error("{0} must be at least 1")]
    Zero(&'static str),
    /// The system would not start a worker.
    #[error("cannot start a worker thread: {0}")]
    Spawn(#[from] std::io::Error),
}
