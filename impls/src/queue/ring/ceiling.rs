//! The ring's slots with nothing but spinning: about what two cores' cache traffic allows.

use std::hint::spin_loop;
use std::sync::Arc;

use super::slots::Slots;
use crate::adapter::{Adapter, Item, Pop, PopError, Popped, Push, Pushed, Refused, Rule};

/// A yardstick for one producer and one consumer that each have a core to themselves.
#[derive(Clone, Copy, Debug)]
pub struct Ceiling;

/// Either end of a [`Ceiling`].
pub struct End<T>(Arc<Slots<T>>);

impl<T: Item> Adapter<T> for Ceiling {
    type Sender = End<T>;
    type Receiver = End<T>;

    fn bounded(&self, capacity: usize) -> (End<T>, End<T>) {
        let slots = Arc::new(Slots::new(capacity));
        (End(slots.clone()), End(slots))
    }

    fn try_push(end: &mut End<T>, item: T) -> Pushed<T> {
        end.0.put(item, || true).map(|_no_alarm_is_ever_set| ()).map_err(Refused::full)
    }

    fn try_pop(end: &mut End<T>) -> Popped<T> {
        end.0.take().map(|(item, _)| item).ok_or(PopError::Empty)
    }

    const PUSH: Push<End<T>, T> = Some(|end, mut item| {
        while let Err(back) = end.0.put(item, || true) {
            item = back;
            spin_loop();
        }
        Ok(())
    });
    const POP: Pop<End<T>, T> = Some(|end| {
        loop {
            match end.0.take() {
                Some((item, _)) => return Ok(item),
                None => spin_loop(),
            }
        }
    });

    const DISCONNECTS: bool = false;
    const EXEMPT: &'static [(Rule, &'static str)] = &[(Rule::IdleCpu, "it only ever spins")];
}
