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
        use stress_impls::queue::Ceiling;

        use super::{Role, Subject};

        let peers = [
            Subject::new("flume", "flume::bounded", Flume),
            Subject::new("kanal", "kanal::bounded", Kanal::<false>),
            Subject::new("crossfire", "crossfire::mpmc::bounded_blocking", Crossfire),
            Subject::new("async-channel", "async_channel::bounded, blocking calls", AsyncChannel),
            Subject::new("std", "std::sync::mpsc::sync_channel", Std),
            Subject::new("tokio", "tokio::sync::mpsc::channel, blocking calls", Tokio),
        ];
        let ceiling =
            Subject::new("ceiling", "a spin-only ring, always between two pinned threads", Ceiling);
        let peers = peers.into_iter().map(|peer| peer.with_role(Role::Peer));
        peers.chain([ceiling.with_role(Role::Yardstick)]).fold(self, Self::with)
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
