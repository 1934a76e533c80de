//! Laying panels out as an SVG. The white ground keeps it legible on dark pages too.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use stress_scenarios::record::Better;

use super::chart::{draw_lines, draw_strips};
use super::style::{Area, CHARACTER, FAINT_INK, LONGEST_NAME, fitted, font, marker};
use super::{Body, Panel};

const MARGIN: u32 = 14;
const HEADING_HEIGHT: u32 = 36;
const TITLE_HEIGHT: u32 = 30;
const LINE_HEIGHT: u32 = 20;
const SHAPES: &str = "Shapes are producers × workers × capacity.";

/// The panels two to a row, between a heading and a legend.
pub(in crate::view) fn svg(heading: &str, panels: &[Panel]) -> Result<String> {
    let (columns, width) = if panels.len() == 1 { (1, 800) } else { (2, 980) };
    let rows = panels.len().div_ceil(columns);
    let heights = panels.iter().map(|panel| match &panel.body {
        Body::Strips(strips) => 100 + 24 * strips.len() as u32,
        Body::Lines { .. } => 310,
    });
    let panels_height = heights.max().unwrap_or(0) * rows as u32;
    let legend = Legend::of(panels, width);

    let mut text = String::new();
    let height = HEADING_HEIGHT + panels_height + legend.height();
    let root = SVGBackend::with_string(&mut text, (width, height)).into_drawing_area();
    root.fill(&WHITE)?;
    root.draw_text(
        &fitted(heading, (width / (CHARACTER + 1)) as usize),
        &font(19),
        (MARGIN as i32, 12),
    )?;
    let (middle, foot) = root.margin(HEADING_HEIGHT, 0, 0, 0).split_vertically(panels_height);
    for (panel, area) in panels.iter().zip(middle.split_evenly((rows, columns))) {
        draw_panel(panel, &area)?;
    }
    legend.draw(&foot)?;
    root.present()?;
    drop((root, middle, foot));
    Ok(text)
}

fn draw_panel(Panel { title, x, body }: &Panel, area: &Area<'_>) -> Result<()> {
    let measured = if let Body::Lines { y, .. } = body { y } else { x };
    let hint = match measured.better {
        Better::Higher => "higher is better",
        Better::Lower => "lower is better",
        Better::Neither => "",
    };
    let width = area.dim_in_pixel().0;
    let room = ((width - 2 * MARGIN) / CHARACTER) as usize - hint.len() / 2;
    let title = if title.is_empty() { &measured.label } else { title };
    area.draw_text(&fitted(title, room), &font(16), (MARGIN as i32, 8))?;
    let right = font(13).color(&FAINT_INK).pos(Pos::new(HPos::Right, VPos::Top));
    area.draw_text(hint, &right, (width as i32 - 30, 9))?;

    let area = area.margin(TITLE_HEIGHT, 0, 0, 0);
    match body {
        Body::Strips(strips) => draw_strips(&area, x, strips),
        Body::Lines { y, lines, limits } => draw_lines(&area, [x, y], lines, limits),
    }
}

/// The queues that have lines, in rows, above a caption.
struct Legend<'a> {
    rows: Vec<Vec<&'a str>>,
    slot: u32,
}

impl<'a> Legend<'a> {
    fn of(panels: &'a [Panel], width: u32) -> Self {
        let lines = panels.iter().flat_map(|panel| match &panel.body {
            Body::Lines { lines, .. } => &lines[..],
            Body::Strips(_) => &[],
        });
        let queues = lines.map(|line| &*line.queue).unique().collect_vec();
        let longest = queues.iter().map(|name| name.len().min(LONGEST_NAME)).max().unwrap_or(0);
        let slot = 36 + CHARACTER * longest as u32;
        let rows = queues.chunks(((width - 2 * MARGIN) / slot) as usize).map(<[_]>::to_vec);
        Self { rows: rows.collect(), slot }
    }

    fn height(&self) -> u32 {
        LINE_HEIGHT * (self.rows.len() as u32 + 1) + 8
    }

    fn draw(&self, area: &Area<'_>) -> Result<()> {
        let level = |row: usize| (12 + row as u32 * LINE_HEIGHT) as i32;
        let left = Pos::new(HPos::Left, VPos::Center);
        for (row, queues) in self.rows.iter().enumerate() {
            for (column, queue) in queues.iter().enumerate() {
                let (x, y) = ((MARGIN + 6 + column as u32 * self.slot) as i32, level(row));
                area.draw(&(EmptyElement::at((x, y)) + marker(queue, 1.2)))?;
                area.draw_text(&fitted(queue, LONGEST_NAME), &font(15).pos(left), (x + 10, y))?;
            }
        }
        let marks = match self.rows.is_empty() {
            true => "A dot is one run; the black mark is the median and its 95% interval.",
            false => "Where queues coincide, their markers nest.",
        };
        let (caption, style) = (format!("{SHAPES} {marks}"), font(14).color(&FAINT_INK).pos(left));
        Ok(area.draw_text(&caption, &style, (MARGIN as i32, level(self.rows.len())))?)
    }
}
