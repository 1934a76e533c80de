//! How long a blocked call keeps trying before it sleeps.

use crate::queue::Wait;
use crate::sync::{hint, thread};

#[derive(Default)]
pub(super) struct Patience;

impl Patience {
    pub(super) fn persist<R>(
        &self,
        wait: Wait<'_>,
        mut attempt: impl FnMut() -> Option<R>,
    ) -> Option<R> {
        if cfg!(stress_loom) {
            return None;
        }
        for round in 0..202 {
            if round < 200 {
                hint::spin_loop();
            } else {
                wait.may_go_on().ok()?;
                thread::yield_now();
            }
            if let Some(done) = attempt() {
                return Some(done);
            }
        }
        None
    }
}
