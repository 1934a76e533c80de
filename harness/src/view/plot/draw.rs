//! Turning panels into an SVG. The white ground keeps it legible on dark pages too.

use anyhow::Result;
use itertools::Itertools;
use plotters::coord::Shift;
use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;
use super::palette::style;
use super::{Body, Limit, Line, Panel, Quantity, Strip};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;

const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
const GRID: RGBColor = RGBColor(0xE4, 0xE4, 0xE4);
/// No font is at hand to measure text, so this generous width of a character stands in.
const CHARACTER: u32 = 7;
const TITLE_HEIGHT: u32 = 28;
const LEGEND_LINE: u32 = 18;
const LONGEST_NAME: usize = 32;

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

/// `text` in at most `most` characters, none of which XML forbids.
fn fitted(text: &str, most: usize) -> String {
    let cut = if text.chars().count() > most { "…" } else { "" };
    let kept = text.chars().take(most - cut.chars().count());
    kept.map(|letter| if letter.is_control() { ' ' } else { letter }).chain(cut.chars()).collect()
}

/// The panels side by side, two to a row, above a legend and this caption.
pub(crate) fn svg(panels: &[Panel]) -> Result<String> {
    let (columns, width) = if panels.len() == 1 { (1, 760) } else { (2, 980) };
    let rows = panels.len().div_ceil(columns);
    let panel_height = panels.iter().map(|panel| match &panel.body {
        Body::Strips(strips) => 95 + 24 * strips.len() as u32,
        Body::Lines { .. } => 310,
    });
    let panels_height = panel_height.max().unwrap_or(0) * rows as u32;
    let lines = panels.iter().flat_map(|panel| match &panel.body {
        Body::Lines { lines, .. } => &lines[..],
        Body::Strips(_) => &[],
    });
    let legend = lines.map(|line| &*line.queue).unique().collect_vec();
    let slot = 40
        + CHARACTER
            * legend.iter().map(|name| name.len().min(LONGEST_NAME)).max().unwrap_or(0) as u32;
    let legend = legend.chunks(((width - 40) / slot) as usize).collect_vec();

    let mut text = String::new();
    let height = panels_height + LEGEND_LINE * legend.len().max(1) as u32 + 8;
    let root = SVGBackend::with_string(&mut text, (width, height)).into_drawing_area();
    root.fill(&WHITE)?;
    let (top, foot) = root.split_vertically(panels_height);
    for (panel, area) in panels.iter().zip(top.split_evenly((rows, columns))) {
        let title = fitted(&panel.title, ((area.dim_in_pixel().0 - 24) / CHARACTER) as usize);
        area.draw_text(&title, &font(16), (14, 10))?;
        let area = area.margin(TITLE_HEIGHT, 0, 0, 0);
        match &panel.body {
            Body::Strips(strips) => draw_strips(&area, &panel.x, strips)?,
            Body::Lines { y, lines, limits } => draw_lines(&area, [&panel.x, y], lines, limits)?,
        }
    }
    if legend.is_empty() {
        foot.draw_text(
            "Each dot is one run. The black mark is the median, with its 95% interval.",
            &font(14),
            (14, 4),
        )?;
    }
    for (row, names) in legend.iter().enumerate() {
        for (column, name) in names.iter().enumerate() {
            let (x, y) =
                (30 + (column as u32 * slot) as i32, 10 + (row as u32 * LEGEND_LINE) as i32);
            foot.draw(&(EmptyElement::at((x, y)) + marker(name)))?;
            let left = font(15).pos(Pos::new(HPos::Left, VPos::Center));
            foot.draw_text(&fitted(name, LONGEST_NAME), &left, (x + 10, y))?;
        }
    }
    root.present()?;
    drop((root, top, foot));
    Ok(text)
}

fn marker(queue: &str) -> Polygon<(i32, i32)> {
    let (colour, corners) = style(queue);
    let corner = |index| {
        let (x, y) = (std::f64::consts::TAU * index as f64 / corners as f64).sin_cos();
        let radius = 4.0 + 6.0 / corners as f64;
        ((radius * x).round() as i32, (-radius * y).round() as i32)
    };
    Polygon::new((0..corners).map(corner).collect_vec(), colour.filled())
}

