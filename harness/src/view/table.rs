//! A table of text, and how a terminal shows it.

use comfy_table::{CellAlignment, presets};
use itertools::Itertools;

/// The columns that all terminal output fits.
pub(crate) const WIDTH: usize = 100;

#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<String>>,
    /// How many columns on the left hold words. The rest hold figures, and align right.
    pub(crate) words: usize,
    /// How many columns on the left say which row this is.
    pub(crate) keys: usize,
}

impl Table {
    pub(crate) fn new(words: usize, header: impl IntoIterator<Item = impl ToString>) -> Self {
        let header = header.into_iter().map(|title| title.to_string()).collect();
        Self { header, rows: Vec::new(), words, keys: 1 }
    }

    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        let mut row = cells.into_iter().map(|cell| cell.to_string()).collect_vec();
        row.resize(self.header.len(), String::new());
        self.rows.push(row);
    }

    fn column_width(&self, column: usize) -> usize {
        let cells = std::iter::once(&self.header).chain(&self.rows).map(|row| &row[column]);
        2 + cells.map(|cell| textwrap::core::display_width(cell)).max().unwrap_or(0)
    }

    fn render(&self, columns: &[usize]) -> String {
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::NOTHING);
        table
            .set_content_arrangement(comfy_table::ContentArrangement::Dynamic)
            .set_width(WIDTH as u16);
        for row in std::iter::once(&self.header).chain(&self.rows) {
            table.add_row(columns.iter().map(|&column| printable(&row[column])));
        }
        for (column, &index) in table.column_iter_mut().zip(columns) {
            column.set_padding((2, 0));
            column.set_cell_alignment(if index < self.words {
                CellAlignment::Left
            } else {
                CellAlignment::Right
            });
        }
        table.trim_fmt()
    }

    /// For a terminal. Figures that do not fit go on in a second table below; words wrap.
    pub(crate) fn to_text(&self) -> String {
        let width = |columns: &[usize]| {
            columns.iter().map(|&column| self.column_width(column)).sum::<usize>()
        };
        let mut parts = vec![(0..self.words).collect_vec()];
        for column in self.words..self.header.len() {
            let last = parts.last_mut().expect("there is a first part");
            if width(last) + self.column_width(column) > WIDTH && last.len() > self.keys {
                parts.push((0..self.keys).chain([column]).collect());
            } else {
                last.push(column);
            }
        }
        parts.iter().map(|columns| self.render(columns)).join("\n\n")
    }
}

/// `text` without the control characters that would let it steer a terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// `text` wrapped to the terminal, indented by `indent` and further on its later lines.
pub(crate) fn wrap(indent: usize, text: &str) -> String {
    let (first, later) = (" ".repeat(indent), " ".repeat(indent + 2));
    let options = textwrap::Options::new(WIDTH).initial_indent(&first).subsequent_indent(&later);
    textwrap::fill(
        &printable(text),
        options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}

/// A shell command wrapped with backslashes, so that it can still be pasted.
pub(crate) fn wrap_command(indent: usize, command: &str) -> String {
    let mut lines = vec![" ".repeat(indent)];
    // A line may break only before a flag that is outside quotes.
    for part in printable(command).split(" --").enumerate().map(|(at, part)| match at {
        0 => part.to_owned(),
        _ => format!(" --{part}"),
    }) {
        let line = lines.last_mut().expect("there is a first line");
        if line.len() + part.len() + 2 > WIDTH
            && shlex::split(line).is_some_and(|words| !words.is_empty())
        {
            lines.push(" ".repeat(indent + 1) + &part);
        } else {
            line.push_str(&part);
        }
    }
    lines.join(" \\\n")
}
