//! The real seams, with a record of what the kernel asked of them.
//!
//! The records are static, which is sound because each part of a law has a process of its own.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use episode_kernel::text::hex;
use racelaw::seams::{Entropy, Exit, Locks, Processes, Real, RealLock, RealMonitor};

/// The name of each lock that was made.
pub static LOCKS: Mutex<Vec<&str>> = Mutex::new(Vec::new());
/// Each draw of entropy, in hex.
pub static DRAWS: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// Each command that was run.
pub static COMMANDS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub struct Watched;

impl Locks for Watched {
    type Lock<T: Send> = RealLock<T>;
    type Monitor<T: Send> = RealMonitor<T>;

    fn lock<T: Send>(name: &'static str, value: T) -> RealLock<T> {
        LOCKS.lock().unwrap().push(name);
        Real::lock(name, value)
    }

    fn monitor<T: Send>(name: &'static str, value: T) -> RealMonitor<T> {
        LOCKS.lock().unwrap().push(name);
        Real::monitor(name, value)
    }
}

impl Entropy for Watched {
    fn fill(bytes: &mut [u8]) {
        Real::fill(bytes);
        DRAWS.lock().unwrap().push(hex(bytes));
    }
}

impl Processes for Watched {
    fn find(&self, name: &OsStr) -> Option<PathBuf> {
        Real.find(name)
    }

    fn run(
        &self,
        command: Command,
        limit: Duration,
        out: &mut dyn Write,
        err: &mut dyn Write,
    ) -> io::Result<Exit> {
        COMMANDS.lock().unwrap().push(format!("{command:?}"));
        Real.run(command, limit, out, err)
    }
}
