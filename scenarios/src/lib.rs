//! What is done to a queue: workloads, job models and the oracles that judge them.
//!
//! A [`Scenario`] takes a [`Subject`] and a [`Setup`] and returns a [`Record`]. It never prints or
//! writes files.

#![forbid(unsafe_code)]

mod accounting;
pub mod check;
pub mod history;
pub mod os;
mod parcel;
mod parts;
pub mod record;
pub mod saturation;
pub mod scenario;
mod setup;
pub mod subject;
mod threads;
pub mod times;
pub mod work;

pub use parcel::Parcel;
pub use parts::Parts;
pub use record::Record;
pub use scenario::{SCENARIOS, Scenario, Trial};
pub use setup::Setup;
pub use subject::Subject;
pub use threads::Breakdown;

/// The generator behind every seeded choice. Its stream is the same on every platform and release.
pub fn seeded(seed: u64) -> rand_pcg::Pcg64Mcg {
    rand::SeedableRng::seed_from_u64(seed)
}
