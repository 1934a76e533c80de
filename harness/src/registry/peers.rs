//! Other crates' channels.

use super::Registry;

#[cfg(feature = "peers")]
impl Registry {
    pub(super) fn with_crossbeam(self) -> Self {
        self.with_queue(
            "crossbeam",
            "crossbeam_channel::bounded",
            stress_impls::adapter::peers::Crossbeam,
        )
    }

    pub(super) fn with_peers(self) -> Self {
        self
    }
}

#[cfg(not(feature = "peers"))]
impl Registry {
    pub(super) fn with_crossbeam(self) -> Self {
        self
    }

    pub(super) fn with_peers(self) -> Self {
        self
    }
}
