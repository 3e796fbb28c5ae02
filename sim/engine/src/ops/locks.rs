//! Locks, exclusive and shared.

use super::stepping::{Start, step_on};
use super::{Identity, Noun, OpKind, Site};
use crate::op::{HELD, Op, READER, guard};
use crate::run::{Context, Ending};

/// What came of asking for a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acquired {
    /// The task holds it.
    Held,
    /// The task holds it, and an earlier holder panicked.
    Poisoned,
    /// It was tried, and another task holds it.
    Busy,
}

/// Takes a `Lock`, `ReadLock`, `TryLock` or `TryReadLock` step.
///
/// The data of a lock cannot be reset, so one that `has_data` must be new in this schedule.
pub fn acquire(
    identity: &Identity,
    noun: Noun,
    kind: OpKind,
    has_data: bool,
    site: Site,
) -> Option<Acquired> {
    let start = if has_data {
        Start::Never
    } else {
        Start::With(0)
    };
    let (mut world, object) = step_on(identity, noun, start, kind, site)?;
    let lock = &world[object];
    let (shut, held) = match kind {
        OpKind::ReadLock | OpKind::TryReadLock => (guard::WRITER, lock.state + READER),
        _ => (guard::ANY, HELD),
    };
    if lock.state & shut != 0 {
        world.saw(u64::MAX);
        return Some(Acquired::Busy);
    }
    // Abandoning a schedule must not make its destructors panic.
    let (version, poisoned) = (lock.value, lock.poisoned && !world.abandoned);
    world.saw(version);
    world.set_state(object, held);
    Some(if poisoned {
        Acquired::Poisoned
    } else {
        Acquired::Held
    })
}

/// Gives up a task that holds a lock in the simulation and finds it held outside, by another thread.
pub fn held_outside(identity: &Identity, site: Site) -> ! {
    let context = Context::current().expect("the lock was acquired in a simulation");
    let object = context.state().world.resolve(identity, Noun::Lock, 0);
    context.end_schedule(Ending::HeldOutside(object), object, site);
    context.leak_task()
}

/// Takes an `Unlock` or `ReadUnlock` step. `wrote` says that the data was borrowed mutably.
pub fn release(identity: &Identity, kind: OpKind, wrote: bool, poison: bool, site: Site) {
    let Some(context) = Context::current() else {
        return;
    };
    let state = context.state();
    let Some(object) = state.world.find(identity) else {
        return;
    };
    let world = &mut context.step(state, Op::new(kind, object, site)).world;
    let lock = &mut world[object];
    lock.poisoned |= poison;
    lock.value += u64::from(wrote);
    let left = if kind == OpKind::Unlock {
        0
    } else {
        lock.state.saturating_sub(READER)
    };
    world.activity.lock_writes += u32::from(wrote);
    world.set_state(object, left);
}

/// Takes a step that reads whether a lock is poisoned, and clears that if asked to.
pub fn poison_step(identity: &Identity, clear: bool, site: Site) -> Option<bool> {
    let kind = if clear { OpKind::Store } else { OpKind::Load };
    let (mut world, object) = step_on(identity, Noun::Lock, Start::With(0), kind, site)?;
    let poisoned = world[object].poisoned;
    world[object].poisoned &= !clear;
    world.saw(poisoned.into());
    Some(poisoned)
}

/// Whether a lock that the caller owns outright was poisoned in this schedule.
pub fn was_poisoned(identity: &Identity) -> bool {
    Context::current().is_some_and(|context| {
        let world = &context.state().world;
        !world.abandoned
            && world
                .find(identity)
                .is_some_and(|object| world[object].poisoned)
    })
}
