//! The calls to the operating system that the latency and memory scenarios need.

/// The most memory that this process has had resident, in bytes.
#[cfg(target_os = "linux")]
pub(crate) fn peak_rss() -> Option<u64> {
    // Not `getrusage`, whose figure outlives `exec` and so starts at the parent's.
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(peak.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

/// The most memory that this process has had resident, in bytes.
#[cfg(not(target_os = "linux"))]
pub(crate) fn peak_rss() -> Option<u64> {
    use nix::sys::resource::{UsageWho, getrusage};
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    Some(getrusage(UsageWho::RUSAGE_SELF).ok()?.max_rss() as u64 * unit)
}

/// Asks that this thread's sleeps end on time. By default Linux lets them run 50 µs over.
pub(crate) fn wake_punctually() {
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_timerslack(1);
}
