//! One module for each command: its flags, and what it does with them.

pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod list;
pub(crate) mod replay;
#[cfg(feature = "report")]
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod size;

/// A bar on standard error that runs up to `length`. It shows only on a terminal.
fn progress_bar(length: u64) -> indicatif::ProgressBar {
    let style =
        indicatif::ProgressStyle::with_template("{bar:40} {percent:>3}%  {elapsed}  {wide_msg}");
    indicatif::ProgressBar::new(length)
        .with_style(style.expect("the template is valid"))
        .with_finish(indicatif::ProgressFinish::AndClear)
}
