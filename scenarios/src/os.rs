//! What only the operating system knows. Where it does not say, the answer is `None`.

use std::ops::Sub;
use std::time::Duration;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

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

/// How many cores this thread may use, given its affinity and any CPU quota.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The CPU quota of this process's control group, in cores.
pub fn cpu_quota() -> Option<f64> {
    let limit = std::fs::read_to_string("/sys/fs/cgroup/cpu.max").ok()?;
    let (quota, period) = limit.trim().split_once(' ')?;
    Some(quota.parse::<f64>().ok()? / period.parse::<f64>().ok()?)
}

/// What the threads of a process are doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// All of them sleep.
    Asleep,
    /// One runs, or waits for a core or the disk.
    Busy,
    /// The process is stopped by a signal or a debugger.
    Paused,
}

/// What the threads of process `pid` are doing at this moment.
pub fn activity(pid: u32) -> Option<Activity> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).ok()?;
    threads.filter_map(|thread| thread_activity(&thread.ok()?.path())).max()
}

/// What the thread whose folder under `/proc` is `folder` is doing at this moment.
pub fn thread_activity(folder: &std::path::Path) -> Option<Activity> {
    let stat = std::fs::read_to_string(folder.join("stat")).ok()?;
    // The state follows the thread's name, which may itself hold parentheses.
    Some(match stat.rsplit_once(") ")?.1.chars().next()? {
        'T' | 't' => Activity::Paused,
        'R' | 'D' => Activity::Busy,
        _ => Activity::Asleep,
    })
}

pub use affinity::{allowed_cpus, confine_to};

#[cfg(target_os = "linux")]
mod affinity {
    use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
    use nix::unistd::Pid;

    /// The numbers of the cores that this thread may run on.
    pub fn allowed_cpus() -> Option<Vec<usize>> {
        let set = sched_getaffinity(Pid::from_raw(0)).ok()?;
        Some((0..CpuSet::count()).filter(|&cpu| set.is_set(cpu) == Ok(true)).collect())
    }

    /// Confines this thread, and those it starts later, to these cores.
    pub fn confine_to(cpus: &[usize]) -> Option<()> {
        let mut set = CpuSet::new();
        cpus.iter().try_for_each(|&cpu| set.set(cpu)).ok()?;
        sched_setaffinity(Pid::from_raw(0), &set).ok()
    }
}

#[cfg(not(target_os = "linux"))]
mod affinity {
    /// Unknown on this system.
    pub fn allowed_cpus() -> Option<Vec<usize>> {
        None
    }

    /// Impossible on this system.
    pub fn confine_to(_: &[usize]) -> Option<()> {
        None
    }
}
