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
        use stress_impls::adapter::peers::{AsyncChannel, Crossfire, Flume, Kanal, Std, Tokio};

        use super::{Role, Subject};

        let peers = [
            Subject::new("flume", "flume::bounded", Flume),
            Subject::new("kanal", "kanal::bounded", Kanal::<false>),
            Subject::new("crossfire", "crossfire::mpmc::bounded_blocking", Crossfire),
            Subject::new("async-channel", "async_channel::bounded, blocking calls", AsyncChannel),
            Subject::new("std", "std::sync::mpsc::sync_channel", Std),
            Subject::new("tokio", "tokio::sync::mpsc::channel, blocking calls", Tokio),
        ];
        peers.into_iter().fold(self, |registry, peer| registry.with(peer.with_role(Role::Peer)))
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
