//! The words for each way that a search can be inconclusive.

use super::names::Names;
use crate::Place;
use crate::op::{Move, ObjectId, Op};
use crate::run::{Ending, Found, Runner};
use crate::world::{Event, World};

const USUAL_CAUSES: &str = "The usual causes are HashMap order, the wall clock, unseeded randomness and state kept between runs";

/// An object and where it was made.
pub(crate) fn describe_object(world: &World, object: ObjectId) -> String {
    format!(
        "{} (made at {})",
        Names::of(world).in_full(object),
        Place::from(world[object].origin)
    )
}

/// Why the schedule just run shows nothing about the body, if that is how it ended.
pub(crate) fn describe_no_verdict(ending: &Ending, world: &World) -> Option<String> {
    Some(match ending {
        Ending::Outlived(object) => format!(
            "{} outlives a schedule, so its data cannot start fresh in the next; \
             make it inside the body, or put it in a `racelaw::sync::LazyLock`",
            describe_object(world, *object)
        ),
        Ending::HeldOutside(object) => format!(
            "{} is in use by a thread outside this schedule; make it inside the body",
            describe_object(world, *object)
        ),
        Ending::NoStack(error) => format!(
            "there is no room for a task's stack ({error}); lower its `stack_size`, or run fewer tasks at once"
        ),
        Ending::Strayed => "the body started a real thread that used a primitive of racelaw's, and no schedule covers that; \
             start it with `racelaw::thread` in place of `std::thread`"
            .to_owned(),
        _ => return None,
    })
}

/// Says that one schedule took `before` as a step, and later `now`.
pub(crate) fn describe_difference(step: u32, before: Option<Op>, now: Option<Op>) -> String {
    let [before, now] = [before, now].map(|op| match op {
        Some(op) => format!("\"{}\" at {}", op.kind.verb(), Place::from(op.site)),
        None => "missing".to_owned(),
    });
    let now = if now == before {
        "the same on another object, or it had to wait".to_owned()
    } else {
        now
    };
    let step = step + 1;
    format!(
        "the body is not deterministic: under one schedule, step {step} was {before} and then {now}. {USUAL_CAUSES}"
    )
}

/// Compares the schedule just run with an earlier run of the same choices.
pub(crate) fn first_difference(before: &[Event], runner: &mut Runner) -> Option<String> {
    let pending = std::mem::take(&mut runner.pending);
    let now = &runner.world().log.events;
    let same = before
        .iter()
        .zip(now)
        .take_while(|(a, b)| a.op.repeats(&b.op) && a.ways == b.ways)
        .count();
    if same == before.len() && pending.is_empty() {
        return None;
    }
    let task = before.get(same).map(|event| event.task);
    let instead = pending
        .iter()
        .find(|pending| task.is_none_or(|task| task == pending.task))
        .map(|pending| pending.op);
    let now = now.get(same).map(|event| event.op).or(instead);
    Some(describe_difference(
        same as u32,
        before.get(same).map(|event| event.op),
        now,
    ))
}

/// Says that `found` failed once, and did not in the run just made.
pub(super) fn describe_unrepeatable(runner: &mut Runner, found: &Found) -> String {
    let steps = found
        .moves
        .iter()
        .filter(|made| matches!(made, Move::Task(_)))
        .count();
    let step = match &found.ending {
        Ending::Panicked(panic) => panic.steps,
        _ => steps as u32,
    };
    let step = step.min(runner.world().steps + 1);
    let what = match &found.ending {
        Ending::Panicked(panic) => {
            let at = panic
                .place
                .as_ref()
                .map_or_else(String::new, |place| format!(" at {place}"));
            format!(
                "panicked{at} ({})",
                panic.message.lines().next().unwrap_or_default()
            )
        }
        Ending::Livelock => "never ended".to_owned(),
        _ => "left tasks waiting for ever".to_owned(),
    };
    format!(
        "the body is not deterministic: one schedule {what}, and when run again it differed by step {step}. {USUAL_CAUSES}"
    )
}
