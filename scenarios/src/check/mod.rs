//! The hunt for contract violations.
//!
//! A [`Recipe`] draws seeded [`Workload`]s, and a [`Hunt`] runs them until one breaks a rule. Threads
//! that hang stay behind, so a process holds one hunt and should end with it.

mod call;
mod crew;
mod episode;
mod hand;
mod hunt;
mod overload;
mod probe;
mod recipe;
mod sample;
mod solo;
mod vigil;
mod watch;
mod watchdog;
mod workload;

pub use hunt::{Hunt, Leg, Position, Source, Step, Wanted};
pub use probe::Probe;
pub use recipe::{RECIPES, Recipe};
pub use workload::Workload;

/// The largest capacity that a workload may ask for.
const LARGEST_CAPACITY: usize = 256;

/// Values to try in place of `value`, from `least` up.
fn lower(value: usize, least: usize) -> impl Iterator<Item = usize> {
    let values = std::collections::BTreeSet::from([least, value / 2, value.saturating_sub(1)]);
    values.into_iter().filter(move |lower| (least..value).contains(lower))
}
