use std::time::Duration;

use kanal::{ReceiveErrorTimeout, SendErrorTimeout};

use crate::adapter::*;

/// `kanal::bounded`. Its timed push is `send_option_timeout` if `OPTION`, else `send_timeout`.
#[derive(Clone, Copy, Debug)]
pub struct Kanal<const OPTION: bool>;

impl<T: Item, const OPTION: bool> Adapter<T> for Kanal<OPTION> {
    type Sender = kanal::Sender<T>;
    type Receiver = kanal::Receiver<T>;

    fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
        kanal::bounded(capacity)
    }

    fn try_push(sender: &mut Self::Sender, item: T) -> Pushed<T> {
        let mut item = Some(item);
        match sender.try_send_option(&mut item) {
            Ok(true) => Ok(()),
            Ok(false) => Err(Refused { item, reason: Refusal::Full }),
            Err(_) => Err(Refused { item, reason: Refusal::Closed }),
        }
    }

    fn try_pop(receiver: &mut Self::Receiver) -> Popped<T> {
        receiver.try_recv().or(Err(PopError::Closed))?.ok_or(PopError::Empty)
    }

    std_like!(kanal, Closed:
        recv, sender_close, receiver_close,
        clone_sender, clone_receiver, sender_len, receiver_len, is_empty);

    const PUSH: Push<Self::Sender, T> =
        Some(|sender, item| sender.send(item).map_err(|_| Refused::kept(Refusal::Closed)));
    const PUSH_TIMEOUT: PushWith<Self::Sender, T, Duration> = Some(|sender, item, timeout| {
        let (sent, item) = if OPTION {
            let mut item = Some(item);
            (sender.send_option_timeout(&mut item, timeout), item)
        } else {
            (sender.send_timeout(item, timeout), None)
        };
        sent.map_err(|error| match error {
            SendErrorTimeout::Timeout => Refused { item, reason: Refusal::TimedOut },
            _ => Refused { item, reason: Refusal::Closed },
        })
    });
    const POP_TIMEOUT: PopWith<Self::Receiver, T, Duration> = Some(|receiver, timeout| {
        receiver.recv_timeout(timeout).map_err(|error| match error {
            ReceiveErrorTimeout::Timeout => PopError::TimedOut,
            _ => PopError::Closed,
        })
    });

    const EXEMPT: &'static [(Rule, &'static str)] = &[
        (Rule::HandBack, "a failed send keeps the item"),
        (Rule::CloseDrains, "close ends both sides at once and discards what is queued"),
    ];
}