fn chart<'a, 'b>(
    area: &'a Area<'b>,
    (x, x_label): (Axis, &str),
    (y, y_label): (Axis, &str),
) -> Result<Chart<'a, 'b>> {
    let titled = |axis: &Axis, label: &str| {
        format!("{label}{}", if axis.logarithmic { " (log scale)" } else { "" })
    };
    let (x_title, y_title) = (titled(&x, x_label), titled(&y, y_label));
    let left = CHARACTER * y.longest_label() as u32 + if y_label.is_empty() { 14 } else { 36 };
    let mut builder = ChartBuilder::on(area);
    builder.margin(6).margin_right(30).x_label_area_size(42).y_label_area_size(left);
    let mut chart = builder.build_cartesian_2d(x, y)?;
    let mut mesh = chart.configure_mesh();
    mesh.bold_line_style(GRID).axis_style(INK.mix(0.5)).label_style(font(15));
    mesh.x_desc(fitted(&x_title, 60)).y_desc(fitted(&y_title, 36)).draw()?;
    Ok(chart)
}

fn dashed(chart: &mut Chart<'_, '_>, ends: [(f64, f64); 2]) -> Result<()> {
    chart.draw_series(DashedLineSeries::new(ends, 5, 4, INK.stroke_width(1)))?;
    Ok(())
}

/// Writes `text` beside `point`, on the side where the chart has more room.
fn note(chart: &mut Chart<'_, '_>, point: (f64, f64), rise: i32, text: &str) -> Result<()> {
    let across = chart.plotting_area().get_pixel_range().0;
    let on_the_right = chart.backend_coord(&point).0 > across.start.midpoint(across.end);
    let (side, shift) = if on_the_right { (HPos::Right, -5) } else { (HPos::Left, 5) };
    let text = Text::new(
        fitted(text, LONGEST_NAME),
        (shift, -rise),
        font(14).pos(Pos::new(side, VPos::Top)),
    );
    chart.draw_series([EmptyElement::at(point) + text])?;
    Ok(())
}

fn draw_strips(area: &Area<'_>, x: &Quantity, strips: &[Strip]) -> Result<()> {
    let values = strips
        .iter()
        .flat_map(|strip| strip.runs.iter().chain(strip.bound.iter().map(|(at, _)| at)));
    let rows = Axis::rows(strips.iter().map(|strip| fitted(&strip.queue, LONGEST_NAME)).collect());
    let chart = &mut chart(area, (Axis::fitting(x.scale, values.copied()), &x.label), (rows, ""))?;
    for (strip, y) in strips.iter().zip((0..).map(|row| -f64::from(row))) {
        // Spread over the row's height in a fixed pattern, so that equal runs stay apart.
        let spread = |run: usize| y + ((run as f64 * 0.618).fract() - 0.5) * 0.55;
        let colour = style(&strip.queue).0.mix(0.7).filled();
        chart.draw_series(
            strip
                .runs
                .iter()
                .enumerate()
                .map(|(run, &at)| Circle::new((at, spread(run)), 3, colour)),
        )?;
        let median = vec![(strip.median, y - 0.35), (strip.median, y + 0.35)];
        let interval = strip.interval.map(|(low, high)| vec![(low, y), (high, y)]);
        chart.draw_series(
            interval.into_iter().chain([median]).map(|ends| PathElement::new(ends, INK)),
        )?;
        if let Some((bound, name)) = &strip.bound {
            dashed(chart, [(*bound, y - 0.5), (*bound, y + 0.5)])?;
            if y == 0.0 {
                note(chart, (*bound, 0.7), 8, name)?;
            }
        }
    }
    Ok(())
}

fn draw_lines(
    area: &Area<'_>,
    [x, y]: [&Quantity; 2],
    lines: &[Line],
    limits: &[Limit],
) -> Result<()> {
    let (mut xs, mut ys): (Vec<_>, Vec<_>) =
        lines.iter().flat_map(|l| l.points.iter().chain(&l.runs)).copied().unzip();
    limits.iter().for_each(|limit| match limit {
        Limit::X(at, _) => xs.push(*at),
        Limit::Y(at, _) => ys.push(*at),
    });
    let (across, up) = (Axis::fitting(x.scale, xs), Axis::fitting(y.scale, ys));
    let (width, height) = (across.range(), up.range());
    let chart = &mut chart(area, (across, &x.label), (up, &y.label))?;
    for Line { queue, points, runs } in lines {
        let colour = style(queue).0;
        chart.draw_series(runs.iter().map(|&run| Circle::new(run, 2, colour.mix(0.3).filled())))?;
        chart.draw_series([PathElement::new(points.clone(), colour.stroke_width(2))])?;
        chart.draw_series(points.iter().map(|&point| EmptyElement::at(point) + marker(queue)))?;
    }
    for limit in limits {
        let (ends, rise, name) = match limit {
            Limit::X(at, name) => ([(*at, height.start), (*at, height.end)], 0, name),
            Limit::Y(at, name) => ([(width.start, *at), (width.end, *at)], 20, name),
        };
        dashed(chart, ends)?;
        note(chart, ends[1], rise, name)?;
    }
    Ok(())
}
