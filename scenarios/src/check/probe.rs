//! Items that own no memory, so that a double drop is counted and crashes nothing.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use stress_impls::adapter::Rule;
use stress_impls::service::Frame;

use super::watch::WATCH;

/// The number of an item within its workload.
pub(super) type Id = usize;

/// Every item's number is below this.
pub(super) const IDS: Id = 1 << 13;
/// Tells a probe from a default one, and from memory that nobody wrote.
const SEAL: u64 = 0x5ea1_ed17_e3a5_c96b;

/// For each number, how many probes were made minus how many were dropped.
static ALIVE: [AtomicI32; IDS] = [const { AtomicI32::new(0) }; IDS];

/// An item whose drops are counted. A default one is not.
#[derive(Default)]
pub struct Probe {
    id: Id,
    seal: u64,
}

impl Probe {
    pub(super) fn new(id: Id) -> Self {
        ALIVE[id].fetch_add(1, Relaxed);
        Self { id, seal: SEAL ^ id as u64 }
    }

    /// Its number, unless it is damaged or was never made by the checker.
    pub(super) fn id(&self) -> Option<Id> {
        (self.seal == SEAL ^ self.id as u64 && self.id < IDS).then_some(self.id)
    }
}

impl Clone for Probe {
    fn clone(&self) -> Self {
        self.id().map_or_else(Self::default, Self::new)
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        if let Some(id) = self.id() {
            ALIVE[id].fetch_sub(1, Relaxed);
        }
    }
}

impl Frame for Probe {
    fn size(&self) -> usize {
        size_of::<Self>()
    }
}

pub(super) fn is_alive(id: Id) -> bool {
    ALIVE[id].load(Relaxed) > 0
}

/// Judges these items once their queue is gone, and frees their numbers for the next workload.
pub(super) fn audit_drops(ids: impl IntoIterator<Item = Id>) {
    for id in ids.into_iter().filter(|&id| ALIVE[id].load(Relaxed) != 0) {
        let fate = if ALIVE[id].swap(0, Relaxed) > 0 { "never dropped" } else { "dropped twice" };
        WATCH.violate(Rule::DropOnce, format_args!("the queue is gone, and item {id} was {fate}"));
    }
}
