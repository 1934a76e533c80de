//! A report as blocks, and its two renderings.

use base64::Engine;
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::view::markdown;
use crate::view::table::Table;

pub(super) enum Block {
    Heading(String),
    Subheading(String),
    Text(String),
    List(Vec<String>),
    Table(Table),
    Command(String),
    Plot(Plot),
    /// Folded away in HTML, and left out of Markdown.
    Details(String, Vec<Block>),
}

pub(super) struct Plot {
    pub(super) file: String,
    pub(super) about: String,
    pub(super) svg: String,
}

const TITLE: &str = "Bounded queues compared";

pub(super) fn to_markdown(blocks: &[Block]) -> String {
    let rendered = blocks.iter().filter_map(|block| {
        Some(match block {
            Block::Heading(text) => format!("## {}", markdown::text(text)),
            Block::Subheading(text) => format!("### {}", markdown::text(text)),
            Block::Text(text) => markdown::text(text),
            Block::List(items) => {
                items.iter().map(|item| format!("- {}", markdown::text(item))).join("\n")
            }
            Block::Table(table) => markdown::table(table),
            Block::Command(command) => {
                let fence = "`".repeat(3 + command.matches('`').count());
                format!("{fence}\n{command}\n{fence}")
            }
            Block::Plot(plot) => format!("![{}]({})", markdown::text(&plot.about), plot.file),
            Block::Details(..) => return None,
        })
    });
    format!("# {TITLE}\n\n{}\n", rendered.filter(|text| !text.is_empty()).join("\n\n"))
}

/// One file that needs nothing else.
pub(super) fn to_html(blocks: &[Block]) -> String {
    let headings = blocks.iter().enumerate().filter_map(|(index, block)| match block {
        Block::Heading(text) => Some((index, text)),
        _ => None,
    });
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (TITLE) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (TITLE) }
                nav { @for (index, text) in headings { a href={ "#part-" (index) } { (text) } } }
                (render(blocks))
            }
        }
    };
    page.into_string()
}

fn render(blocks: &[Block]) -> Markup {
    html! {
        @for (index, block) in blocks.iter().enumerate() {
            @match block {
                Block::Heading(text) => h2 id={ "part-" (index) } { (text) },
                Block::Subheading(text) => h3 { (text) },
                Block::Text(text) => p { (text) },
                Block::List(items) => ul { @for item in items { li { (item) } } },
                Block::Table(table) => (render_table(table)),
                Block::Command(command) => pre { (command) },
                Block::Plot(plot) => {
                    @let encoded = base64::engine::general_purpose::STANDARD.encode(&plot.svg);
                    img alt=(plot.about) src={ "data:image/svg+xml;base64," (encoded) };
                },
                Block::Details(title, inside) => details { summary { (title) } (render(inside)) },
            }
        }
    }
}

fn render_table(table: &Table) -> Markup {
    let class = |column: usize| (column >= table.words).then_some("n");
    html! {
        div.scroll { table {
            tr { @for (column, title) in table.header.iter().enumerate() { th class=[class(column)] { (title) } } }
            @for row in &table.rows {
                tr { @for (column, cell) in row.iter().enumerate() { td class=[class(column)] { (cell) } } }
            }
        } }
    }
}
