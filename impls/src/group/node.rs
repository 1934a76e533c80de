//! The state that a group's handles and tasks share, and how news travels through a tree.
//!
//! A group is closed and its children are listed under one lock, so a child is either refused or
//! seen by the cancel. No two groups are ever locked at once, no caller's code runs under a lock,
//! and every walk is a loop, so depth costs no stack. A group that ends cuts its links both ways.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use slab::Slab;

use super::latch::Latch;
use super::{Closed, Ending, Figures};
use crate::queue::Wait;
use crate::stop::{StopSource, StopToken};
use crate::sync::{Condvar, Mutex, MutexGuard, lock, wait};

pub(crate) struct Node {
    state: Mutex<State>,
    quiet: Condvar,
    stop: StopSource,
    pub(super) token: StopToken,
    pub(super) cancelled: Latch,
    pub(super) ended: Latch,
}

#[derive(Default)]
struct State {
    figures: Figures,
    /// The totals of the child groups that have ended.
    departed: Figures,
    closed: bool,
    cancelled: bool,
    /// The active members that are groups themselves.
    below: Slab<(Arc<Node>, Tie)>,
    /// The groups that this is a member of, and its slot in each one's `below`.
    above: Vec<(Arc<Node>, usize)>,
    callbacks: Vec<Callback>,
    /// How often `active` fell to zero, so that a waiter cannot miss a short lull.
    lulls: u64,
    /// Threads waiting on `quiet`. A notify costs a system call even when there are none.
    waiting: usize,
}

type Callback = Box<dyn FnOnce(Ending) + Send>;

/// How one group came to be a member of another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tie {
    /// It is part of the tree.
    Child,
    /// It has a life of its own, and only hears of a cancel.
    Added,
}

/// A member group's end, on its way to a group above it.
struct Report {
    to: Arc<Node>,
    slot: usize,
    ending: Ending,
    totals: Figures,
}

impl State {
    fn admit(&mut self) -> Result<(), Closed> {
        if self.closed {
            self.figures.rejected += 1;
            return Err(Closed);
        }
        self.figures.active += 1;
        Ok(())
    }

    fn ending(&self) -> Option<Ending> {
        (self.closed && self.figures.active == 0).then(|| self.figures.worst())
    }

    /// The totals, apart from the child groups that are still active.
    fn settled_totals(&self) -> Figures {
        let mut totals = self.figures;
        totals += self.departed;
        totals
    }

    fn list(&self, wanted: impl Fn(Tie) -> bool, into: &mut Vec<Arc<Node>>) {
        let members = self.below.iter().filter(|(_, (_, tie))| wanted(*tie));
        into.extend(members.map(|(_, (member, _))| member.clone()));
    }
}

impl Default for Node {
    fn default() -> Self {
        let stop = StopSource::new();
        Self {
            state: Mutex::default(),
            quiet: Condvar::new(),
            token: stop.token(),
            stop,
            cancelled: Latch::default(),
            ended: Latch::default(),
        }
    }
}

/// Members coming and going.
impl Node {
    pub(super) fn admit(&self) -> Result<(), Closed> {
        lock(&self.state).admit()
    }

    pub(super) fn adopt(self: &Arc<Self>, member: &Arc<Self>, tie: Tie) -> Result<(), Closed> {
        let mut state = lock(&self.state);
        state.admit()?;
        let slot = state.below.insert((member.clone(), tie));
        drop(state);
        let mut theirs = lock(&member.state);
        theirs.above.push((self.clone(), slot));
        member.announce(theirs);
        Ok(())
    }

    /// Ends one task. Without an ending, it is as if the task had never been admitted.
    pub(super) fn leave(&self, ending: Option<Ending>) {
        let mut state = lock(&self.state);
        if Self::count_out(&mut state, ending) {
            self.announce(state);
        }
    }

    /// Returns whether that was the last active task.
    fn count_out(state: &mut State, ending: Option<Ending>) -> bool {
        ending.into_iter().for_each(|ending| state.figures.count(ending));
        state.figures.active -= 1;
        let quiet = state.figures.active == 0;
        state.lulls += u64::from(quiet);
        quiet
    }

    /// Tells whoever waits if this group is quiet or has ended, and so on up the tree.
    fn announce(&self, state: MutexGuard<'_, State>) {
        let (mut reports, mut callbacks) = (Vec::new(), Vec::new());
        self.tell(state, &mut reports, &mut callbacks);
        while let Some(Report { to, slot, ending, totals }) = reports.pop() {
            let mut state = lock(&to.state);
            if let (_, Tie::Child) = state.below.remove(slot) {
                state.departed += totals;
            }
            Self::count_out(&mut state, Some(ending));
            to.tell(state, &mut reports, &mut callbacks);
        }
        for (callback, ending) in callbacks {
            // This may run inside a drop, and the hook has reported the panic.
            _ = catch_unwind(AssertUnwindSafe(|| callback(ending)));
        }
    }

