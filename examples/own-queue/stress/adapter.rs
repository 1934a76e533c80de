use std::sync::Arc;
use std::time::Duration;

use own_queue::{Error, Mailbox};
use stress_harness::adapter::*;

pub struct Mailboxes;
type End<T> = Arc<Mailbox<T>>;

impl<T: Item> Adapter<T> for Mailboxes {
    type Sender = End<T>;
    type Receiver = End<T>;

    fn bounded(&self, capacity: usize) -> (End<T>, End<T>) {
        let mailbox = Arc::new(Mailbox::new(capacity));
        (mailbox.clone(), mailbox)
    }

    fn try_push(end: &mut End<T>, item: T) -> Pushed<T> {
        put(end, item, Duration::ZERO, Refused::full)
    }

    fn try_pop(end: &mut End<T>) -> Popped<T> {
        take(end, Duration::ZERO, PopError::Empty)
    }

    const CLONE_SENDER: Query<End<T>, End<T>> = Some(Arc::clone);
    const CLONE_RECEIVER: Query<End<T>, End<T>> = Some(Arc::clone);
    const PUSH: Push<End<T>, T> = Some(|end, item| put(end, item, Duration::MAX, Refused::full));
    const POP: Pop<End<T>, T> = Some(|end| take(end, Duration::MAX, PopError::Empty));
    const PUSH_TIMEOUT: PushWith<End<T>, T, Duration> =
        Some(|end, item, timeout| put(end, item, timeout, Refused::timed_out));
    const POP_TIMEOUT: PopWith<End<T>, T, Duration> =
        Some(|end, timeout| take(end, timeout, PopError::TimedOut));
    const SENDER_CLOSE: Close<End<T>> = Some(|end| end.close());
    const DISCONNECTS: bool = false;
}

fn put<T>(end: &End<T>, item: T, patience: Duration, busy: fn(T) -> Refused<T>) -> Pushed<T> {
    end.put(item, patience)
        .map_err(|(why, item)| if why == Error::Busy { busy(item) } else { Refused::closed(item) })
}

fn take<T>(end: &End<T>, patience: Duration, busy: PopError) -> Popped<T> {
    end.take(patience).map_err(|why| if why == Error::Busy { busy } else { PopError::Closed })
}
