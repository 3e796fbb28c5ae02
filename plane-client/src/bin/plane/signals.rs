//! The signals that ask the command to stop.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

/// Completes at the first SIGINT or SIGTERM. From this call on, neither one ends the process.
pub fn first() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
