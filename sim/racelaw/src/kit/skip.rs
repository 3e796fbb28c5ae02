//! Leaving a law because something that it needs is absent.
//!
//! Invariant: a skip is recorded before it unwinds, so code that catches the
//! unwinding cannot turn it into a pass.

use std::env;
use std::panic;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

/// Present in a suite's worker, which runs one part and so has one reason at most.
static REASON: OnceLock<Mutex<Option<String>>> = OnceLock::new();

/// What a skip unwinds with.
pub(crate) struct Skipped;

/// Ends this run of a law, and marks the law as skipped for `reason`.
///
/// A failure before the skip, in another schedule or in another part still fails
/// the law. A plain `#[test]` has no such verdict, so there this panics.
#[track_caller]
pub fn skip(reason: impl Into<String>) -> ! {
    let Some(recorded) = REASON.get() else {
        panic!("only a #[law] can be skipped: {}", reason.into());
    };
    *recorded.lock().unwrap_or_else(PoisonError::into_inner) = Some(reason.into());
    panic::resume_unwind(Box::new(Skipped))
}

/// The path of the program `name`. Skips the law if it is not on `PATH`.
#[track_caller]
pub fn require_program(name: &str) -> PathBuf {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    let folders = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&folders).map(|folder| folder.join(&file));
    match candidates.find(|path| is_executable(path)) {
        Some(path) => path,
        None => skip(format!("{name} is not on PATH")),
    }
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| {
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&file) & 0o111 == 0 {
            return false;
        }
        file.is_file()
    })
}

/// Lets this process skip, and takes the reason of any skip since the last call.
pub(crate) fn take_reason() -> Option<String> {
    let recorded = REASON.get_or_init(Mutex::default);
    recorded
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .take()
}
