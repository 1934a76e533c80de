//! Answers that disagree with when the queue was closed.

use stress_impls::adapter::{PopError, Refusal, Rule};

use super::stays::Stays;
use super::{Event, Operation, Violation};

pub(super) fn violations(
    history: &[Operation],
    stays: &Stays<'_>,
) -> impl Iterator<Item = Violation> {
    let first_done = |is: fn(Event) -> bool| {
        history.iter().filter(|call| is(call.event)).min_by_key(|call| call.ended)
    };
    let close = first_done(|event| event == Event::Close);
    let closed_push = first_done(|event| matches!(event, Event::Push(_, Err(Refusal::Closed))));
    let closed_pop = first_done(|event| event == Event::Pop(Err(PopError::Closed)));
    let found = [
        close.and_then(|close| accepted_after(close, stays)),
        closed_push.and_then(|push| premature(history, push, Rule::HandBack)),
        closed_pop.and_then(|pop| {
            premature(history, pop, Rule::CloseDrains).or_else(|| left_behind(pop, close?, stays))
        }),
    ];
    found.into_iter().flatten()
}

fn accepted_after(close: &Operation, stays: &Stays<'_>) -> Option<Violation> {
    let late = stays.iter().find(|stay| close.ended < stay.push.began)?;
    let what = format!("{} was accepted after a close had returned", late.value);
    Some(Violation::new(Rule::CloseRefuses, what, [*close, *late.push]))
}

fn premature(history: &[Operation], told_closed: &Operation, rule: Rule) -> Option<Violation> {
    let close = history.iter().filter(|call| call.event == Event::Close).min_by_key(|c| c.began);
    close.is_none_or(|close| told_closed.ended < close.began).then(|| {
        let what = "a call said closed before anything had closed the queue";
        Violation::new(rule, what.into(), [*told_closed].into_iter().chain(close.copied()))
    })
}

/// Closed is final, so even a value whose push raced with the close must be gone by then.
fn left_behind(pop: &Operation, close: &Operation, stays: &Stays<'_>) -> Option<Violation> {
    let left = stays.iter().find(|s| s.push.began <= close.ended && pop.ended < s.pop_began())?;
    let what = format!("a pop said closed although {} was accepted and not yet popped", left.value);
    Some(Violation::new(Rule::CloseDrains, what, left.operations().chain([*close, *pop])))
}
