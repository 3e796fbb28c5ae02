//! The process seam.
//!
//! Invariant: every process has a deadline, its output is never held here, and
//! when a run returns, all that stayed in its process group has been killed.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It exited with this status.
    Code(i32),
    /// This signal killed it.
    Signal(i32),
    /// It was killed at its deadline.
    TimedOut,
}

/// A way to run programs.
pub trait Processes: Send + Sync + 'static {
    /// The absolute path of the program that a bare `name` means on our own `PATH`.
    fn find(&self, name: &OsStr) -> Option<PathBuf>;

    /// Runs `command` for at most `limit`, in a process group of its own and
    /// with empty input, passing its output on as it comes. An error means that
    /// it could not be started or watched.
    #[track_caller]
    fn run(
        &self,
        command: Command,
        limit: Duration,
        stdout: &mut dyn Write,
        stderr: &mut dyn Write,
    ) -> io::Result<Exit>;
}

/// Real processes that are killed once the flag is set, their runs failing with
/// `Interrupted`. A terminal's Ctrl-C does not reach another process group.
#[derive(Clone, Debug, Default)]
pub struct Interruptible(pub Arc<AtomicBool>);

#[cfg(all(unix, feature = "os"))]
mod real;
