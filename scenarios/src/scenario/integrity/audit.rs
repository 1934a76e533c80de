//! The oracle: one bit for each item sent, and each consumer's view of each producer's order.

use std::sync::{Arc, Mutex};

use crate::parcel::numbering;

/// Items that a consumer notes before it takes the shared lock.
const BATCH: usize = 1024;
/// A number this far past everything seen is garbage, and must not size the bitmap.
const FARTHEST_AHEAD: u64 = 1 << 28;

/// How many items had one kind of fault, and the first of them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Faults {
    pub(super) count: u64,
    pub(super) first: Option<u64>,
}

impl Faults {
    fn note(&mut self, number: u64) {
        self.merge(Self { count: 1, first: Some(number) });
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.first = self.first.or(other.first);
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Verdict {
    pub(super) items: u64,
    pub(super) lost: Faults,
    /// Delivered twice, or never sent.
    pub(super) duplicated: Faults,
    pub(super) reordered: Faults,
}

impl Verdict {
    pub(super) fn merge(&mut self, other: &Self) {
        self.items += other.items;
        self.lost.merge(other.lost);
        self.duplicated.merge(other.duplicated);
        self.reordered.merge(other.reordered);
    }
}

#[derive(Clone)]
pub(super) struct Audit(Arc<Mutex<Seen>>);

struct Seen {
    /// For each producer, a bit for each of its items.
    bits: Vec<Vec<u64>>,
    verdict: Verdict,
}

impl Seen {
    fn mark(&mut self, number: u64) {
        let (producer, place) = numbering::split(number);
        let plausible = |bits: &&mut Vec<u64>| place < bits.len() as u64 * 64 + FARTHEST_AHEAD;
        let Some(bits) = self.bits.get_mut(producer).filter(plausible) else {
            return self.verdict.duplicated.note(number);
        };
        let (word, bit) = (place as usize / 64, 1 << (place % 64));
        bits.resize(bits.len().max(word + 1), 0);
        if bits[word] & bit != 0 {
            self.verdict.duplicated.note(number);
        }
        bits[word] |= bit;
    }
}

impl Audit {
    pub(super) fn new(producers: usize) -> Self {
        let seen = Seen { bits: vec![Vec::new(); producers], verdict: Verdict::default() };
        Self(Arc::new(Mutex::new(seen)))
    }

    fn seen(&self) -> std::sync::MutexGuard<'_, Seen> {
        self.0.lock().expect("nothing panics under this lock")
    }

    /// A log for one consumer. It must be dropped before the verdict.
    pub(super) fn log(&self) -> Log {
        let latest = vec![0; self.seen().bits.len()];
        Log { audit: self.clone(), batch: Vec::new(), latest, reordered: Faults::default() }
    }

    /// Compares what was seen with how many items each producer sent.
    pub(super) fn verdict(&self, sent: &[u64]) -> Verdict {
        let seen = self.seen();
        let mut verdict = Verdict { items: sent.iter().sum(), ..seen.verdict.clone() };
        for (producer, (bits, &sent)) in seen.bits.iter().zip(sent).enumerate() {
            for word in 0..sent.div_ceil(64).max(bits.len() as u64) {
                let due =
                    u64::MAX.unbounded_shr(64 - sent.saturating_sub(word * 64).min(64) as u32);
                let got = bits.get(word as usize).copied().unwrap_or(0);
                let faults = |wrong: u64| Faults {
                    count: wrong.count_ones().into(),
                    first: (wrong != 0).then(|| {
                        numbering::first_of(producer)
                            + word * 64
                            + u64::from(wrong.trailing_zeros())
                    }),
                };
                verdict.lost.merge(faults(due & !got));
                verdict.duplicated.merge(faults(got & !due));
            }
        }
        verdict
    }
}

pub(super) struct Log {
    audit: Audit,
    batch: Vec<u64>,
    /// The place of the latest item from each producer.
    latest: Vec<u64>,
    reordered: Faults,
}

impl Log {
    pub(super) fn note(&mut self, number: u64) {
        let (producer, place) = numbering::split(number);
        if let Some(latest) = self.latest.get_mut(producer)
            && place < std::mem::replace(latest, place)
        {
            self.reordered.note(number);
        }
        self.batch.push(number);
        if self.batch.len() == BATCH {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let mut seen = self.audit.seen();
        self.batch.drain(..).for_each(|number| seen.mark(number));
        seen.verdict.reordered.merge(std::mem::take(&mut self.reordered));
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.flush();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(sent: u64, received: impl IntoIterator<Item = u64>) -> [u64; 3] {
        let audit = Audit::new(1);
        let mut log = audit.log();
        received.into_iter().for_each(|number| log.note(number));
        drop(log);
        let verdict = audit.verdict(&[sent]);
        [verdict.lost.count, verdict.duplicated.count, verdict.reordered.count]
    }

    #[test]
    fn each_fault_is_counted_as_its_own_kind() {
        assert_eq!(counts(128, 0..128), [0, 0, 0]);
        assert_eq!(counts(130, 0..129), [1, 0, 0]);
        assert_eq!(counts(3, [0, 1, 1, 2]), [0, 1, 0]);
        assert_eq!(counts(3, [0, 2, 1]), [0, 0, 1]);
    }

    #[test]
    fn an_item_that_nobody_sent_is_found() {
        assert_eq!(counts(2, [0, 1, 2]), [0, 1, 0]);
        assert_eq!(counts(1, [0, 1 << 40]), [0, 1, 0]);
        assert_eq!(counts(1, [0, 1 << 60]), [0, 1, 0]);
    }
}
