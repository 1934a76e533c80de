use std::collections::VecDeque;

use rand::Rng;
use rand::seq::SliceRandom;

use super::*;
use crate::seeded;

/// The sequential queue that histories are measured against.
#[derive(Clone, Default)]
struct Model {
    items: VecDeque<u64>,
    closed: bool,
}

impl Model {
    /// Applies `event`, and says whether its answer is one that the queue may give.
    fn allows(&mut self, event: Event, capacity: usize) -> bool {
        match event {
            Event::Push(value, Ok(())) => {
                self.items.push_back(value);
                !self.closed && self.items.len() <= capacity
            }
            Event::Push(_, Err(Refusal::Full | Refusal::TimedOut)) => self.items.len() == capacity,
            Event::Push(_, Err(Refusal::Closed)) => self.closed,
            Event::Push(_, Err(Refusal::Stopped)) => true,
            Event::Pop(Ok(value)) => self.items.pop_front() == Some(value),
            Event::Pop(Err(PopError::Closed)) => self.closed && self.items.is_empty(),
            Event::Pop(Err(_)) => self.items.is_empty(),
            Event::Close => {
                self.closed = true;
                true
            }
        }
    }

    /// Tries every order of `left` that real time allows.
    fn explains(&self, left: &[Operation], capacity: usize) -> bool {
        let Some(first_end) = left.iter().map(|call| call.ended).min() else { return true };
        (0..left.len()).filter(|next| left[*next].began <= first_end).any(|next| {
            let (mut model, mut rest) = (self.clone(), left.to_vec());
            model.allows(rest.swap_remove(next).event, capacity) && model.explains(&rest, capacity)
        })
    }
}

/// A short history, on a clock so coarse that ties are common. One answer in five is arbitrary.
fn random_history(seed: u64, capacity: usize, only_fifo: bool) -> Vec<Operation> {
    let random = &mut seeded(seed);
    let (mut model, mut history) = (Model::default(), Vec::new());
    let blur = random.random_range(1..7);
    for step in 0..random.random_range(1..10) {
        let arbitrary = random.random_ratio(1, 5);
        let event = loop {
            let event = match random.random_range(0..if only_fifo { 8 } else { 14 }) {
                0..3 => Event::Push(step, Ok(())),
                3..7 => Event::Pop(Ok(random.random_range(0..=step))),
                7 => Event::Pop(Err(PopError::Empty)),
                8 => Event::Push(step, Err(Refusal::Full)),
                9 => Event::Push(step, Err(Refusal::Closed)),
                10 => Event::Push(step, Err(Refusal::Stopped)),
                11 => Event::Pop(Err(PopError::Closed)),
                12 => Event::Pop(Err(PopError::Stopped)),
                _ => Event::Close,
            };
            if arbitrary || model.clone().allows(event, capacity) {
                break event;
            }
        };
        model.allows(event, capacity);
        model.items.truncate(capacity);
        let began = (step + 6).saturating_sub(random.random_range(0..blur));
        let ended = step + 6 + random.random_range(0..blur);
        history.push(Operation { thread: step as u32, began, ended, event });
    }
    history.shuffle(random);
    history
}

const CASES: u64 = 60_000;

#[test]
fn agrees_with_exhaustive_search_on_pushes_pops_and_empties() {
    let mut invalid = 0;
    for seed in 0..CASES {
        let history = random_history(seed, usize::MAX, true);
        let valid = Model::default().explains(&history, usize::MAX);
        assert_eq!(check(&history, usize::MAX).is_empty(), valid, "seed {seed}: {history:#?}");
        invalid += u64::from(!valid);
    }
    assert!((CASES / 10..CASES * 9 / 10).contains(&invalid), "{invalid} invalid histories");
}

#[test]
fn never_accuses_a_valid_history() {
    let mut rules = std::collections::BTreeSet::new();
    for seed in 0..CASES {
        let capacity = 1 + seed as usize % 3;
        let history = random_history(seed, capacity, false);
        let found = check(&history, capacity);
        let justified = found.is_empty() || !Model::default().explains(&history, capacity);
        assert!(justified, "seed {seed}: {found:#?} in {history:#?}");
        rules.extend(found.iter().map(|violation| violation.rule));
    }
    assert_eq!(rules.len(), 9, "the cases must reach every check, but reach only {rules:?}");
}

#[test]
fn the_operations_shown_prove_a_wrong_order_or_a_false_empty() {
    for seed in 0..CASES {
        let found = check(&random_history(seed, usize::MAX, true), usize::MAX);
        for violation in found.iter().filter(|v| v.rule != Rule::ExactlyOnce) {
            assert!(!Model::default().explains(&violation.operations, usize::MAX), "{violation}");
        }
    }
}

#[test]
fn each_mistake_is_named_by_its_own_rule() {
    let (push, pop) = (|value| Event::Push(value, Ok(())), |value| Event::Pop(Ok(value)));
    let (full, closed) = (Event::Push(9, Err(Refusal::Full)), Event::Pop(Err(PopError::Closed)));
    let cases: [(&[Event], Rule); 13] = [
        (&[pop(1)], Rule::ExactlyOnce),
        (&[pop(1), push(1)], Rule::ExactlyOnce),
        (&[push(1), pop(1), pop(1)], Rule::ExactlyOnce),
        (&[Event::Push(1, Err(Refusal::Stopped)), pop(1)], Rule::ExactlyOnce),
        (&[push(1), push(2), pop(2), pop(1)], Rule::Order),
        (&[push(1), Event::Pop(Err(PopError::TimedOut))], Rule::TrueEmpty),
        (&[push(1), Event::Pop(Err(PopError::Stopped))], Rule::Stop),
        (&[push(1), push(2), push(3)], Rule::Capacity),
        (&[push(1), push(2), pop(1), full], Rule::TrueFull),
        (&[Event::Close, push(1)], Rule::CloseRefuses),
        (&[push(1), Event::Close, closed], Rule::CloseDrains),
        (&[closed, Event::Close], Rule::CloseDrains),
        (&[Event::Push(1, Err(Refusal::Closed))], Rule::HandBack),
    ];
    for (events, rule) in cases {
        let at = |(&event, time)| Operation { thread: 0, began: time, ended: time, event };
        let found = check(&Vec::from_iter(events.iter().zip(0..).map(at)), 2);
        assert_eq!(Vec::from_iter(found.iter().map(|v| v.rule)), [rule], "{events:?}");
    }
}

#[test]
fn a_push_that_a_close_turns_away_may_have_held_room() {
    let at = |began, ended, event| Operation { thread: 0, began, ended, event };
    let full_at = |time| {
        let turned_away = at(0, 5, Event::Push(1, Err(Refusal::Closed)));
        let full = at(time, time, Event::Push(2, Err(Refusal::Full)));
        check(&[turned_away, at(4, 9, Event::Close), full], 1)
    };
    assert_eq!(full_at(2), []);
    assert_eq!(full_at(7)[0].rule, Rule::TrueFull);
}
