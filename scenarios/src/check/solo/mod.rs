//! One thread against a `VecDeque`.

mod model;

use std::fmt;

use rand::Rng;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use self::model::Model;
use super::call::{How, Side};
use super::hand::Layer;
use super::watch::WATCH;
use super::{LARGEST_CAPACITY, lower};
use crate::Subject;
use crate::subject::Claims;

/// Steps on a fresh queue. One that the queue lacks, or that would rightly block, is left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Solo {
    pub(super) layer: Layer,
    capacity: usize,
    steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Step {
    Call(Side, How),
    Close(Side),
    Drop(Side),
    /// Goes on with a clone of the handle.
    Replace(Side),
    Stop,
    Drain,
    Discard,
}

impl Solo {
    pub(super) fn draw(rng: &mut impl Rng, layer: Layer, claims: &Claims) -> Self {
        let capacity = *[1, 1, 2, 3, 4, 5, 7, 8, 17, 33, 100].choose(rng).expect("there are some");
        let length = rng.random_range(1..20 + 4 * capacity);
        let (mut steps, mut pushing) = (Vec::new(), 0.85);
        for _ in 0..length {
            // In tides, so that the queue is often full, often empty, and wraps around.
            if rng.random_ratio(1, 4 + 2 * capacity as u32) {
                pushing = 1.0 - pushing;
            }
            let side = if rng.random_bool(pushing) { Side::Producer } else { Side::Consumer };
            let how = match rng.random_range(0..40) {
                0 => How::Timed(rng.random_range(0..2) * rng.random_range(0..200)),
                1..5 => How::LONG,
                5..12 => How::Block,
                12..18 => How::Stoppable,
                _ => How::Try,
            };
            let how = if how.is_offered(side, claims) { how } else { How::Try };
            steps.push(Step::Call(side, how));
        }
        for _ in 0..rng.random_range(0..5) {
            let side = Side::BOTH[rng.random_range(0..2)];
            let rare = [Step::Close(side), Step::Drop(side), Step::Replace(side), Step::Stop];
            let rare = [&rare[..], &[Step::Close(side), Step::Drain, Step::Discard]].concat();
            steps.insert(rng.random_range(length / 2..=length), rare[rng.random_range(0..7)]);
        }
        Self { layer, capacity, steps }
    }

    pub(super) fn fits(&self, claims: &Claims) -> bool {
        let offered = |step: &Step| match *step {
            Step::Call(side, how) => how.is_offered(side, claims),
            _ => true,
        };
        (1..=LARGEST_CAPACITY).contains(&self.capacity)
            && self.steps.len() <= 4096
            && self.steps.iter().all(offered)
    }

    pub(super) fn smaller(&self) -> Vec<Self> {
        let length = self.steps.len();
        let mut all: Vec<_> =
            lower(self.capacity, 1).map(|capacity| Self { capacity, ..self.clone() }).collect();
        for cut in
            std::iter::successors(Some(length / 2), |cut| Some(cut / 2)).take_while(|&c| c > 0)
        {
            all.extend((0..length).step_by(cut).rev().map(|from| {
                let mut smaller = self.clone();
                smaller.steps.drain(from..length.min(from + cut));
                smaller
            }));
        }
        all
    }

    pub(super) fn run(&self, subject: &Subject) {
        let mut model = Model::new(subject, self.layer, self.capacity);
        // Once queue and model differ, what follows would only be blamed on the wrong rule.
        if let Err((rule, message)) = self.steps.iter().try_for_each(|step| model.take(*step)) {
            WATCH.violate(rule, message);
        }
        model.finish();
    }
}

impl fmt::Display for Solo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.steps.chunk_by(Step::eq).map(|run| {
            let step = match run[0] {
                Step::Call(side, how) => how.written(side),
                Step::Close(side) => format!("close by the {side}"),
                Step::Drop(side) => format!("drop the {side}"),
                Step::Replace(side) => format!("swap the {side} for its clone"),
                Step::Stop => "request the stop".into(),
                Step::Drain => "drain".into(),
                Step::Discard => "discard".into(),
            };
            if run.len() > 1 { format!("{step} × {}", run.len()) } else { step }
        });
        let steps = words.collect::<Vec<_>>().join(", ");
        write!(f, "one thread on a {} of capacity {}: {steps}", self.layer, self.capacity)
    }
}
