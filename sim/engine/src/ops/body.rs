//! What a body can ask of the search, and tell it.

use std::panic::Location;

use super::{OpKind, Site};
use crate::op::{ObjectId, Op};
use crate::rng::mix;
use crate::run::Context;
use crate::world::{Detail, World};

/// The most alternatives that one choice may have.
const MAX_WAYS: usize = 1 << 24;

/// Whether the caller runs inside a simulation.
#[inline]
pub fn is_simulated() -> bool {
    Context::current().is_some()
}

#[track_caller]
fn choice(context: &Context, kind: OpKind, ways: usize, site: Site) -> usize {
    assert!(
        (1..=MAX_WAYS).contains(&ways),
        "a choice needs from 1 to {MAX_WAYS} alternatives, not {ways}"
    );
    let mut state = context.state();
    let me = state.world.current;
    state.world[me].ways = ways as u32;
    let world = &mut context
        .step(state, Op::new(kind, ObjectId::NONE, site))
        .world;
    world.changed();
    world[me].value as usize
}

/// A number below `ways`. A proof tries each, and a failure shrinks towards 0.
/// Outside a simulation it is 0.
///
/// # Panics
/// If `ways` is 0 or more than 2²⁴.
#[track_caller]
pub fn choose(ways: usize) -> usize {
    choose_at(ways, Location::caller())
}

/// As [`choose`], on behalf of the code at `site`.
#[track_caller]
pub fn choose_at(ways: usize, site: Site) -> usize {
    match Context::current() {
        Some(context) => choice(context, OpKind::Choose, ways, site),
        None => 0,
    }
}

/// Whether the fault called `name` happens here. The search injects at most as many
/// faults into one schedule as its budget allows, and none outside a simulation.
#[track_caller]
pub fn fault(name: &str) -> bool {
    fault_among(&[name]).is_some()
}

/// Which one of these faults happens here, if any does. See [`fault`].
#[track_caller]
pub fn fault_among(names: &[&str]) -> Option<usize> {
    let context =
        Context::current().filter(|context| context.state().world.conditions.faults > 0)?;
    let index =
        choice(context, OpKind::Fault, names.len() + 1, Location::caller()).checked_sub(1)?;
    describe_result(|| format!("{:?}", names[index]));
    Some(index)
}

/// Adds a line to the trace of a failure. `text` is called only for the schedule
/// that is being explained, so it must not lock, send or take any other step.
pub fn note(text: impl FnOnce() -> String) {
    Context::write_down(text, |log| &mut log.notes);
}

/// Adds to the description of the step just taken.
pub fn describe_result(text: impl FnOnce() -> String) {
    Context::write_down(text, |log| &mut log.results);
}

/// Declares a situation that the search must reach. If `happened` is false in
/// every call of every schedule, the verdict is inconclusive.
pub fn sometimes(label: &str, happened: bool) {
    with_running_world(|world| world.tallies.situation(label, happened));
}

/// Reports a figure. The outcome gives the least and the most over all schedules.
pub fn count(label: &str, figure: u64) {
    with_running_world(|world| world.tallies.count(label, figure));
}

fn with_running_world(action: impl FnOnce(&mut World)) {
    if let Some(mut state) = Context::current()
        .map(Context::state)
        .filter(|state| !state.world.abandoned)
    {
        action(&mut state.world);
    }
}

/// The running task's next random number. It follows from the seed and the task, never from the order of steps.
pub fn entropy() -> Option<u64> {
    let world = &mut Context::current()?.state().world;
    world.drew_entropy = true;
    let (me, seed) = (world.current, world.conditions.entropy);
    let task = &mut world[me];
    task.draws += 1;
    Some(mix(mix(task.lineage, seed.into()), task.draws.into()))
}

/// Whether this schedule is being run in order to explain it.
pub fn is_describing() -> bool {
    Context::current().is_some_and(|context| context.state().world.detail == Detail::Notes)
}
