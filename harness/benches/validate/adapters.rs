//! What the adapters and the harness's loop add to a queue's own cost.

use std::hint::black_box;
use std::time::Instant;

use rand::Rng;
use stress_impls::adapter::peers::{AsyncChannel, Crossbeam, Crossfire, Flume, Kanal, Std, Tokio};
use stress_impls::adapter::{Adapter, Mutexes, Rings, Whole};
use stress_impls::queue::Notify;
use stress_scenarios::saturation::round_trips;
use stress_scenarios::seeded;
use stress_scenarios::subject::{blocking_pop, blocking_push};

use super::{Evidence, Target, median};

const ITEMS: u64 = 100_000;
const PAIRS: usize = 101;

pub fn measure() -> Vec<Evidence> {
    vec![adapters(), harness_loop()]
}

fn adapters() -> Evidence {
    let mut table = Evidence::new(
        "What an adapter costs",
        "One thread sends 100,000 words to itself with the blocking calls, through the adapter and by \
         calling the crate, in seeded random order. Medians of 101 such pairs.",
        &["peer", "direct, ns an item", "adapter, ns an item", "adapter ÷ direct", "target"],
    );
    macro_rules! compare {
        ($($name:literal $adapter:expr, $send:ident $recv:ident;)*) => {$(
            let pairs = Pairs::of(&$adapter, through(&$adapter), |sender, receiver| {
                bare_loop(|item| sender.$send(item).ok().and_then(|()| {
                    receiver.$recv().into_iter().next()
                }))
            });
            let ratio = pairs.median(|ours, bare| ours / bare);
            let ratio = format!("{ratio:.3} {}", Target::AtMost(0.05).verdict((ratio - 1.0).abs()));
            table.row(pairs.row($name, ratio, "0.95 to 1.05"));
        )*};
    }
    compare! {
        "crossbeam" Crossbeam, send recv;
        "flume" Flume, send recv;
        "kanal" Kanal::<false>, send recv;
        "crossfire" Crossfire, send recv;
        "async-channel" AsyncChannel, send_blocking recv_blocking;
        "std" Std, send recv;
        "tokio" Tokio, blocking_send blocking_recv;
    }
    table
}

fn harness_loop() -> Evidence {
    fn row<A: Adapter<u64>>(name: &str, adapter: &A) -> [String; 5] {
        let timed_loop = |sender: &mut _, receiver: &mut _| {
            black_box(round_trips::<A>(sender, receiver, ITEMS));
        };
        let pairs = Pairs::of(adapter, timed_loop, through(adapter));
        let (extra, target) = (pairs.median(|ours, bare| ours - bare), Target::AtMost(1.0));
        pairs.row(name, format!("{extra:+.2} {}", target.verdict(extra)), &target.to_string())
    }
    let mut table = Evidence::new(
        "What the harness's loop costs",
        "One thread sends 100,000 words to itself, through the loop that trials time and through a \
         bare loop on the same queue, in seeded random order. Medians of 101 such pairs.",
        &["queue", "bare, ns an item", "harness, ns an item", "difference, ns", "target"],
    );
    table.row(row("mutex", &Whole(Mutexes(Notify::One))));
    table.row(row("crossbeam", &Crossbeam));
    table.row(row("ring", &Whole(Rings)));
    table
}

fn bare_loop(mut round_trip: impl FnMut(u64) -> Option<u64>) {
    let sum: u64 = (0..black_box(ITEMS)).map_while(&mut round_trip).sum();
    assert_eq!(sum, ITEMS * (ITEMS - 1) / 2);
}

/// A bare loop over the adapter's blocking calls.
fn through<A: Adapter<u64>>(_: &A) -> impl Fn(&mut A::Sender, &mut A::Receiver) {
    |sender, receiver| {
        bare_loop(|item| {
            blocking_push::<A, u64>(sender, item).ok()?;
            blocking_pop::<A, u64>(receiver).ok()
        });
    }
}

/// Nanoseconds an item, for our way and for the bare one.
struct Pairs(Vec<[f64; 2]>);

impl Pairs {
    fn of<A: Adapter<u64>>(
        adapter: &A,
        ours: impl Fn(&mut A::Sender, &mut A::Receiver),
        bare: impl Fn(&mut A::Sender, &mut A::Receiver),
    ) -> Self {
        let ((mut sender, mut receiver), mut random) = (adapter.bounded(4), seeded(1));
        let ways: [&dyn Fn(&mut _, &mut _); 2] = black_box([&ours, &bare]);
        let pair = |_| {
            let (first, mut times) = (random.random_range(0..2), [0.0; 2]);
            for way in [first, 1 - first] {
                let began = Instant::now();
                ways[way](&mut sender, &mut receiver);
                times[way] = began.elapsed().as_nanos() as f64 / ITEMS as f64;
            }
            times
        };
        Self((0..PAIRS).map(pair).collect())
    }

    fn median(&self, figure: impl Fn(f64, f64) -> f64) -> f64 {
        median(self.0.iter().map(|&[ours, bare]| figure(ours, bare)))
    }

    fn row(&self, name: &str, comparison: String, target: &str) -> [String; 5] {
        let (bare, ours) = (self.median(|_, bare| bare), self.median(|ours, _| ours));
        [name.into(), format!("{bare:.1}"), format!("{ours:.1}"), comparison, target.into()]
    }
}
