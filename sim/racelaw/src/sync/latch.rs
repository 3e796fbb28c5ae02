//! What `Once`, `OnceLock` and `LazyLock` share: a number that each schedule sets once.
//!
//! Invariant: the number is 0 until it is set, and is set only under the gate. Once it is
//! set, every use is a read, so tasks that share a static do not multiply orders.

use std::panic::Location;
use std::sync::PoisonError;

use racelaw_engine::ops::{self, Identity, Noun, OpKind};

use super::{Condvar, Mutex};

pub(super) struct Latch {
    pub identity: Identity,
    gate: Mutex<()>,
    was_set: Condvar,
}

impl Latch {
    #[track_caller]
    pub const fn new() -> Self {
        Self {
            identity: Identity::new(""),
            gate: Mutex::new(()),
            was_set: Condvar::new(),
        }
    }

    /// Whether the caller is outside a simulation, and is to use std's cell.
    #[track_caller]
    pub fn is_outside() -> bool {
        let is_outside = !ops::is_simulated();
        if is_outside {
            ops::refuse_stray(OpKind::Load, Location::caller());
        }
        is_outside
    }

    /// The number, with no step. `None` outside a simulation.
    pub fn peek(&self) -> Option<u64> {
        ops::number_of(&self.identity)
    }

    #[track_caller]
    fn step(&self, kind: OpKind) {
        ops::step(
            &self.identity,
            Noun::Object,
            kind,
            false,
            Location::caller(),
        );
    }

    /// Takes a step that reads the number. `None` outside a simulation.
    #[track_caller]
    pub fn read(&self) -> Option<u64> {
        self.step(OpKind::Load);
        let number = self.peek()?;
        // The number itself differs from one schedule to the next.
        ops::saw((number != 0).into());
        ops::describe_result(|| if number == 0 { "not set" } else { "set" }.into());
        Some(number)
    }

    /// The number, which `init` makes if no task has. It is told whether an earlier one panicked.
    #[track_caller]
    pub fn get_or_set(&self, init: impl FnOnce(bool) -> u64) -> u64 {
        let is_set = |number: &u64| *number != 0;
        if let Some(number) = self.read().filter(is_set) {
            return number;
        }
        let gate = self.gate.lock();
        if let Some(number) = self.peek().filter(is_set) {
            return number;
        }
        let mut waiters = Waiters(&self.was_set, true);
        let number = init(gate.is_err());
        waiters.1 = false;
        self.step(OpKind::Store);
        ops::change_number(&self.identity, |_| number);
        self.was_set.notify_all();
        number
    }

    /// Waits for the number. Gives 0 if `minds_poison` and an initialiser has panicked.
    #[track_caller]
    pub fn wait(&self, minds_poison: bool) -> u64 {
        let mut gate = self.gate.lock();
        while self.peek() == Some(0) && !(minds_poison && gate.is_err()) {
            gate = self
                .was_set
                .wait(gate.unwrap_or_else(PoisonError::into_inner));
        }
        self.peek().unwrap_or_default()
    }
}

/// Wakes the waiters if it is dropped while its flag is up, as when an initialiser panics.
struct Waiters<'a>(&'a Condvar, bool);

impl Drop for Waiters<'_> {
    fn drop(&mut self) {
        if self.1 {
            self.0.notify_all();
        }
    }
}
