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
    stat_fields(&stat)?.next().map(Activity::of_letter)
}

/// The fields of a `stat` file from the third on, which is the state.
fn stat_fields(stat: &str) -> Option<impl Iterator<Item = &str>> {
    // They follow the thread's name, which may itself hold parentheses.
    Some(stat.rsplit_once(") ")?.1.split(' '))
}

impl Activity {
    fn of_letter(state: &str) -> Self {
        match state {
            "T" | "t" => Self::Paused,
            "R" | "D" => Self::Busy,
            _ => Self::Asleep,
        }
    }
}

/// The number after `key` in a file of `key: value` lines.
fn keyed_number(lines: &str, key: &str) -> Option<u64> {
    lines.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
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

/// Asks that this thread's sleeps end on time. By default Linux lets them run 50 µs over.
pub(crate) fn wake_punctually() {
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_timerslack(1);
}

/// A thread of this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Thread(u32);

/// What a thread does, and has done. If two of these are equal and asleep, it did not run between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ThreadState {
    pub(crate) activity: Activity,
    /// In steps of 10 ms.
    pub(crate) cpu: Duration,
    /// How often it went to sleep.
    pub(crate) naps: u64,
    /// How often it lost or gave up its core while it could have run on.
    preemptions: u64,
}

impl ThreadState {
    pub(crate) fn switches(&self) -> u64 {
        self.naps + self.preemptions
    }
}

impl Thread {
    fn at(folder: &std::path::Path) -> Option<Self> {
        folder.file_name()?.to_str()?.parse().ok().map(Self)
    }

    pub(crate) fn current() -> Option<Self> {
        Self::at(&std::fs::read_link("/proc/thread-self").ok()?)
    }

    pub(crate) fn all() -> Vec<Self> {
        let folders = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        folders.filter_map(|folder| Self::at(&folder.path())).collect()
    }

    fn read(self, file: &str) -> Option<String> {
        std::fs::read_to_string(format!("/proc/self/task/{}/{file}", self.0)).ok()
    }

    pub(crate) fn state(self) -> Option<ThreadState> {
        const CLOCK_TICK: Duration = Duration::from_millis(10);
        let (stat, status) = (self.read("stat")?, self.read("status")?);
        let mut fields = stat_fields(&stat)?;
        let activity = Activity::of_letter(fields.next()?);
        let ticks: Option<u32> = fields.skip(10).take(2).map(|time| time.parse::<u32>().ok()).sum();
        Some(ThreadState {
            activity,
            cpu: CLOCK_TICK * ticks?,
            naps: keyed_number(&status, "voluntary_ctxt_switches:")?,
            preemptions: keyed_number(&status, "nonvoluntary_ctxt_switches:")?,
        })
    }

    /// Whether it is known to wait on a futex with no timeout, which only another thread can end.
    pub(crate) fn sleeps_untimed(self) -> bool {
        #[cfg(target_os = "linux")]
        if let Some(call) = self.read("syscall")
            && let [number, _word, _operation, _value, timeout, ..] =
                call.split(' ').collect::<Vec<_>>()[..]
        {
            return number.parse() == Ok(nix::libc::SYS_futex) && timeout == "0x0";
        }
        false
    }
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

/// Runs `work` with this thread's timers firing on time, and not the usual 50 µs late.
pub(crate) fn with_sharp_timers<R>(work: impl FnOnce() -> R) -> R {
    let set = |nanos| {
        Thread::current().map(|me| std::fs::write(format!("/proc/{}/timerslack_ns", me.0), nanos))
    };
    set("1");
    let result = work();
    // Zero brings the default back.
    set("0");
    result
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
