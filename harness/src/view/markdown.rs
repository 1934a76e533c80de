//! Markdown in which text stays text.

use itertools::Itertools;

use super::table::Table;

/// `text` with nothing left in it that Markdown would act on, even at the start of a line.
pub(crate) fn text(text: &str) -> String {
    let guard = if text.starts_with(['-', '+', '=']) { "\\" } else { "" };
    format!("{guard}{}", inline(text))
}

fn inline(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '@' => {
                escaped.extend(['\\', letter])
            }
            _ => escaped.push(if letter.is_control() { ' ' } else { letter }),
        }
    }
    escaped
}

pub(crate) fn table(table: &Table) -> String {
    let line =
        |cells: &Vec<String>| format!("| {} |", cells.iter().map(|cell| inline(cell)).join(" | "));
    let rule = (0..table.header.len())
        .map(|column| if column < table.words { "---" } else { "--:" })
        .join("|");
    [line(&table.header), format!("|{rule}|")]
        .into_iter()
        .chain(table.rows.iter().map(line))
        .join("\n")
}
