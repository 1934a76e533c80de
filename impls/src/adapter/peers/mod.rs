//! Adapters for other crates' channels, each set up as its own docs advise.

mod crossbeam;

pub use self::crossbeam::Crossbeam;
