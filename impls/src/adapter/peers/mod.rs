//! Adapters for other crates' channels, each set up as its own docs advise.
//!
//! `scripts/check-crate.sh` builds most of these files against other versions of their crates, so
//! they use nothing of this crate's but `crate::adapter`.

#[cfg(feature = "peers")]
mod async_channel;
mod crossbeam;
#[cfg(feature = "peers")]
mod crossfire;
#[cfg(feature = "peers")]
mod flume;
#[cfg(feature = "peers")]
mod kanal;
#[cfg(feature = "peers")]
mod std_mpsc;
#[cfg(feature = "peers")]
mod tokio;

pub use self::crossbeam::Crossbeam;
#[cfg(feature = "peers")]
pub use self::{
    async_channel::AsyncChannel, crossfire::Crossfire, flume::Flume, kanal::Kanal, std_mpsc::Std,
    tokio::Tokio,
};
