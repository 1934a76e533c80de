//! Another program that wants a core.

use std::process::{Child, Command};

/// A process that spins until this is dropped, or this process is gone.
pub struct Busy(Child);

impl Busy {
    pub fn start() -> Self {
        Self(Command::new("sh").args(["-c", "while kill -0 $PPID; do :; done"]).spawn().unwrap())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
