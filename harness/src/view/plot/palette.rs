//! One colour and one marker for each queue, the same in every plot.

use plotters::style::RGBColor;

/// Okabe and Ito's colours, then Paul Tol's muted ones. Both sets are made for colour-blind readers.
const KNOWN: [(&str, u32); 13] = [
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
    ("mutex-held", 0x117733),
    ("unbounded", 0xAA4499),
    ("ceiling", 0x777777),
];
const OTHERS: [u32; 4] = [0x000000, 0xCC6677, 0x6699CC, 0x997700];

/// The colour of the queue with this label, and the number of corners of its marker.
pub(super) fn style(label: &str) -> (RGBColor, usize) {
    let known = KNOWN.iter().position(|(name, _)| *name == label);
    let index = known.unwrap_or_else(|| crc32fast::hash(label.as_bytes()) as usize);
    let [_, red, green, blue] =
        known.map_or(OTHERS[index % OTHERS.len()], |at| KNOWN[at].1).to_be_bytes();
    (RGBColor(red, green, blue), [12, 4, 3, 5][index % 4])
}
