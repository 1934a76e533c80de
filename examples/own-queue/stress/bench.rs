//! The criterion benches, on the mailbox and on `ring` for comparison.

mod adapter;

use stress_harness::adapter::{Rings, Whole};
use stress_harness::bench;

fn main() {
    let mut criterion = bench::criterion();
    bench::queue(&mut criterion, "mailbox", adapter::Mailboxes);
    bench::queue(&mut criterion, "ring", Whole(Rings));
    criterion.final_summary();
}