    fn tell(
        &self,
        mut state: MutexGuard<'_, State>,
        reports: &mut Vec<Report>,
        callbacks: &mut Vec<(Callback, Ending)>,
    ) {
        let (ended, wake) = (state.ending(), state.figures.active == 0 && state.waiting > 0);
        if let Some(ending) = ended {
            let totals = state.settled_totals();
            reports.extend(state.above.drain(..).map(|(to, slot)| Report {
                to,
                slot,
                ending,
                totals,
            }));
            callbacks.extend(state.callbacks.drain(..).map(|callback| (callback, ending)));
        }
        drop(state);
        if wake {
            self.quiet.notify_all();
        }
        if ended.is_some() {
            self.ended.open();
        }
    }
}

/// Closing and cancelling.
impl Node {
    /// Calls `visit` on this group and on those that it lists.
    fn walk(self: &Arc<Self>, mut visit: impl FnMut(&Self, &mut Vec<Arc<Self>>)) {
        let mut pending = Vec::new();
        visit(self, &mut pending);
        while let Some(node) = pending.pop() {
            visit(&node, &mut pending);
        }
    }

    pub(crate) fn close(&self) {
        self.close_and(|_| ());
    }

    fn close_and(&self, also: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        also(&mut state);
        if !std::mem::replace(&mut state.closed, true) {
            self.announce(state);
        }
    }

    pub(super) fn close_tree(self: &Arc<Self>) {
        self.walk(|node, next| node.close_and(|state| state.list(|tie| tie == Tie::Child, next)));
    }

    /// Closes this group and, in the same step, lists the members that a cancel must reach.
    pub(super) fn shut(&self, next: &mut Vec<Arc<Self>>) {
        self.close_and(|state| {
            // Children every time, since another cancel may be only halfway. Added groups once,
            // since they can form a cycle.
            let first = !std::mem::replace(&mut state.cancelled, true);
            state.list(|tie| first || tie == Tie::Child, next);
        });
    }

    /// Shuts each group and raises its token. Returns the first panic of a stop callback.
    pub(crate) fn cancel_tree(
        self: &Arc<Self>,
        shut: impl Fn(&Self, &mut Vec<Arc<Self>>),
    ) -> std::thread::Result<()> {
        let mut first_panic = None;
        self.walk(|node, next| {
            shut(node, next);
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| node.stop.request_stop())) {
                first_panic.get_or_insert(panic);
            }
            node.cancelled.open();
        });
        first_panic.map_or(Ok(()), Err)
    }

    #[cfg(feature = "faults")]
    pub(crate) fn list_members(&self, into: &mut Vec<Arc<Self>>) {
        lock(&self.state).list(|_| true, into);
    }
}

/// Looking and waiting.
impl Node {
    pub(super) fn figures(&self) -> Figures {
        lock(&self.state).figures
    }

    pub(super) fn totals(self: &Arc<Self>) -> Figures {
        let mut totals = Figures::default();
        self.walk(|node, next| {
            let state = lock(&node.state);
            totals += state.settled_totals();
            state.list(|tie| tie == Tie::Child, next);
        });
        totals
    }

    pub(super) fn ending(&self) -> Option<Ending> {
        lock(&self.state).ending()
    }

    pub(super) fn on_end(&self, callback: Callback) {
        let mut state = lock(&self.state);
        state.callbacks.push(callback);
        self.announce(state);
    }

    pub(super) fn wait_quiet(self: &Arc<Self>, how_long: Wait<'_>) -> bool {
        let mut first_seen = None;
        self.wait_for(how_long, |state| {
            state.figures.active == 0 || state.lulls != *first_seen.get_or_insert(state.lulls)
        })
    }

    pub(super) fn wait_ended(self: &Arc<Self>, how_long: Wait<'_>) -> Option<Ending> {
        self.wait_for(how_long, |state| state.ending().is_some());
        self.ending()
    }

    fn wait_for(
        self: &Arc<Self>,
        how_long: Wait<'_>,
        mut done: impl FnMut(&State) -> bool,
    ) -> bool {
        // Declared first, so that it is dropped after the lock that its callback takes.
        let _on_stop = how_long.on_stop(|| {
            let node = self.clone();
            move || {
                drop(lock(&node.state));
                node.quiet.notify_all();
            }
        });
        let mut state = lock(&self.state);
        while !done(&state) {
            if how_long.may_go_on().is_err() {
                return false;
            }
            state.waiting += 1;
            state = wait(&self.quiet, state, how_long.deadline());
            state.waiting -= 1;
        }
        true
    }
}
