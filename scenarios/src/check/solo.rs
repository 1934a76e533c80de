//! One thread against a `VecDeque`.

use std::collections::VecDeque;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use rand::Rng;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use stress_impls::adapter::Rule;
use stress_impls::queue::Wait;
use stress_impls::stop::StopSource;

use super::call::{How, Side};
use super::hand::{Answer, Channel, Hand, Layer, WholeQueue};
use super::probe::{Id, audit_drops};
use super::watch::{Blame, WATCH};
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
        let room = self.layer.room(subject, self.capacity);
        let Channel { hands, whole } = self.layer.open(subject, self.capacity);
        let mut model = Model {
            claims: self.layer.claims(subject),
            hands: hands.map(Some),
            whole,
            stop: StopSource::new(),
            capacity: self.capacity,
            room,
            queued: VecDeque::new(),
            made: 0,
            closed: false,
        };
        // Once queue and model differ, what follows would only be blamed on the wrong rule.
        if let Err((rule, message)) = self.steps.iter().try_for_each(|step| model.take(*step)) {
            WATCH.violate(rule, message);
        }
        let made = model.made;
        drop(model);
        audit_drops(0..made);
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

type Judged = Result<(), (Rule, String)>;

struct Model {
    claims: Claims,
    hands: [Option<Hand>; 2],
    whole: Option<WholeQueue>,
    stop: StopSource,
    capacity: usize,
    room: usize,
    queued: VecDeque<Id>,
    made: Id,
    closed: bool,
}

impl Model {
    fn take(&mut self, step: Step) -> Judged {
        WATCH.blame(if self.closed { Blame::CLOSED } else { Blame::OPEN });
        match step {
            Step::Call(side, how) => self.call(side, how)?,
            Step::Close(side) => {
                self.closed |= self.hands[side as usize].as_mut().is_some_and(Hand::close);
            }
            Step::Drop(side) if self.claims.disconnects => {
                self.hands[side as usize].take().into_iter().for_each(Hand::let_go);
                self.closed = true;
            }
            Step::Drop(_) => {}
            Step::Replace(side) => {
                let hand = &mut self.hands[side as usize];
                if let Some(clone) = hand.as_ref().and_then(|hand| hand.another(0)) {
                    *hand = Some(clone);
                }
            }
            Step::Stop => _ = self.stop.request_stop(),
            Step::Drain | Step::Discard => self.take_the_rest(step)?,
        }
        WATCH.inside.store(self.queued.len() as isize, Relaxed);
        self.compare_lengths()
    }

    fn compare_lengths(&self) -> Judged {
        let discards = self.closed && self.claims.exemption(Rule::CloseDrains).is_some();
        if discards
            || self.queued.len() > self.capacity
            || self.hands[Side::Consumer as usize].is_none()
        {
            return Ok(());
        }
        let queued = self.queued.len();
        self.hands.iter().flatten().for_each(|hand| hand.expect_len(queued));
        match self.whole.as_ref().map(|queue| queue.wait_empty(Wait::Never)) {
            Some(empty) if empty != (queued == 0) => {
                Err((Rule::Drain, format!("wait_empty said {empty} with {queued} queued")))
            }
            _ => Ok(()),
        }
    }

    fn call(&mut self, side: Side, how: How) -> Judged {
        let Some(hand) = &mut self.hands[side as usize] else { return Ok(()) };
        let stopped = how == How::Stoppable && self.stop.stop_requested();
        let must_wait = side.pick(self.queued.len() >= self.room, self.queued.is_empty());
        let how = match how {
            How::Try => how,
            How::Timed(_) if how != How::LONG && must_wait && !self.closed => {
                WATCH.blame(Blame::new(Rule::Deadline, "long after the deadline"));
                how
            }
            // A short timeout may fairly run out before the call has looked.
            How::Timed(_) if !must_wait || self.closed => How::LONG,
            _ if stopped => {
                WATCH.blame(Blame::STOPPED);
                how
            }
            _ if must_wait && !self.closed => return Ok(()),
            _ => how,
        };
        let answer = hand.call(how, self.made, &self.stop.token());
        self.made += side.pick(1, 0);
        let queued = self.queued.len();
        let broken = match side {
            Side::Producer => self.judge_push(answer, stopped),
            Side::Consumer => self.judge_pop(answer),
        };
        let (Some(rule), Some(hand)) = (broken, &self.hands[side as usize]) else { return Ok(()) };
        let state = if self.closed { "closed" } else { "open" };
        let message = format!(
            "{} said {} on the {state} queue, with {queued} of {} queued{}",
            how.name(side),
            hand.said(answer),
            self.capacity,
            if stopped { " and the stop requested" } else { "" },
        );
        // The model has followed the queue in these, so other rules can still be judged.
        if matches!((rule, answer), (Rule::Order | Rule::Capacity, Answer::Moved(_))) {
            WATCH.violate(rule, message);
            return Ok(());
        }
        Err((rule, message))
    }

    fn judge_push(&mut self, answer: Answer, stopped: bool) -> Option<Rule> {
        let queued = self.queued.len();
        match answer {
            Answer::Moved(_) if self.closed => Some(Rule::CloseRefuses),
            Answer::Moved(_) if stopped => Some(Rule::Stop),
            Answer::Moved(id) => {
                self.queued.push_back(id);
                (queued >= self.capacity).then_some(Rule::Capacity)
            }
            Answer::NotNow | Answer::TimedOut if queued >= self.capacity => None,
            Answer::NotNow | Answer::TimedOut if queued >= self.room => Some(Rule::Capacity),
            Answer::NotNow | Answer::TimedOut if self.closed => Some(Rule::HandBack),
            Answer::NotNow | Answer::TimedOut => Some(Rule::TrueFull),
            Answer::Closed => (!self.closed).then_some(Rule::HandBack),
            Answer::Stopped => None,
        }
    }

    fn judge_pop(&mut self, answer: Answer) -> Option<Rule> {
        let empty = self.queued.is_empty();
        match answer {
            Answer::Moved(id) => {
                let place = self.queued.iter().position(|queued| *queued == id);
                let Some(place) = place else { return Some(Rule::ExactlyOnce) };
                self.queued.remove(place);
                (place > 0).then_some(Rule::Order)
            }
            Answer::NotNow | Answer::TimedOut if !empty => Some(Rule::TrueEmpty),
            Answer::NotNow | Answer::TimedOut => self.closed.then_some(Rule::CloseDrains),
            Answer::Closed => (!empty || !self.closed).then_some(Rule::CloseDrains),
            Answer::Stopped => (!empty).then_some(Rule::Stop),
        }
    }

    fn take_the_rest(&mut self, step: Step) -> Judged {
        let Some(queue) = &self.whole else { return Ok(()) };
        let left: Option<Vec<_>> = self.closed.then(|| self.queued.drain(..).map(Some).collect());
        let (name, agrees) = if step == Step::Drain {
            let taken =
                queue.drain().ok().map(|items| items.iter().map(|item| item.id()).collect());
            ("drain", taken == left)
        } else {
            ("discard", queue.discard().ok() == left.as_ref().map(Vec::len))
        };
        match left {
            _ if agrees => Ok(()),
            Some(left) => {
                Err((Rule::Drain, format!("{name} did not take the {} left", left.len())))
            }
            None => Err((Rule::Drain, format!("{name} took from an open queue"))),
        }
    }
}
