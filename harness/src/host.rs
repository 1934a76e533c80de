//! What a command runs with: the queues, a way to start trials on them, and a place for results.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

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
