//! `Once`.

use std::fmt;

use super::latch::Latch;

const POISONED: &str = "Once instance has previously been poisoned";

/// As [`std::sync::Once`]. It starts fresh in each schedule, whatever was done with it outside.
pub struct Once {
    latch: Latch,
    real: std::sync::Once,
}

/// As [`std::sync::OnceState`].
#[derive(Debug)]
pub struct OnceState {
    poisoned: bool,
}

impl OnceState {
    /// Whether an earlier call panicked.
    pub fn is_poisoned(&self) -> bool {
        self.poisoned
    }
}

impl Once {
    /// A `Once` that has not run.
    #[track_caller]
    #[expect(clippy::new_without_default, reason = "std's has none")]
    pub const fn new() -> Self {
        Self {
            latch: Latch::new(),
            real: std::sync::Once::new(),
        }
    }

    /// Runs `work` unless some call has, and returns once one has.
    ///
    /// # Panics
    /// If an earlier call panicked.
    #[track_caller]
    pub fn call_once<F: FnOnce()>(&self, work: F) {
        self.call_once_force(|state| {
            assert!(!state.poisoned, "{POISONED}");
            work();
        });
    }

    /// As [`call_once`](Self::call_once), even after a call that panicked.
    #[track_caller]
    pub fn call_once_force<F: FnOnce(&OnceState)>(&self, work: F) {
        let run = |poisoned| work(&OnceState { poisoned });
        if Latch::is_outside() {
            return self.real.call_once_force(|state| run(state.is_poisoned()));
        }
        self.latch.get_or_set(|poisoned| {
            run(poisoned);
            1
        });
    }

    /// Whether some call has finished.
    #[track_caller]
    pub fn is_completed(&self) -> bool {
        let simulated = self.latch.read();
        simulated.map_or_else(|| self.real.is_completed(), |number| number != 0)
    }

    /// Waits until some call has finished.
    ///
    /// # Panics
    /// If a call panics first.
    #[track_caller]
    pub fn wait(&self) {
        if Latch::is_outside() {
            return self.real.wait();
        }
        assert!(self.latch.wait(true) != 0, "{POISONED}");
    }

    /// As [`wait`](Self::wait), through any calls that panic.
    #[track_caller]
    pub fn wait_force(&self) {
        if Latch::is_outside() {
            return self.real.wait_force();
        }
        self.latch.wait(false);
    }
}

impl fmt::Debug for Once {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}
