//! `stress check`.

use anyhow::Result;

use crate::exit::Status;
use crate::host::Host;

#[derive(clap::Args)]
pub(crate) struct Flags {}

pub(crate) fn run(_: &Flags, _: &mut Host<'_>) -> Result<Status> {
    Ok(Status::NoVerdict)
}
