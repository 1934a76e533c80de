//! Finding a trace's delimiter, its header and the column of job times.

use std::cmp::Reverse;

use csv::{Reader, ReaderBuilder, StringRecord};

use super::cell::{Unit, is_number};

/// In order of preference, which for a single column keeps a decimal comma inside its cell.
const DELIMITERS: [u8; 4] = *b"\t;,|";
/// How far down the header may stand.
const TOP_ROWS: usize = 100;
/// Words that name a length of time.
const LENGTHS: [&str; 6] = ["duration", "dur", "latency", "elapsed", "took", "runtime"];
/// Words that do so before "time".
const KINDS: [&str; 8] =
    ["service", "processing", "response", "request", "execution", "exec", "run", "job"];
/// Words that name a moment.
const MOMENTS: [&str; 9] =
    ["timestamp", "ts", "epoch", "unix", "start", "end", "at", "date", "created"];
/// Words that name a time outside the job.
const WAITS: [&str; 5] = ["queue", "queued", "queueing", "wait", "waiting"];
/// Words that name a time which may hold a wait beside the job.
const ROUND_TRIPS: [&str; 2] = ["latency", "response"];

pub(super) struct Header {
    pub(super) delimiter: u8,
    pub(super) names: StringRecord,
    /// The columns that may hold the job times. There is at least one.
    pub(super) likely: Vec<usize>,
    /// Whether the next row has a number in such a column, which tells a header from a title.
    above_numbers: bool,
}

pub(super) fn reader(text: &str, delimiter: u8) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// Where `row` starts in `text`. The reader's position is before any empty lines.
pub(super) fn start(text: &str, row: &StringRecord) -> usize {
    let rest = &text[row.position().map_or(0, |at| at.byte() as usize)..];
    text.len() - rest.trim_start_matches(['\r', '\n']).len()
}

pub(super) fn is_blank(row: &StringRecord) -> bool {
    row.as_slice().trim().is_empty()
}

/// The words of `durationMs`, `DURATION_MS`, `durationms` or `Duration (ms)`, in lower case.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        // An undecodable µ must not leave a bare "s" behind.
        spaced.push(if c.is_alphanumeric() || c == char::REPLACEMENT_CHARACTER { c } else { ' ' });
        after_lower = c.is_ascii_lowercase();
    }
    let unjoined = |word: &str| {
        let joined = LENGTHS.iter().find_map(|length| Some((length, word.strip_prefix(length)?)));
        match joined {
            Some((length, "s")) => vec![length.to_string()],
            Some((length, unit)) if Unit::named(unit).is_some() => {
                vec![length.to_string(), unit.to_owned()]
            }
            _ => vec![word.to_owned()],
        }
    };
    spaced.to_lowercase().split_whitespace().flat_map(unjoined).collect()
}

/// The unit that a column's name gives.
pub(super) fn unit_of(name: &str) -> Option<Unit> {
    words(name).iter().rev().find_map(|word| Unit::named(word))
}

/// How much a name sounds like a job's time, if at all.
fn likelihood(name: &str) -> Option<u8> {
    let words = words(name);
    let has = |any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
    let is_a_time = (has(&["time"]) || unit_of(name).is_some()) && !has(&MOMENTS);
    if has(&WAITS) {
        None
    } else if has(&LENGTHS) || has(&KINDS) && is_a_time {
        Some(2)
    } else {
        (unit_of(name).is_some() && !has(&MOMENTS)).then_some(1)
    }
}

fn likely_columns(names: &StringRecord, wanted: Option<&str>) -> Vec<usize> {
    let rank = |(index, name): (usize, &str)| match wanted {
        Some(wanted) if wanted.parse() == Ok(index + 1) => Some(1),
        Some(wanted) => (words(name) == words(wanted)).then_some(2),
        None => likelihood(name),
    };
    let ranks: Vec<_> = names.iter().enumerate().map(rank).collect();
    // Beside a round trip, any other time may be the job's part of it.
    let all_count = wanted.is_none()
        && names.iter().flat_map(words).any(|word| ROUND_TRIPS.contains(&word.as_str()));
    let least = if all_count { 1 } else { ranks.iter().flatten().copied().max().unwrap_or(1) };
    (0..ranks.len()).filter(|&index| ranks[index] >= Some(least)).collect()
}

/// The rows near the top that could be the header, if this is the delimiter.
fn candidates(text: &str, delimiter: u8, wanted: Option<&str>) -> Vec<Header> {
    let rows = reader(text, delimiter).into_records().flatten().filter(|row| !is_blank(row));
    let rows: Vec<_> = rows.take(TOP_ROWS).collect();
    let candidate = |(index, names): (usize, &StringRecord)| {
        let mut likely = likely_columns(names, wanted);
        likely.retain(|&column| !is_number(&names[column]));
        let below = |&column: &usize| rows.get(index + 1)?.get(column);
        let above_numbers = likely.iter().filter_map(below).any(is_number);
        let header = Header { delimiter, names: names.clone(), likely, above_numbers };
        (!header.likely.is_empty()).then_some(header)
    };
    // A header stands above the data: taking a later row for it would drop the rows before.
    let mut found: Vec<Header> = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let heads_it = |header: &Header| {
            header.names.len() == row.len() && header.likely.iter().any(|&at| is_number(&row[at]))
        };
        if found.iter().any(heads_it) {
            break;
        }
        // Nor may a first row whose time is spoilt, as in "over 5 s", pass for the header.
        let has_number = row.iter().flat_map(words).any(|word| is_number(&word));
        let follows = |header: &Header| header.names.len() == row.len();
        if !(has_number && found.iter().any(follows)) {
            found.extend(candidate((index, row)));
        }
    }
    found
}

/// The row that is most like a header with the `wanted` column, or else with a likely one.
pub(super) fn find(text: &str, wanted: Option<&str>) -> Option<Header> {
    let all = DELIMITERS.into_iter().flat_map(|delimiter| candidates(text, delimiter, wanted));
    let mut all: Vec<_> = all.collect();
    // Of the ways to read one line, the right one splits it most. Others see "1,5" as one number.
    all.sort_by_key(|header| (start(text, &header.names), Reverse(header.names.len())));
    all.dedup_by_key(|header| start(text, &header.names));
    all.into_iter().min_by_key(|Header { names, above_numbers, .. }| {
        let filled = names.iter().filter(|name| !name.trim().is_empty()).count();
        Reverse((*above_numbers, filled, names.iter().any(|name| unit_of(name).is_some())))
    })
}
