//! Reading every row of a trace, or naming the line that stops it.

use csv::StringRecord;

use super::cell::{self, Mark, Unit};
use super::header::{self, Header, is_blank, start};
use super::{Buckets, Options};

/// First cells of the rows that a spreadsheet adds below the data.
const SUMMARIES: [&str; 6] = ["total", "totals", "grand total", "sum", "average", "mean"];

/// The column as it reads with one decimal mark.
struct Reading {
    mark: Mark,
    times: Buckets,
}

/// `problem`, after the number of the line on which `row` starts.
fn at(text: &str, row: &StringRecord, problem: impl std::fmt::Display) -> String {
    let before = &text[..start(text, row)];
    let line = 1 + before.matches('\n').count().max(before.matches('\r').count());
    format!("line {line}: {problem}")
}

fn quoted(cell: &str) -> String {
    format!("{:?}", cell.trim().chars().take(60).collect::<String>())
}

fn the_header(text: &str, wanted: Option<&str>) -> Result<Header, String> {
    let Some(header) = header::find(text, wanted) else {
        let first = text.lines().zip(1..).find(|(line, _)| !line.trim().is_empty());
        let (first, line) = first.ok_or("line 1: the file is empty")?;
        let named = wanted.map_or("like duration_ms".into(), quoted);
        return Err(format!(
            "line {line}: no column is named {named} in {} or below; the file needs a header, and \
             :column=NAME after the file's name picks a column",
            quoted(first)
        ));
    };
    if header.likely.len() > 1 {
        let names: Vec<_> = header.likely.iter().map(|&at| quoted(&header.names[at])).collect();
        let problem = format!(
            "the columns {} could each hold the job times; add :column=NAME (or its number) after \
             the file's name",
            names.join(" and ")
        );
        return Err(at(text, &header.names, problem));
    }
    Ok(header)
}

/// Why `row`, which ends at byte `end`, is not one job, if it is not.
fn misshapen(text: &str, header: &Header, row: &StringRecord, end: usize) -> Option<&'static str> {
    let spans_lines = row.as_slice().contains(['\r', '\n']);
    if spans_lines && text[start(text, row)..end].matches('"').count() % 2 == 1 {
        Some("a quote is never closed")
    } else if row.iter().skip(header.names.len()).any(|cell| !cell.trim().is_empty()) {
        Some("the row has more cells than the header; quote a cell that holds the delimiter")
    } else if SUMMARIES.iter().any(|word| row[0].trim().eq_ignore_ascii_case(word)) {
        Some("the row sums up the others and is no job; remove it")
    } else {
        None
    }
}

/// The times in `text`. The column is read with both decimal marks until a cell rules one out.
pub(super) fn read(text: &str, options: &Options<'_>) -> Result<Buckets, String> {
    let header = the_header(text, options.column)?;
    let (column, name) = (header.likely[0], quoted(&header.names[header.likely[0]]));
    let unit = options.unit.or(header::unit_of(&header.names[column]));
    // Semicolons are what a spreadsheet writes where the comma is taken.
    let [usual, other] = match header.delimiter {
        b';' => [Mark::Comma, Mark::Point],
        _ => [Mark::Point, Mark::Comma],
    };
    let marks = options.decimal.map_or(vec![usual, other], |mark| vec![mark]);
    let mut readings: Vec<_> =
        marks.into_iter().map(|mark| Reading { mark, times: Buckets::default() }).collect();

    let header_start = start(text, &header.names);
    let (mut reader, mut row) = (header::reader(text, header.delimiter), StringRecord::new());
    let mut doubtful = None;
    while reader.read_record(&mut row).map_err(|error| error.to_string())? {
        // In a single column, `""` is how a missing value is told from an empty row.
        let missing = || header.names.len() == 1 && text[start(text, &row)..].starts_with('"');
        if is_blank(&row) && !missing() || start(text, &row) <= header_start {
            continue;
        }
        if let Some(problem) = misshapen(text, &header, &row, reader.position().byte() as usize) {
            return Err(at(text, &row, problem));
        }
        let cell = row.get(column).unwrap_or_default().trim();
        let about = |problem| at(text, &row, format!("{} in {name} {problem}", quoted(cell)));
        add(&mut readings, cell, unit).map_err(about)?;
        if readings.len() > 1 && doubtful.is_none() && cell.contains(other.sign()) {
            doubtful = Some(about(
                "may have a decimal mark or a thousands separator; add :decimal=point or \
                 :decimal=comma after the file's name",
            ));
        }
    }
    match doubtful {
        Some(doubt) if readings.len() > 1 => Err(doubt),
        _ => Ok(readings.swap_remove(0).times),
    }
}

/// Adds `cell` to the readings in which it is a time, and drops the others.
fn add(readings: &mut Vec<Reading>, cell: &str, unit: Option<Unit>) -> Result<(), &'static str> {
    let mut problem = cell::NO_NUMBER;
    readings.retain_mut(|Reading { mark, times }| {
        let nanos = cell::nanos(cell, *mark, unit).map(|nanos| times.add(nanos));
        problem = nanos.err().filter(|why| *why != cell::NO_NUMBER).unwrap_or(problem);
        nanos.is_ok()
    });
    match problem {
        _ if !readings.is_empty() => Ok(()),
        cell::NO_NUMBER if cell::is_number(cell) => {
            Err("has another decimal mark than the rest of the column")
        }
        problem => Err(problem),
    }
}
