//! Starting a trial's threads.

use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::Duration;

/// The payload of a panic that is the harness's or the machine's fault, not the queue's.
#[derive(Debug)]
pub struct Breakdown(pub String);

impl Breakdown {
    /// The value, or a panic that no queue is blamed for.
    pub(crate) fn unless<T>(doing: &str, result: Result<T, impl Display>) -> T {
        result.unwrap_or_else(|error| std::panic::panic_any(Self(format!("{doing}: {error}"))))
    }
}

pub(crate) fn spawn<'scope, R: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    body: impl FnOnce() -> R + Send + 'scope,
) -> ScopedJoinHandle<'scope, R> {
    Breakdown::unless("starting a thread", thread::Builder::new().spawn_scoped(scope, body))
}

pub(crate) fn join_all<R>(threads: Vec<ScopedJoinHandle<'_, R>>) -> Vec<R> {
    let joined = threads.into_iter().map(ScopedJoinHandle::join);
    joined.map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
}

/// Sleeps in short steps until `done`.
pub(crate) fn poll_until(mut done: impl FnMut() -> bool) {
    while !done() {
        thread::sleep(Duration::from_micros(100));
    }
}

/// Holds threads back until all exist, so that early ones do not slow the spawning of the rest.
///
/// Unlike a `Barrier`, it lets them through without a lock, which a thousand threads would queue
/// for behind those that already run flat out.
#[derive(Default)]
pub(crate) struct StartLine {
    open: OnceLock<()>,
    crossed: AtomicUsize,
}

impl StartLine {
    pub(crate) fn cross(&self) {
        self.open.wait();
        self.crossed.fetch_add(1, Ordering::Relaxed);
    }

    /// Lets the threads go, and returns when this many are running.
    pub(crate) fn release(&self, threads: usize) {
        self.open.get_or_init(|| ());
        poll_until(|| self.crossed.load(Ordering::Relaxed) >= threads);
    }
}
