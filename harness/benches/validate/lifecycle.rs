//! Task groups and the TTL store, each beside its yardstick.

mod groups;
mod store;

use rand::Rng;

use super::Evidence;

pub fn measure() -> Vec<Evidence> {
    let rng = &mut stress_scenarios::seeded(1);
    let [speed, growth] = groups::beside_tokio(rng);
    vec![speed, growth, store::lateness(rng), store::under_load(), store::idle()]
}

/// Runs both in a random order, and returns their answers in the order given.
fn shuffled<T>(rng: &mut impl Rng, a: impl FnOnce() -> T, b: impl FnOnce() -> T) -> (T, T) {
    if rng.random() {
        (a(), b())
    } else {
        let second = b();
        (a(), second)
    }
}
