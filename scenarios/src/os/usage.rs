//! The CPU time and memory that a process uses.

use std::ops::Sub;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use super::keyed_number;

/// What this process has used so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// User and system time of all threads.
    pub cpu: Duration,
    /// Context switches, voluntary or not.
    pub switches: u64,
}

impl Usage {
    /// The totals now.
    pub fn now() -> Self {
        let usage = getrusage(UsageWho::RUSAGE_SELF).expect("a process may ask about itself");
        let cpu = (usage.user_time() + usage.system_time()).num_microseconds();
        let switches = usage.voluntary_context_switches() + usage.involuntary_context_switches();
        Self { cpu: Duration::from_micros(cpu as u64), switches: switches as u64 }
    }
}

impl Sub for Usage {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            cpu: self.cpu.saturating_sub(earlier.cpu),
            switches: self.switches - earlier.switches,
        }
    }
}

/// How many bytes of this process's heap and stacks are in memory, to the page.
pub(crate) fn anonymous_memory() -> Option<u64> {
    let totals = std::fs::read_to_string("/proc/self/smaps_rollup").ok()?;
    Some(keyed_number(&totals, "Anonymous:")? << 10)
}

/// The most bytes that process `pid` has had in memory since it began its present program.
pub fn peak_memory_of(pid: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    Some(keyed_number(&status, "VmHWM:")? << 10)
}

/// The same for this process. Not from `getrusage`, whose figure starts at the parent's.
pub(crate) fn peak_memory() -> Option<u64> {
    peak_memory_of(std::process::id())
}
