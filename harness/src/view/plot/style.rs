//! Ink, type, and one colour and one marker for each queue that are the same in every plot.

use itertools::Itertools;
use plotters::coord::Shift;
use plotters::prelude::*;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub(super) const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
pub(super) const FAINT_INK: RGBColor = RGBColor(0x66, 0x66, 0x66);
pub(super) const GRID: RGBColor = RGBColor(0xE4, 0xE4, 0xE4);
/// No font is at hand to measure text, so this generous width of a character stands in.
pub(super) const CHARACTER: u32 = 8;
pub(super) const LONGEST_NAME: usize = 32;

/// Okabe and Ito's colours, then Paul Tol's muted ones. Both sets are made for colour-blind readers.
const KNOWN: [(&str, u32); 14] = [
    ("ring", 0x0072B2),
    ("crossbeam", 0xE69F00),
    ("mutex", 0x009E73),
    ("herd", 0xD55E00),
    ("flume", 0xCC79A7),
    ("kanal", 0x56B4E9),
    ("crossfire", 0x882255),
    ("async-channel", 0x999933),
    ("std", 0x332288),
    ("tokio", 0x44AA99),
    ("ring-async", 0x117733),
    ("mutex-held", 0x000000),
    ("ceiling", 0x777777),
    ("unbounded", 0xAA4499),
];
const OTHERS: [u32; 3] = [0xCC6677, 0x6699CC, 0x997700];

/// The queue's place in [`KNOWN`], or a number past its end.
fn number(queue: &str) -> usize {
    let known = KNOWN.iter().position(|(name, _)| *name == queue);
    known.unwrap_or(KNOWN.len() + crc32fast::hash(queue.as_bytes()) as u16 as usize)
}

pub(super) fn colour(queue: &str) -> RGBColor {
    let number = number(queue);
    let [_, red, green, blue] =
        KNOWN.get(number).map_or(OTHERS[number % OTHERS.len()], |known| known.1).to_be_bytes();
    RGBColor(red, green, blue)
}

pub(super) fn marker(queue: &str, size: f64) -> Polygon<(i32, i32)> {
    let corners = [12, 4, 3, 5][number(queue) % 4];
    let corner = |index| {
        let (x, y) = (std::f64::consts::TAU * index as f64 / corners as f64).sin_cos();
        let radius = size * (3.0 + 7.0 / corners as f64);
        ((radius * x).round() as i32, (-radius * y).round() as i32)
    };
    Polygon::new((0..corners).map(corner).collect_vec(), colour(queue).filled())
}

pub(super) fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

/// `text` in at most `most` characters, none of which XML forbids.
pub(super) fn fitted(text: &str, most: usize) -> String {
    let cut = if text.chars().count() > most { "…" } else { "" };
    let kept = text.chars().take(most - cut.chars().count());
    kept.map(|letter| if letter.is_control() { ' ' } else { letter }).chain(cut.chars()).collect()
}
