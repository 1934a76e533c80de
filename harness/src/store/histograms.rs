//! `times.hlog`: the trials' distributions, in HdrHistogram's interval log format.
//!
//! Each line is tagged `GROUP.CONTENDER.ROUND.NAME`, and its values are nanoseconds.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use base64::Engine;
use hdrhistogram::serialization::interval_log::{
    IntervalLogIterator, IntervalLogWriterBuilder, LogEntry, Tag,
};
use hdrhistogram::serialization::{Deserializer, V2DeflateSerializer};
use itertools::Itertools;
use stress_scenarios::times::Times;

use crate::plan::Turn;

/// All rounds' samples together, by group, contender and name.
pub(crate) type Pooled = BTreeMap<(usize, usize, String), Times>;

pub(super) fn encode(turn: Turn, times: &BTreeMap<String, Times>) -> Result<Vec<u8>> {
    let (mut lines, mut serializer) = (Vec::new(), V2DeflateSerializer::new());
    let mut log = IntervalLogWriterBuilder::new().begin_log_with(&mut lines, &mut serializer)?;
    for (name, times) in times {
        let tag = format!("{}.{}.{}.{name}", turn.group, turn.contender, turn.round);
        log.write_histogram(times.histogram(), Duration::ZERO, Duration::ZERO, Tag::new(&tag))?;
    }
    Ok(lines)
}

/// Pools the lines of the trials that were `stored`. A trial that was run again counts once.
pub(super) fn decode(file: &[u8], stored: impl Fn(Turn) -> bool) -> Result<Pooled> {
    let mut latest = BTreeMap::new();
    for entry in IntervalLogIterator::new(file) {
        if let LogEntry::Interval(line) = entry.map_err(|error| anyhow!("{error:?}"))? {
            latest.insert(
                line.tag().context("a line has no tag")?.as_str(),
                line.encoded_histogram(),
            );
        }
    }
    let mut pooled = Pooled::new();
    for (tag, encoded) in latest {
        let (group, contender, round, name) =
            tag.splitn(4, '.').collect_tuple().context("a tag is short")?;
        let turn =
            Turn { group: group.parse()?, contender: contender.parse()?, round: round.parse()? };
        if stored(turn) {
            let bytes = base64::engine::general_purpose::STANDARD.decode(encoded)?;
            let histogram = Deserializer::new().deserialize(&mut &bytes[..])?;
            pooled
                .entry((turn.group, turn.contender, name.to_owned()))
                .or_default()
                .add(&histogram);
        }
    }
    Ok(pooled)
}
