//! Primitives whose data lives outside the engine, and of which it keeps one number.

use super::{Identity, Noun, Site};

use crate::run::{Context, Ending};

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

/// Makes the search inconclusive if an earlier schedule used this primitive, whose data cannot be reset.
pub fn require_fresh(identity: &Identity, noun: Noun, site: Site) {
    let Some(context) = Context::current() else {
        return;
    };
    let mut state = context.state();
    let object = state.world.resolve(identity, noun, 0);
    if state.world[object].outlived && !state.world.abandoned {
        drop(state);
        context.end_schedule(Ending::Outlived(object), object, site);
    }
}
