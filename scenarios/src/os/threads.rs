//! What threads are doing, as seen from outside.

use std::time::Duration;

use super::keyed_number;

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
fn thread_activity(folder: &std::path::Path) -> Option<Activity> {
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

/// Runs `work` with this thread's timers firing on time. By default Linux lets them run 50 µs over.
pub(crate) fn with_sharp_timers<R>(work: impl FnOnce() -> R) -> R {
    let set_slack = |_nanos| {
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_timerslack(_nanos);
    };
    set_slack(1);
    let result = work();
    // Zero brings the default back.
    set_slack(0);
    result
}
