//! Where and how a run was measured.

use serde::{Deserialize, Serialize};
use stress_scenarios::os;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Machine {
    /// Tells machines of one model apart without naming them.
    pub(crate) id: String,
    pub(crate) cpu: String,
    /// The cores that the run could use.
    pub(crate) cores: usize,
    pub(crate) quota_cores: Option<f64>,
    pub(crate) memory_bytes: u64,
    pub(crate) kernel: String,
    /// The load average over the minute before the run.
    pub(crate) load: f64,
}

fn system() -> Option<System> {
    let wanted = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
    System::new_with_specifics(wanted.with_memory(MemoryRefreshKind::nothing().with_ram())).ok()
}

impl Machine {
    pub(crate) fn this() -> Self {
        let system = system();
        let cpu = system
            .iter()
            .flat_map(System::cpus)
            .next()
            .map_or("unknown CPU", |cpu| cpu.brand().trim());
        let (cores, kernel) = (os::cores(), System::kernel_long_version().unwrap_or_default());
        Self {
            id: fingerprint(
                format!("{:?} {cpu} {cores} {kernel}", System::host_name().ok()).as_bytes(),
            ),
            cpu: cpu.to_owned(),
            cores,
            quota_cores: os::cpu_quota(),
            memory_bytes: system.as_ref().map_or(0, System::total_memory),
            kernel,
            load: System::load_average().map_or(0.0, |load| load.one),
        }
    }

    pub(crate) fn was_busy(&self) -> bool {
        self.load >= self.cores as f64
    }

    /// The bytes that a trial could get now.
    pub(crate) fn free_memory() -> u64 {
        let Some(system) = system() else { return u64::MAX };
        let allowed = system
            .cgroup_limits()
            .map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
        system.available_memory().min(allowed)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Build {
    pub(crate) version: String,
    pub(crate) compiler: String,
    pub(crate) profile: String,
    pub(crate) optimised: bool,
    /// `name version` of each peer.
    pub(crate) peers: Vec<String>,
    /// Of the executable.
    pub(crate) fingerprint: String,
}

impl Build {
    pub(crate) fn this() -> Self {
        let executable = std::env::current_exe().and_then(std::fs::read).unwrap_or_default();
        let peers = env!("STRESS_PEERS").split_terminator(',').filter(|_| cfg!(feature = "peers"));
        Self {
            version: env!("CARGO_PKG_VERSION").into(),
            compiler: env!("STRESS_RUSTC").into(),
            profile: env!("STRESS_PROFILE").into(),
            optimised: matches!(env!("STRESS_OPT_LEVEL"), "2" | "3"),
            peers: peers.map(String::from).collect(),
            fingerprint: fingerprint(&executable),
        }
    }
}

/// A short name for `bytes` that is the same in every build.
pub(crate) fn fingerprint(bytes: &[u8]) -> String {
    format!("{:08x}", crc32fast::hash(bytes))
}
