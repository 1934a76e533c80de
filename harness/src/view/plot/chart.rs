//! Drawing one panel.

use anyhow::Result;
use plotters::coord::ranged1d::Ranged;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;
use super::style::{Area, CHARACTER, GRID, INK, LONGEST_NAME, colour, fitted, font, marker};
use super::{Limit, Line, Quantity, Strip};

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;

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

pub(super) fn draw_strips(area: &Area<'_>, x: &Quantity, strips: &[Strip]) -> Result<()> {
    let values = strips
        .iter()
        .flat_map(|strip| strip.runs.iter().chain(strip.bound.iter().map(|(at, _)| at)));
    let rows = Axis::rows(strips.iter().map(|strip| fitted(&strip.queue, LONGEST_NAME)).collect());
    let chart = &mut chart(area, (Axis::fitting(x.scale, values.copied()), &x.label), (rows, ""))?;
    for (strip, y) in strips.iter().zip((0..).map(|row| -f64::from(row))) {
        // Spread over the row's height in a fixed pattern, so that equal runs stay apart.
        let spread = |run: usize| y + ((run as f64 * 0.618).fract() - 0.5) * 0.55;
        let colour = colour(&strip.queue).mix(0.7).filled();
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

pub(super) fn draw_lines(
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
    for (index, Line { queue, points, runs }) in lines.iter().enumerate() {
        // Later markers are smaller, so that those under them still show.
        let size = 1.0 + 0.9 * (lines.len() - 1 - index) as f64 / lines.len() as f64;
        let colour = colour(queue);
        chart.draw_series(runs.iter().map(|&run| Circle::new(run, 2, colour.mix(0.3).filled())))?;
        chart.draw_series([PathElement::new(points.clone(), colour.stroke_width(2))])?;
        chart.draw_series(
            points.iter().map(|&point| EmptyElement::at(point) + marker(queue, size)),
        )?;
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
