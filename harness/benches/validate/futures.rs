//! The ring's futures against async-channel's and flume's, on tokio.

use std::sync::Arc;
use std::time::Instant;

use rand::seq::SliceRandom;
use stress_impls::queue::Ring;
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

use super::{Evidence, Target};

const ITEMS: usize = 160_000;

type Shape = (usize, usize, usize);
/// Gives the items a second at a shape.
type Contender = fn(&Runtime, Shape) -> f64;

/// A contender from a way to make both ends of a channel, and a push and a pop on them.
macro_rules! contender {
    ($make:expr, $push:ident, $pop:ident) => {
        |runtime, (producers, consumers, capacity)| {
            let ((sender, receiver), mut tasks) = ($make(capacity), JoinSet::new());
            let began = Instant::now();
            for sender in vec![sender; producers] {
                let produce = async move {
                    for item in 0..ITEMS / producers {
                        sender.$push(item).await.unwrap();
                    }
                };
                tasks.spawn_on(produce, runtime.handle());
            }
            // One receiver outlives the tasks, so that no side sees the other disconnect.
            for receiver in vec![receiver.clone(); consumers] {
                let consume = async move {
                    for _ in 0..ITEMS / consumers {
                        receiver.$pop().await.unwrap();
                    }
                };
                tasks.spawn_on(consume, runtime.handle());
            }
            runtime.block_on(tasks.join_all());
            ITEMS as f64 / began.elapsed().as_secs_f64()
        }
    };
}

fn ring(capacity: usize) -> (Arc<Ring<usize>>, Arc<Ring<usize>>) {
    let ring = Arc::new(Ring::new(capacity));
    (ring.clone(), ring)
}

pub fn measure() -> Vec<Evidence> {
    let mut table = Evidence::new(
        "Async push and pop",
        "Tasks on tokio's multi-threaded runtime, in 21 shuffled rounds; the ring's items/s over the peer's.",
        &["shape", "target", "against async-channel", "against flume"],
    );
    let contenders: [Contender; 3] = [
        contender!(ring, push_async, pop_async),
        contender!(async_channel::bounded, send, recv),
        contender!(flume::bounded, send_async, recv_async),
    ];
    let (runtime, mut rng, target) =
        (Runtime::new().unwrap(), stress_scenarios::seeded(1), Target::AtLeast(1.0));
    for shape in [(16, 1, 4), (4, 4, 64)] {
        let round = |_| {
            let (mut order, mut speeds) = ([0, 1, 2], [0.0; 3]);
            order.shuffle(&mut rng);
            order.into_iter().for_each(|index| speeds[index] = contenders[index](&runtime, shape));
            speeds
        };
        let rounds: Vec<_> = (0..21).map(round).collect();
        let against = |peer: usize| {
            target.judge(&rounds.iter().map(|speeds| speeds[0] / speeds[peer]).collect::<Vec<_>>())
        };
        table.row([
            format!("{}×{}×{}", shape.0, shape.1, shape.2),
            target.to_string(),
            against(1),
            against(2),
        ]);
    }
    vec![table]
}
