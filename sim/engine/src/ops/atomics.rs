//! Atomic cells, explored as sequentially consistent.

use super::stepping::{Start, step_on};
use super::{Identity, Noun, OpKind, Site};

use crate::run::Context;
use crate::world::Detail;

/// The value of an atomic, in the schedule that is using it.
pub fn atomic_value(identity: &Identity) -> Option<u64> {
    let world = &Context::current()?.state().world;
    world.find(identity).map(|object| world[object].value)
}

/// What a step on an atomic found.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    /// The value before the step.
    pub value: u64,
    /// Whether the step should be given to [`describe_result`](super::describe_result).
    pub describe: bool,
}

/// Takes a step on an atomic and gives its value. Each schedule starts from `initial`.
pub fn atomic_step(
    identity: &Identity,
    initial: u64,
    kind: OpKind,
    weak: bool,
    site: Site,
) -> Option<Seen> {
    let (mut world, object) = step_on(identity, Noun::Atomic, Start::With(initial), kind, site)?;
    world[object].weak |= weak;
    let value = world[object].value;
    world.saw(value);
    Some(Seen {
        value,
        describe: world.detail == Detail::Notes,
    })
}

/// Changes the atomic of the step just taken.
pub fn atomic_write(value: u64) {
    if let Some(context) = Context::current() {
        let world = &mut context.state().world;
        let object = world[world.current].op.object;
        if std::mem::replace(&mut world[object].value, value) != value {
            world.changed();
        }
    }
}
