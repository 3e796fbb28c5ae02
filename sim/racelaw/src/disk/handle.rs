//! The disk as a simulation sees it: steps, faults and restarts.
//!
//! Invariant: an operation takes effect all at once, under the disk's lock. Once
//! the power has failed, no handle from before it can read or change anything.

use std::fmt;
use std::io::{self, ErrorKind};
use std::sync::{Arc, PoisonError};

use super::tree::{Attempt, Doubt, Stop, Tree};
use super::{Action, Fault, Operation};
use crate::sync::Mutex;

type Hook = dyn Fn(Operation<'_>) -> io::Result<()> + Send + Sync;

struct Machine {
    tree: Tree,
    /// How often the power has failed.
    crashes: u64,
    full: bool,
}

struct Shared {
    /// Orders the operations in the search's eyes, and counts them.
    turn: Mutex<u64>,
    /// Never held across a step.
    machine: std::sync::Mutex<Machine>,
}

/// A handle to a simulated disk. Clones share the disk, and copy the settings.
#[derive(Clone)]
pub struct SimDisk {
    shared: Arc<Shared>,
    crashes_before: u64,
    faults: &'static [Fault],
    hook: Option<Arc<Hook>>,
    is_unscheduled: fn(Operation<'_>) -> bool,
    is_spared: fn(Operation<'_>) -> bool,
}

/// What a fault leaves an operation to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    Whole,
    /// The disk fills up during it.
    Half,
    /// It is a sync that fails, and loses the writes that it was to store.
    Ruin,
}

impl Default for SimDisk {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for SimDisk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut disk = f.debug_struct("SimDisk");
        disk.field("faults", &self.faults).finish_non_exhaustive()
    }
}

fn io_error() -> io::Error {
    io::Error::other("a simulated I/O error")
}

impl SimDisk {
    /// A disk that holds only `/`, and allows every fault.
    #[track_caller]
    pub fn new() -> Self {
        let machine = Machine {
            tree: Tree::new(),
            crashes: 0,
            full: false,
        };
        Self {
            shared: Arc::new(Shared {
                turn: Mutex::named("disk", 0),
                machine: machine.into(),
            }),
            crashes_before: 0,
            faults: Fault::ALL,
            hook: None,
            is_unscheduled: |_| false,
            is_spared: |_| false,
        }
    }

    /// A handle on which the search may inject only these faults.
    #[must_use]
    pub fn with_faults(&self, faults: &'static [Fault]) -> Self {
        Self {
            faults,
            ..self.clone()
        }
    }

    /// A handle for setting up and for checking, on which nothing is injected or intercepted.
    #[must_use]
    pub fn without_faults(&self) -> Self {
        Self {
            hook: None,
            ..self.with_faults(&[])
        }
    }

    /// A handle that calls `hook` before each operation, which fails if that does.
    /// The hook holds no lock, so it may wait at a gate.
    #[must_use]
    pub fn intercepted_by(
        &self,
        hook: impl Fn(Operation<'_>) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            hook: Some(Arc::new(hook)),
            ..self.clone()
        }
    }

    /// A handle on which the operations that `which` picks are no steps of their own.
    /// The law vouches that their order among tasks does not matter, and a proof does not vary it.
    #[must_use]
    pub fn unscheduled(&self, which: fn(Operation<'_>) -> bool) -> Self {
        Self {
            is_unscheduled: which,
            ..self.clone()
        }
    }

    /// A handle on which no fault is injected into the operations that `which` picks.
    #[must_use]
    pub fn sparing(&self, which: fn(Operation<'_>) -> bool) -> Self {
        Self {
            is_spared: which,
            ..self.clone()
        }
    }

    /// Cuts the power, unless it has failed already, and returns a handle to the disk as it comes back.
    #[must_use]
    #[track_caller]
    pub fn restart(&self) -> Self {
        let _turn = self.turn();
        crate::note(|| "restarts the disk".to_owned());
        let mut machine = self.machine();
        machine.crash();
        Self {
            crashes_before: machine.crashes,
            ..self.clone()
        }
    }

    /// Whether the power has failed since this handle was made.
    #[track_caller]
    pub fn has_crashed(&self) -> bool {
        let _turn = self.turn();
        self.machine().crashes != self.crashes_before
    }

    /// Ends [`Fault::Full`].
    #[track_caller]
    pub fn make_room(&self) {
        let _turn = self.turn();
        self.machine().full = false;
    }

    #[track_caller]
    fn turn(&self) -> crate::sync::MutexGuard<'_, u64> {
        let turn = self.shared.turn.lock();
        let mut turn = turn.unwrap_or_else(PoisonError::into_inner);
        *turn += 1;
        turn
    }

    fn machine(&self) -> std::sync::MutexGuard<'_, Machine> {
        let machine = self.shared.machine.lock();
        machine.unwrap_or_else(PoisonError::into_inner)
    }

    fn require_power(&self, machine: &Machine) -> io::Result<()> {
        match machine.crashes == self.crashes_before {
            true => Ok(()),
            false => Err(io::Error::other("the simulated disk has lost power")),
        }
    }

    #[track_caller]
    fn suffer(&self, operation: Operation<'_>) -> io::Result<Effort> {
        let (action, machine) = (operation.action, self.machine());
        self.require_power(&machine)?;
        if machine.full && Fault::Full.strikes(action) {
            return Err(ErrorKind::StorageFull.into());
        }
        drop(machine);
        let strikes = |fault: &&Fault| fault.strikes(action) && self.faults.contains(fault);
        let mut possible = Fault::ALL.iter().filter(strikes);
        let mut names = [""; Fault::ALL.len()];
        let named = names.iter_mut().zip(possible.clone());
        let count = named.map(|(name, fault)| *name = fault.name()).count();
        if count == 0 || (self.is_spared)(operation) {
            return Ok(Effort::Whole);
        }
        match crate::fault_among(&names[..count]).and_then(|chosen| possible.nth(chosen)) {
            None => Ok(Effort::Whole),
            Some(Fault::Crash) => {
                self.machine().crash();
                self.require_power(&self.machine()).map(|()| Effort::Whole)
            }
            Some(Fault::Full) => {
                self.machine().full = true;
                match action {
                    Action::Write => Ok(Effort::Half),
                    _ => Err(ErrorKind::StorageFull.into()),
                }
            }
            Some(Fault::WriteError) if action == Action::Sync && crate::choose(2) == 0 => {
                crate::note(|| "the failed sync loses its writes for good".to_owned());
                Ok(Effort::Ruin)
            }
            Some(Fault::WriteError | Fault::ReadError) => Err(io_error()),
        }
    }

    /// Does `work` as one operation, first deciding each doubt that it meets.
    #[track_caller]
    pub(super) fn perform<T>(
        &self,
        operation: Operation<'_>,
        mut work: impl FnMut(&mut Tree, Effort) -> Attempt<T>,
    ) -> io::Result<T> {
        self.hook.as_ref().map_or(Ok(()), |hook| hook(operation))?;
        let _turn = match (self.is_unscheduled)(operation) {
            true => None,
            false => Some(self.turn()),
        };
        crate::note(|| operation.to_string());
        let effort = self.suffer(operation)?;
        loop {
            let mut machine = self.machine();
            self.require_power(&machine)?;
            let doubt = match work(&mut machine.tree, effort) {
                Ok(_) if effort == Effort::Ruin => return Err(io_error()),
                Ok(value) => return Ok(value),
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::Doubt(doubt)) => doubt,
            };
            drop(machine);
            let choice = crate::choose(match doubt {
                Doubt::Name(_) => 2,
                Doubt::Bytes { ways, .. } => ways,
            });
            let story = self.machine().tree.decide(doubt, choice);
            crate::note(|| story);
        }
    }
}

impl Machine {
    fn crash(&mut self) {
        self.crashes += 1;
        self.tree.crash();
    }
}
