//! The step on a primitive, with which most of the others begin.

use std::cell::RefMut;

use super::{Identity, Noun, OpKind, Site};
use crate::op::{ObjectId, Op};
use crate::run::{Context, Ending, refuse_stray};
use crate::world::World;

/// How a primitive that is older than the schedule starts it.
#[derive(Clone, Copy)]
pub(super) enum Start {
    /// Afresh, since the engine keeps all of its state. This is its first value.
    With(u64),
    /// It cannot, since it has data of its own. The search is then inconclusive.
    Never,
}

/// The simulation in which to take a step that another task could notice.
#[inline(always)]
pub(super) fn context_for(kind: OpKind, site: Site) -> Option<&'static Context> {
    let context = Context::current();
    if context.is_none() {
        refuse_stray(kind, site);
    }
    context
}

/// Takes a step, and gives the world and the primitive's object. Outside a simulation it gives `None`.
#[inline(always)]
pub(super) fn step_on(
    identity: &Identity,
    noun: Noun,
    start: Start,
    kind: OpKind,
    site: Site,
) -> Option<(RefMut<'static, World>, ObjectId)> {
    let context = context_for(kind, site)?;
    let mut state = context.state();
    let value = match start {
        Start::With(value) => value,
        Start::Never => 0,
    };
    let object = state.world.resolve(identity, noun, value);
    if matches!(start, Start::Never) && state.world[object].outlived && !state.world.abandoned {
        drop(state);
        context.end_schedule(Ending::Outlived(object), object, site);
        state = context.state();
    }
    let state = context.step(state, Op::new(kind, object, site));
    Some((RefMut::map(state, |state| &mut state.world), object))
}
