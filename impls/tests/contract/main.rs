//! The library's promises. Those of a queue are held against the four main ones and the emulation.

mod group;
mod queue;
mod service;
mod stop;
mod ttl;

use std::time::{Duration, Instant};

/// Longer than any test takes on any machine.
const GENEROUS: Duration = Duration::from_secs(60);

#[track_caller]
fn eventually(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + GENEROUS;
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never came true");
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// Makes each of these functions, generic over an adapter, a test on every queue.
macro_rules! on_every_queue {
    ($($case:ident),* $(,)?) => {$(
        mod $case {
            use stress_impls::adapter::{Mutexes, Rings, Whole};
            use stress_impls::queue::Notify;

            #[test]
            fn mutex() {
                super::$case(Whole(Mutexes(Notify::One)));
            }

            #[test]
            fn herd() {
                super::$case(Whole(Mutexes(Notify::All)));
            }

            #[cfg(feature = "crossbeam")]
            #[test]
            fn crossbeam() {
                super::$case(stress_impls::adapter::peers::Crossbeam);
            }

            #[test]
            fn ring() {
                super::$case(Whole(Rings));
            }

            #[test]
            fn emulated() {
                super::$case(crate::EmulatedRings);
            }
        }
    )*};
}
use on_every_queue;
use stress_impls::adapter::{Adapter, Item, Popped, Pushed, Queue, Rings, Whole};

/// Makes queues for any item.
trait Queues {
    fn make<T: Item>(&self, capacity: usize) -> Box<dyn Queue<T>>;
}

macro_rules! queues {
    ($($adapter:ty),*) => {$(
        impl Queues for $adapter {
            fn make<T: Item>(&self, capacity: usize) -> Box<dyn Queue<T>> {
                self.queue(capacity)
            }
        }
    )*};
}
queues!(Whole<Rings>, Whole<stress_impls::adapter::Mutexes>, EmulatedRings);
#[cfg(feature = "crossbeam")]
queues!(stress_impls::adapter::peers::Crossbeam);

/// A channel with only the required calls, so that everything else is emulated.
struct EmulatedRings;

impl<T: Item> Adapter<T> for EmulatedRings {
    type Sender = <Whole<Rings> as Adapter<T>>::Sender;
    type Receiver = Self::Sender;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        Whole(Rings).bounded(capacity)
    }

    fn try_push(ring: &mut Self::Sender, item: T) -> Pushed<T> {
        Ok(ring.try_push(item)?)
    }

    fn try_pop(ring: &mut Self::Receiver) -> Popped<T> {
        ring.try_pop()
    }
}
