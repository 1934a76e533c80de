//! The parts of an adapter that are the same for every channel in the style of `std::sync::mpsc`.

/// Writes items of an `impl<T: Item> Adapter<T>` for the calls that a channel names as std does.
///
/// It takes the crate or module that holds the error types, the name of their variant for a closed
/// channel, and the calls: any of `try_send`, `try_recv`, `send`, `recv`, `send_timeout`,
/// `recv_timeout`, `clone_sender`, `clone_receiver`, `sender_len`, `receiver_len`, `is_empty`,
/// `sender_close` and `receiver_close`.
///
/// ```
/// use std::sync::mpsc;
/// use stress_impls::adapter::{Adapter, Item, std_like};
///
/// struct Std;
///
/// impl<T: Item> Adapter<T> for Std {
///     type Sender = mpsc::SyncSender<T>;
///     type Receiver = mpsc::Receiver<T>;
///
///     fn bounded(&self, capacity: usize) -> (Self::Sender, Self::Receiver) {
///         mpsc::sync_channel(capacity)
///     }
///
///     std_like!(mpsc, Disconnected: try_send, try_recv, send, recv, clone_sender);
/// }
/// ```
#[macro_export]
macro_rules! std_like {
    ($errors:ident, $closed:ident: $($call:ident),+ $(,)?) => {
        $($crate::std_like!(@$call $errors $closed);)+
    };
    (@try_send $errors:ident $closed:ident) => {
        #[inline]
        fn try_push(sender: &mut Self::Sender, item: T) -> $crate::adapter::Pushed<T> {
            sender.try_send(item).map_err(|error| match error {
                $errors::TrySendError::Full(item) => $crate::adapter::Refused::full(item),
                $errors::TrySendError::$closed(item) => $crate::adapter::Refused::closed(item),
                #[allow(unreachable_patterns, reason = "the type may be non-exhaustive")]
                _ => panic!("try_send said neither full nor closed"),
            })
        }
    };
    (@try_recv $errors:ident $closed:ident) => {
        #[inline]
        fn try_pop(receiver: &mut Self::Receiver) -> $crate::adapter::Popped<T> {
            receiver.try_recv().map_err(|error| match error {
                $errors::TryRecvError::Empty => $crate::adapter::PopError::Empty,
                _ => $crate::adapter::PopError::Closed,
            })
        }
    };
    (@send $errors:ident $closed:ident) => {
        const PUSH: $crate::adapter::Push<Self::Sender, T> = Some(
            // Left as a call, it would cost the quickest channels a few percent.
            #[inline(always)]
            |sender, item| {
                sender.send(item).map_err(|error| $crate::adapter::Refused::closed(error.0))
            },
        );
    };
    (@recv $errors:ident $closed:ident) => {
        const POP: $crate::adapter::Pop<Self::Receiver, T> = Some(
            #[inline(always)]
            |receiver| receiver.recv().or(Err($crate::adapter::PopError::Closed)),
        );
    };
    (@send_timeout $errors:ident $closed:ident) => {
        const PUSH_TIMEOUT: $crate::adapter::PushWith<Self::Sender, T, ::std::time::Duration> =
            Some(|sender, item, timeout| {
                use $crate::adapter::Refused;
                sender.send_timeout(item, timeout).map_err(|error| match error {
                    $errors::SendTimeoutError::Timeout(item) => Refused::timed_out(item),
                    $errors::SendTimeoutError::$closed(item) => Refused::closed(item),
                    #[allow(unreachable_patterns, reason = "the type may be non-exhaustive")]
                    _ => panic!("send_timeout said neither timed out nor closed"),
                })
            });
    };
    (@recv_timeout $errors:ident $closed:ident) => {
        const POP_TIMEOUT: $crate::adapter::PopWith<Self::Receiver, T, ::std::time::Duration> =
            Some(|receiver, timeout| {
                receiver.recv_timeout(timeout).map_err(|error| match error {
                    $errors::RecvTimeoutError::Timeout => $crate::adapter::PopError::TimedOut,
                    _ => $crate::adapter::PopError::Closed,
                })
            });
    };
    (@clone_sender $($_:ident)*) => {
        const CLONE_SENDER: $crate::adapter::Query<Self::Sender, Self::Sender> = Some(Clone::clone);
    };
    (@clone_receiver $($_:ident)*) => {
        const CLONE_RECEIVER: $crate::adapter::Query<Self::Receiver, Self::Receiver> =
            Some(Clone::clone);
    };
    (@sender_len $($_:ident)*) => {
        const SENDER_LEN: $crate::adapter::Query<Self::Sender, usize> = Some(|end| end.len());
    };
    (@receiver_len $($_:ident)*) => {
        const RECEIVER_LEN: $crate::adapter::Query<Self::Receiver, usize> = Some(|end| end.len());
    };
    (@is_empty $($_:ident)*) => {
        const IS_EMPTY: $crate::adapter::Query<Self::Receiver, bool> = Some(|end| end.is_empty());
    };
    (@sender_close $($_:ident)*) => {
        const SENDER_CLOSE: $crate::adapter::Close<Self::Sender> = Some(|end| _ = end.close());
    };
    (@receiver_close $($_:ident)*) => {
        const RECEIVER_CLOSE: $crate::adapter::Close<Self::Receiver> = Some(|end| _ = end.close());
    };
}
