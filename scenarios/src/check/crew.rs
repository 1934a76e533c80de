//! Threads that are kept from one episode to the next, since starting one costs more than an episode.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use crate::Breakdown;
use crate::os::{self, Pinned};

type Task<R> = Box<dyn FnOnce() -> Option<R> + Send>;

pub(super) struct Crew<R> {
    members: Vec<(Sender<Task<R>>, Receiver<R>)>,
}

impl<R: Send + 'static> Crew<R> {
    pub(super) fn new() -> Self {
        Self { members: Vec::new() }
    }

    /// Runs `work` with this thread and the first of the crew on the same core, or on two.
    pub(super) fn pinned(&mut self, same_core: bool, work: impl FnOnce(&mut Self)) {
        // Hired first, since a new thread would inherit the confinement.
        self.members.resize_with(self.members.len().max(1), hire);
        let Some(pinned) = Pinned::new() else { return work(self) };
        self.confine_first(vec![if same_core { pinned.core } else { pinned.other_core }]);
        work(self);
        self.confine_first(pinned.allowed.clone());
    }

    fn confine_first(&self, cores: Vec<usize>) {
        _ = self.members[0].0.send(Box::new(move || os::confine_to(&cores).and(None)));
    }

    /// Runs each of `tasks` on a thread of its own and `mine` on this one, whose result comes first.
    pub(super) fn run(
        &mut self,
        tasks: impl ExactSizeIterator<Item = impl FnOnce() -> R + Send + 'static>,
        mine: impl FnOnce() -> R,
    ) -> Vec<R> {
        let count = tasks.len();
        self.members.resize_with(count.max(self.members.len()), hire);
        for ((to, _), task) in self.members.iter().zip(tasks) {
            _ = to.send(Box::new(|| Some(task())));
        }
        let theirs = self.members[..count].iter().map(|(_, from)| {
            receive(from).expect("a thread of the crew ends only with the process")
        });
        std::iter::once(mine()).chain(theirs).collect()
    }
}

fn hire<R: Send + 'static>() -> (Sender<Task<R>>, Receiver<R>) {
    let ((to, tasks), (results, from)) = (channel::<Task<R>>(), channel());
    let work = move || {
        while receive(&tasks)
            .is_some_and(|task| task().is_none_or(|done| results.send(done).is_ok()))
        {}
    };
    Breakdown::unless("starting a thread", thread::Builder::new().spawn(work));
    (to, from)
}

fn receive<T>(from: &Receiver<T>) -> Option<T> {
    briefly(|| from.try_recv().ok()).or_else(|| from.recv().ok())
}

/// Tries for a moment, since waking a thread that sleeps takes as long as a whole episode.
pub(super) fn briefly<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    (0..200).map_while(|round| (round == 0 || give_way()).then(&mut attempt)).flatten().next()
}

/// Yields, unless that lately handed the core to another program for a whole time slice.
pub(super) fn give_way() -> bool {
    const TIME_SLICE: Duration = Duration::from_micros(700);
    thread_local!(static NOT_BEFORE: Cell<Instant> = Cell::new(Instant::now()));
    let (not_before, began) = (NOT_BEFORE.get(), Instant::now());
    if began < not_before {
        return false;
    }
    thread::yield_now();
    let took = began.elapsed();
    if took > TIME_SLICE {
        NOT_BEFORE.set(began + took + (5 * took).min(Duration::from_millis(50)));
    }
    true
}
