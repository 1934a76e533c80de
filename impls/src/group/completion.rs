//! The end of a task or a group, as a value.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use super::Ending;
use super::latch::Opened;
use super::node::Node;
use crate::queue::Wait;

/// The end of a task or a group. It can be awaited on any executor, waited for, watched by a
/// callback, or [added](super::Handle::add) to a group.
pub struct Completion(Opened);

impl Completion {
    pub(super) fn of(node: Arc<Node>) -> Self {
        Self(Opened::new(node, |node| &node.ended))
    }

    pub(super) fn node(&self) -> &Arc<Node> {
        &self.0.node
    }

    /// How it ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        self.node().ending()
    }

    /// Blocks until it has ended, or `wait` runs out.
    pub fn wait(&self, wait: Wait<'_>) -> Option<Ending> {
        self.node().wait_ended(wait)
    }

    /// Runs `callback` on the thread that brings the end about, or here and now if that came first.
    /// Waits do not wait for it, and a panic in it goes no further than the panic hook.
    pub fn on_end(&self, callback: impl FnOnce(Ending) + Send + 'static) {
        self.node().on_end(Box::new(callback));
    }
}

impl Future for Completion {
    type Output = Ending;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Ending> {
        let opened = Pin::new(&mut self.0).poll(context);
        opened.map(|()| self.ending().expect("the latch opens after the end"))
    }
}

impl Clone for Completion {
    fn clone(&self) -> Self {
        Self::of(self.node().clone())
    }
}

impl fmt::Debug for Completion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Completion").field(&self.ending()).finish()
    }
}
