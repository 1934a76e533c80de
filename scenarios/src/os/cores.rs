//! The cores that threads may run on.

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

/// Keeps this thread on one core for as long as it lives.
pub(crate) struct Pinned {
    pub(crate) allowed: Vec<usize>,
    pub(crate) core: usize,
    /// Another core, if there is one.
    pub(crate) other_core: usize,
}

impl Pinned {
    /// `None` if the system does not allow it.
    pub(crate) fn new() -> Option<Self> {
        let allowed = allowed_cpus()?;
        // Processes that do this at the same time should not all choose the same two.
        let core = |step| allowed[(std::process::id() as usize + step) % allowed.len()];
        let (core, other_core) = (core(0), core(1));
        confine_to(&[core])?;
        Some(Self { allowed, core, other_core })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        confine_to(&self.allowed);
    }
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
