//! Primitives whose data lives outside the engine, and of which it keeps one number.

use super::stepping::{Start, step_on};
use super::{Identity, Noun, OpKind, Site};

use crate::run::Context;
use crate::world::Detail;

/// A number that no other schedule of this process has.
pub fn schedule_number() -> Option<u64> {
    Some(Context::current()?.state().world.first_serial)
}

/// The number that this schedule keeps for a primitive. It starts as 0.
pub fn number_of(identity: &Identity) -> Option<u64> {
    let world = &Context::current()?.state().world;
    Some(world.find(identity).map_or(0, |id| world[id].value))
}

/// Changes that number, as part of a step just taken on the primitive.
pub fn change_number(identity: &Identity, change: impl FnOnce(u64) -> u64) {
    if let Some(context) = Context::current() {
        let world = &mut context.state().world;
        if let Some(id) = world.find(identity) {
            world[id].value = change(world[id].value);
            world.changed();
        }
    }
}

/// Says what the step just taken learned, so that a loop which waits for it to change is seen to wait.
pub fn saw(value: u64) {
    if let Some(context) = Context::current() {
        context.state().world.saw(value);
    }
}

/// Takes a step on a primitive whose data cannot be reset, and whose number counts its `changes`.
/// The search is inconclusive if an earlier schedule used it.
///
/// Says whether the step should be given to [`describe_result`](super::describe_result).
pub fn visit(identity: &Identity, noun: Noun, kind: OpKind, changes: bool, site: Site) -> bool {
    let Some((mut world, object)) = step_on(identity, noun, Start::Never, kind, site) else {
        return false;
    };
    // Steps on a count of handles commute, so they must not learn of one another.
    if !matches!(kind, OpKind::Share | OpKind::Unshare) {
        let version = world[object].value;
        world.saw(version);
        world[object].value += u64::from(changes);
    }
    if changes {
        world.changed();
    }
    world.detail == Detail::Notes
}
