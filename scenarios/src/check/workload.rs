//! One thing to do to a fresh queue, as a value that can be stored, shrunk and run again.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::crew::Crew;
use super::episode::{Episode, Report};
use super::hand::Layer;
use super::overload::Overload;
use super::sample::Sample;
use super::solo::Solo;
use super::vigil::Vigil;
use crate::Subject;
use crate::scenario::integrity::INTEGRITY;

/// One thing to do to a fresh queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Workload {
    /// One thread against a model.
    Solo(Solo),
    /// A few scripted threads.
    Episode(Episode),
    /// One waiter, watched from outside.
    Vigil(Vigil),
    /// A service with more callers than it takes.
    Overload(Overload),
    /// A short trial of a scenario.
    Sample(Sample),
}

impl Workload {
    fn layer(&self) -> Layer {
        match self {
            Self::Solo(Solo { layer, .. })
            | Self::Episode(Episode { layer, .. })
            | Self::Vigil(Vigil { layer, .. }) => *layer,
            Self::Sample(sample) if sample.scenario == INTEGRITY.name => Layer::Bare,
            Self::Overload(_) | Self::Sample(_) => Layer::Whole,
        }
    }

    /// Whether it runs through code that the harness puts around the subject's channel, so that a
    /// finding need not be the channel's fault.
    pub fn is_emulated_on(&self, subject: &Subject) -> bool {
        self.layer() == Layer::Whole && !subject.claims.emulated.is_empty()
    }

    /// Whether it is well formed and `subject` has every call that it makes.
    pub fn fits(&self, subject: &Subject) -> bool {
        let claims = &self.layer().claims(subject);
        match self {
            Self::Solo(solo) => solo.fits(claims),
            Self::Episode(episode) => episode.fits(claims),
            Self::Vigil(vigil) => vigil.fits(claims),
            Self::Overload(overload) => overload.fits(claims),
            Self::Sample(sample) => sample.fits(subject),
        }
    }

    /// Workloads that are one step smaller, the boldest steps first.
    pub fn smaller(&self, subject: &Subject) -> Vec<Self> {
        let mut all: Vec<_> = match self {
            Self::Solo(solo) => solo.smaller().into_iter().map(Self::Solo).collect(),
            Self::Episode(episode) => episode.smaller().into_iter().map(Self::Episode).collect(),
            Self::Vigil(_) => Vec::new(),
            Self::Overload(load) => load.smaller().into_iter().map(Self::Overload).collect(),
            Self::Sample(sample) => sample.smaller().into_iter().map(Self::Sample).collect(),
        };
        all.retain(|smaller| smaller.fits(subject));
        all
    }

    /// Whether one run says all, since no other thread takes part.
    pub fn is_deterministic(&self) -> bool {
        matches!(self, Self::Solo(_))
    }

    /// Runs it once for each of `seeds`.
    pub(super) fn run(
        &self,
        subject: &Subject,
        crew: &mut Crew<Report>,
        seeds: impl Iterator<Item = u64>,
    ) {
        match self {
            Self::Solo(solo) => seeds.for_each(|_| solo.run(subject)),
            Self::Episode(episode) => episode.run(subject, crew, seeds),
            Self::Vigil(vigil) => seeds.for_each(|_| vigil.run(subject)),
            Self::Overload(overload) => seeds.for_each(|_| overload.run(subject)),
            Self::Sample(sample) => seeds.for_each(|seed| sample.run(subject, seed)),
        }
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Solo(solo) => solo.fmt(f),
            Self::Episode(episode) => episode.fmt(f),
            Self::Vigil(vigil) => vigil.fmt(f),
            Self::Overload(overload) => overload.fmt(f),
            Self::Sample(sample) => sample.fmt(f),
        }
    }
}
