//! What a command runs with: the queues, a way to start trials on them, and a place for results.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};

use crate::Registry;
use crate::trial::Launcher;

pub(crate) struct Host<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) launcher: Launcher,
    pub(crate) output: &'a mut dyn Write,
}

impl Host<'_> {
    /// Writes a result. A reader that has left is no error.
    pub(crate) fn print(&mut self, text: impl Display) -> Result<()> {
        match writeln!(self.output, "{text}") {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written.context("writing to standard output"),
        }
    }
}

/// Set by a program that is the command line, and not by a test that calls it.
static PROGRAM: OnceLock<String> = OnceLock::new();

/// Makes printed commands start with this program, since only it knows its queues. A path is kept
/// if it leads from here, so that the command can be pasted and a report names no home folder.
pub(crate) fn take_own_name() {
    let path = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let here = std::env::current_dir().unwrap_or_default();
    let from_here =
        Some(path.strip_prefix(here).unwrap_or(&path)).filter(|path| path.is_relative());
    let program = from_here.or(path.file_name().map(Path::new));
    _ = program.map(|program| PROGRAM.set(program.to_string_lossy().into()));
}

pub(crate) fn program() -> &'static str {
    PROGRAM.get().map_or("stress", |name| name)
}
