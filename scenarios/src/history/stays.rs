//! Pairs each accepted push with the pop that delivered its value.

use std::ops::Deref;

use stress_impls::adapter::Rule;

use super::{Event, Operation, Time, Violation};

/// When a value that was never popped leaves.
const NEVER: Time = Time::MAX;

/// One value's time in the queue.
#[derive(Clone, Copy)]
pub(super) struct Stay<'a> {
    pub(super) value: u64,
    pub(super) push: &'a Operation,
    pub(super) pop: Option<&'a Operation>,
    /// The end of the push, kept here since it is the sort key. The value is certainly inside
    /// strictly between this and [`pop_began`](Self::pop_began).
    pub(super) push_ended: Time,
}

impl Stay<'_> {
    pub(super) fn pop_began(&self) -> Time {
        self.pop.map_or(NEVER, |pop| pop.began)
    }

    pub(super) fn pop_ended(&self) -> Time {
        self.pop.map_or(NEVER, |pop| pop.ended)
    }

    pub(super) fn operations(&self) -> impl Iterator<Item = Operation> + use<> {
        [Some(*self.push), self.pop.copied()].into_iter().flatten()
    }
}

/// Every accepted value's stay, by the end of its push.
pub(super) struct Stays<'a>(Vec<Stay<'a>>);

impl<'a> Deref for Stays<'a> {
    type Target = [Stay<'a>];

    fn deref(&self) -> &[Stay<'a>] {
        &self.0
    }
}

impl<'a> Stays<'a> {
    /// The stays in `history`, and a pop that delivered what it should not have.
    pub(super) fn of(history: &'a [Operation]) -> (Self, Option<Violation>) {
        let (mut stays, mut pops) = (Vec::new(), Vec::new());
        for call in history {
            match call.event {
                Event::Push(value, Ok(())) => {
                    stays.push(Stay { value, push: call, pop: None, push_ended: call.ended });
                }
                Event::Pop(Ok(value)) => pops.push((value, call)),
                _ => {}
            }
        }
        stays.sort_unstable_by_key(|stay| stay.value);
        assert!(stays.is_sorted_by(|a, b| a.value < b.value), "accepted values must be distinct");
        pops.sort_unstable_by_key(|(value, _)| *value);

        let (mut next, mut violation) = (0, None);
        for (value, pop) in pops {
            next += stays[next..].iter().take_while(|stay| stay.value < value).count();
            let stay = stays.get_mut(next).filter(|stay| stay.value == value);
            violation = violation.or_else(|| misdelivery(history, value, pop, stay.as_deref()));
            if let Some(stay) = stay.filter(|stay| pop.began < stay.pop_began()) {
                stay.pop = Some(pop);
            }
        }
        // The stable sort merges the long runs that each producer's values form.
        stays.sort_by_key(|stay| stay.push_ended);
        (Self(stays), violation)
    }
}

fn misdelivery(
    history: &[Operation],
    value: u64,
    pop: &Operation,
    stay: Option<&Stay<'_>>,
) -> Option<Violation> {
    let (how, others) = match stay {
        Some(stay) if stay.pop.is_some() => ("twice", Vec::from_iter(stay.operations())),
        Some(stay) if pop.ended < stay.push.began => ("before it was pushed", vec![*stay.push]),
        Some(_) => return None,
        None => {
            match history.iter().rfind(|c| matches!(c.event, Event::Push(v, _) if v == value)) {
                Some(refused) => ("although its push was refused", vec![*refused]),
                None => ("but never pushed", Vec::new()),
            }
        }
    };
    let what = format!("{value} was popped {how}");
    Some(Violation::new(Rule::ExactlyOnce, what, others.into_iter().chain([*pop])))
}
