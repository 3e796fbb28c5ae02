//! Confinement on hosts that have none.
//!
//! Invariant: a command that was to be confined is never run.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use super::Workspace;

/// Says why test commands cannot be confined on this host.
pub fn check_host() -> io::Result<()> {
    Err(io::Error::other("it takes Linux on x86-64 or AArch64"))
}

pub(crate) fn confine(_: &mut Command, _: &Workspace, _: &[PathBuf]) -> io::Result<()> {
    check_host()
}
