//! Each built-in queue: uncontended, contended, and its service's shutdown.

use stress_harness::adapter::peers::Crossbeam;
use stress_harness::adapter::{Mutexes, Rings, Whole};
use stress_harness::bench;
use stress_impls::queue::Notify;

fn main() {
    let criterion = &mut bench::criterion();
    bench::queue(criterion, "mutex", Whole(Mutexes(Notify::One)));
    bench::queue(criterion, "herd", Whole(Mutexes(Notify::All)));
    bench::queue(criterion, "crossbeam", Crossbeam);
    bench::queue(criterion, "ring", Whole(Rings));
    criterion.final_summary();
}
