//! Ctrl-C.
//!
//! Invariant: an interrupted command leaves no process and no working copy. Its
//! processes are in groups of their own, which the terminal does not signal.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use racelaw_seams::{Interruptible, Processes};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::failure::Failure;

pub struct Interrupt(Interruptible);

impl Interrupt {
    pub fn watch() -> Result<Self, Failure> {
        let processes = Interruptible::default();
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, processes.0.clone())?;
        }
        Ok(Self(processes))
    }

    /// Real processes that a signal kills.
    pub fn processes(&self) -> Arc<dyn Processes> {
        Arc::new(self.0.clone())
    }

    pub fn check(&self) -> Result<(), Failure> {
        if self.0.0.load(Ordering::SeqCst) {
            Err(Failure::Interrupted)
        } else {
            Ok(())
        }
    }
}
