//! A queue under test, with its type erased so that scenarios compile once.

mod claims;
mod ends;

use std::sync::Arc;

pub use claims::Claims;
pub use ends::{Call, Receiver, Sender, blocking_pop, blocking_push};
use stress_impls::adapter::{Adapter, Item, Queue};
use stress_impls::group::Job;
use stress_impls::service::{Config, Frame, Outcome, Sequence, Service};
use stress_impls::stop::StopToken;

use crate::check::Probe;
use crate::parcel::Cargo;
use crate::parts::Parts;
use crate::saturation::{self, Pushes, Transfer};
use crate::{Breakdown, Parcel, Setup};

/// An adapter for every type of item that scenarios send. One that is generic over
/// [`Item`] is this.
pub trait AnyAdapter: Adapter<u64> + Adapter<Parcel> + Adapter<Probe> + Adapter<Job> {}
impl<A: Adapter<u64> + Adapter<Parcel> + Adapter<Probe> + Adapter<Job>> AnyAdapter for A {}

/// Why a queue is in the registry.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// It runs unless `--impl` says otherwise.
    Default,
    /// Another crate's channel, part of `--impl all`.
    Peer,
    /// It shows what one design decision is worth, and is part of `--impl all`.
    Contrast,
    /// A yardstick and no usable queue. It runs only when named.
    Yardstick,
    /// A planted fault.
    Fault,
}

/// A queue under test.
#[derive(Clone)]
pub struct Subject {
    /// Its name in `--impl`.
    pub name: String,
    /// What it is, in a few words.
    pub about: String,
    /// Why it is in the registry.
    pub role: Role,
    /// What it offers and promises.
    pub claims: Claims,
    /// How its service shuts down.
    pub sequence: Sequence,
    /// The queue, for 8-byte items.
    pub words: Arc<dyn CargoPort<u64>>,
    /// The queue, for frames.
    pub parcels: Arc<dyn CargoPort<Parcel>>,
    /// The queue, for items whose drops are counted.
    pub probes: Arc<dyn Port<Probe>>,
    /// The queue, for a pool's jobs.
    pub jobs: Arc<dyn Port<Job>>,
    /// Its task groups and TTL store.
    pub parts: Parts,
}

impl Subject {
    /// The queue that `adapter` makes, run by default.
    pub fn new<A: AnyAdapter>(name: &str, about: &str, adapter: A) -> Self {
        let adapter = Arc::new(adapter);
        Self {
            name: name.to_owned(),
            about: about.to_owned(),
            role: Role::Default,
            claims: Claims::of::<A>(),
            sequence: Sequence::default(),
            words: adapter.clone(),
            parcels: adapter.clone(),
            probes: adapter.clone(),
            jobs: adapter,
            parts: Parts::default(),
        }
    }

    /// The same in another role.
    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Starts this subject's service on one of its ports.
    pub(crate) fn serve<T: Item + Frame>(
        &self,
        port: &(impl Port<T> + ?Sized),
        config: Config,
        processor: impl Fn(T, &StopToken) -> Outcome + Send + Sync + 'static,
    ) -> Service<T> {
        let config = Config { sequence: self.sequence, ..config };
        let started = Service::start(config, |capacity| port.whole_queue(capacity), processor);
        Breakdown::unless("starting the service", started)
    }
}

/// A subject's queue for one type of item.
pub trait Port<T>: Send + Sync {
    /// The bare channel, with one handle for each side.
    fn channel(&self, capacity: usize) -> (Box<dyn Sender<T>>, Box<dyn Receiver<T>>);
    /// The whole contract, emulated where the channel lacks it.
    fn whole_queue(&self, capacity: usize) -> Box<dyn Queue<T>>;
}

impl<A: Adapter<T>, T: Item> Port<T> for A {
    fn channel(&self, capacity: usize) -> (Box<dyn Sender<T>>, Box<dyn Receiver<T>>) {
        ends::erase::<A, T>(self.bounded(capacity))
    }

    fn whole_queue(&self, capacity: usize) -> Box<dyn Queue<T>> {
        self.queue(capacity)
    }
}

/// A [`Port`] with the hot loop compiled for its very queue, so that nothing wraps the calls.
pub trait CargoPort<T>: Port<T> {
    /// Saturates the bare queue through the adapter's own blocking calls.
    fn saturate(&self, setup: &Setup, seed: u64, pushes: Pushes) -> Transfer;
}

impl<A: Adapter<T>, T: Cargo> CargoPort<T> for A {
    fn saturate(&self, setup: &Setup, seed: u64, pushes: Pushes) -> Transfer {
        saturation::saturate(self, setup, seed, pushes)
    }
}

/// `count` handles: `first` and clones of it.
pub(crate) fn handles<H>(first: H, count: usize, clone: impl Fn(&H) -> Option<H>) -> Vec<H> {
    let another = |_| Breakdown::unless("cloning a handle", clone(&first).ok_or("it has no clone"));
    let mut all: Vec<H> = (1..count).map(another).collect();
    all.push(first);
    all
}
