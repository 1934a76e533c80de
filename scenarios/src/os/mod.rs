//! What only the operating system knows. Where it does not say, the answer is `None`.

mod cores;
mod threads;
mod usage;

pub(crate) use cores::Pinned;
pub use cores::{allowed_cpus, confine_to, cores, cpu_quota};
pub use threads::{Activity, activity};
pub(crate) use threads::{Thread, ThreadState, with_sharp_timers};
pub use usage::{Usage, peak_memory_of};
pub(crate) use usage::{anonymous_memory, peak_memory};

/// The number after `key` in a file of `key: value` lines.
fn keyed_number(lines: &str, key: &str) -> Option<u64> {
    lines.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}
