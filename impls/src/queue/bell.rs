//! Waiting for something that offers no way to wait.

use std::sync::Arc;

use event_listener::{Event, IntoNotification, Listener};

use super::{GaveUp, Wait};

/// Rung after each change that might let a waiter go on.
#[derive(Default)]
pub(super) struct Bell(Arc<Event>);

impl Bell {
    pub(super) fn ring_one(&self) {
        self.0.notify(1.additional());
    }

    pub(super) fn ring_all(&self) {
        self.0.notify(usize::MAX);
    }

    /// Repeats `attempt` after each ring, until it answers or `wait` runs out.
    pub(super) fn wait_for<R>(
        &self,
        wait: Wait<'_>,
        mut attempt: impl FnMut() -> Option<R>,
    ) -> Result<R, GaveUp> {
        let (mut listener, mut on_stop) = (None, None);
        loop {
            // Read first: giving up is right only after a failed attempt that came later.
            let may_go_on = wait.may_go_on();
            if let Some(answer) = attempt() {
                return Ok(answer);
            }
            may_go_on?;
            // Listen, try once more, then sleep. A dropped listener passes its ring on.
            let Some(listening) = listener.take() else {
                listener = Some(self.0.listen());
                on_stop = on_stop.or_else(|| {
                    wait.on_stop(|| {
                        let bell = Self(self.0.clone());
                        move || bell.ring_all()
                    })
                });
                continue;
            };
            match wait.deadline() {
                Some(deadline) => _ = Listener::wait_deadline(listening, deadline),
                None => listening.wait(),
            }
        }
    }
}
