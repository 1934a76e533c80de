//! The items that scenarios send.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use stress_impls::adapter::Item;
use stress_impls::service::Frame;

use crate::Setup;

/// A numbered frame with a body on the heap.
#[derive(Clone, Debug, Default)]
pub struct Parcel {
    pub(crate) id: u64,
    pub(crate) body: Arc<[u8]>,
    /// Present where the parcel's way through a service is timed.
    pub(crate) ticket: Option<Arc<Ticket>>,
}

/// What a producer tells the worker about one arrival. Moments count from the trial's start.
#[derive(Debug)]
pub(crate) struct Ticket {
    pub(crate) due: Duration,
    pub(crate) job: Duration,
    /// When `submit` returned, which can be after the job began.
    pub(crate) admitted: OnceLock<Duration>,
}

impl Parcel {
    /// A parcel whose body is `size` bytes, all written.
    pub(crate) fn new(id: u64, size: usize) -> Self {
        Self { id, body: std::iter::repeat_n(id as u8, size).collect(), ticket: None }
    }
}

impl Frame for Parcel {
    fn size(&self) -> usize {
        self.body.len()
    }
}

/// An item that carries a number from a producer to a consumer.
pub trait Cargo: Item + Frame {
    /// Makes one producer's items.
    fn packer(setup: &Setup) -> impl FnMut(u64) -> Self + Send;
    /// Reads the whole item. A damaged one gives another number than was packed.
    fn unpack(self) -> u64;
}

impl Cargo for u64 {
    fn packer(_: &Setup) -> impl FnMut(u64) -> Self + Send {
        |number| number
    }

    #[inline]
    fn unpack(self) -> u64 {
        self
    }
}

impl Cargo for Parcel {
    /// Writes each body in full, reusing those that consumers have let go of, so that the steady
    /// state measures no allocator.
    fn packer(setup: &Setup) -> impl FnMut(u64) -> Self + Send {
        let size = setup.payload.unwrap_or(0);
        let fair_share = (setup.capacity + setup.workers).div_ceil(setup.producers) + 8;
        let mut sent: VecDeque<Arc<[u8]>> = VecDeque::new();
        move |id| {
            // A producer that once had the queue to itself must not keep that many for ever.
            if sent.len() > fair_share && Arc::strong_count(&sent[fair_share]) == 1 {
                sent.pop_front();
            }
            let reused = sent.pop_front_if(|body| {
                Arc::get_mut(body).map(|bytes| bytes.fill(id as u8)).is_some()
            });
            let parcel =
                reused.map_or_else(|| Self::new(id, size), |body| Self { id, body, ticket: None });
            sent.push_back(parcel.body.clone());
            parcel
        }
    }

    fn unpack(self) -> u64 {
        let damage = self.body.iter().fold(0, |damage, byte| damage | (byte ^ self.id as u8));
        self.id ^ (u64::from(damage) << 32)
    }
}

/// Numbers items by producer and, within a producer, in order.
pub(crate) mod numbering {
    const SEQUENCE_BITS: u32 = 44;

    /// Tells a consumer to leave. No producer's item has this number.
    pub(crate) const LAST: u64 = u64::MAX;

    pub(crate) fn first_of(producer: usize) -> u64 {
        (producer as u64) << SEQUENCE_BITS
    }

    /// The producer, and the item's place among that producer's.
    pub(crate) fn split(number: u64) -> (usize, u64) {
        ((number >> SEQUENCE_BITS) as usize, number & ((1 << SEQUENCE_BITS) - 1))
    }
}
