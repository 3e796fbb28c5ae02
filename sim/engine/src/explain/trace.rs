//! Turning the log of a schedule into the lines of a trace.

use std::ops::Range;
use std::time::Duration;

use super::names::Names;
use super::waits::track_locks;
use super::{accounts, relevance};
use crate::op::{OpKind, TaskId};
use crate::run::{Ending, Runner, Setup};
use crate::world::{Event, Noun, Panic, World};
use crate::{Failure, FailureKind, Mark, Place, Step, Token, Topic};

/// A longer trace keeps half of this from each end.
const MOST_STEPS: usize = 50_000;
/// A livelock's trace keeps only this many, since the rest repeat.
const MOST_LIVELOCK_STEPS: usize = 400;

fn topic(world: &World, event: &Event) -> Topic {
    match (event.op.kind, world[event.op.object].noun) {
        (OpKind::Fault | OpKind::Stall, _) => Topic::Fault,
        (OpKind::Choose, _) => Topic::Choice,
        (OpKind::Sleep | OpKind::Unstall, _) => Topic::Time,
        (_, Noun::Lock | Noun::Queue) => Topic::Lock,
        (_, Noun::Atomic) => Topic::Atomic,
        (_, Noun::Condvar | Noun::Barrier) => Topic::Signal,
        (_, Noun::Channel) => Topic::Message,
        _ => Topic::Task,
    }
}

/// Whether a step would tell a reader nothing.
pub(super) fn is_silent(world: &World, event: &Event) -> bool {
    match event.op.kind {
        // The lock's own steps tell the story, unless the task was turned away here.
        _ if world[event.op.object].noun == Noun::Queue => event.lock_change() != 0,
        OpKind::Fault | OpKind::Stall => event.value == 0,
        kind => matches!(
            kind,
            OpKind::Poll | OpKind::Take | OpKind::Adopt | OpKind::Open
        ),
    }
}

fn text(world: &World, names: &Names, step: usize, event: &Event) -> String {
    let (kind, object) = (event.op.kind, names.object(event.op.object));
    let results = &world.log.results;
    let result = results.get(results.partition_point(|&(at, _)| (at as usize) < step));
    let result = result
        .filter(|&&(at, _)| at as usize == step)
        .map(|(_, result)| result.as_str());
    let verb = kind.verb();
    match (kind, result) {
        (OpKind::Fault, Some(name)) => format!("{verb} {name}"),
        (OpKind::Choose, _) => format!("{verb} {} of 0..{}", event.value, event.ways),
        (
            OpKind::Exit
            | OpKind::Finish
            | OpKind::Complete
            | OpKind::Park
            | OpKind::Poll
            | OpKind::Yield,
            _,
        ) => verb.to_owned(),
        (OpKind::TryLock | OpKind::TryReadLock, _) => {
            format!(
                "{verb} {object}: {}",
                if event.after == event.before {
                    "busy"
                } else {
                    "taken"
                }
            )
        }
        (OpKind::NotifyOne | OpKind::NotifyAll, _) if !event.changed => {
            format!("{verb} {object}: there are none")
        }
        (_, Some(result)) => format!("{verb} {object}: {result}"),
        (_, None) => format!("{verb} {object}").trim_end().to_owned(),
    }
}

/// Some steps of the schedule just run, each as a line of its own.
pub(super) fn lines_of(runner: &mut Runner, steps: Range<usize>) -> Vec<String> {
    let world = &*runner.world();
    let names = Names::of(world);
    let line = |(step, event): (usize, &Event)| {
        format!(
            "{} {} at {}",
            names.task(event.task),
            text(world, &names, step, event),
            Place::from(event.op.site)
        )
    };
    world
        .log
        .events
        .iter()
        .enumerate()
        .skip(steps.start)
        .take(steps.len())
        .map(line)
        .collect()
}

fn steps(
    world: &World,
    names: &Names,
    focus: &relevance::Focus<'_>,
    most: usize,
    panic: Option<&Panic>,
) -> Vec<Step> {
    let log = &world.log;
    let (relevant, preempted) = relevance::select(world, focus);
    let mut held = vec![Vec::new(); world.tasks.len()];
    let (mut ticks, mut notes) = (log.ticks.iter().peekable(), log.notes.iter().peekable());
    let (mut steps, mut time) = (Vec::new(), Duration::ZERO);
    for (index, event) in log.events.iter().enumerate() {
        track_locks(&mut held[event.task.index()], index, event);
        while let Some(&(_, now)) = ticks.next_if(|&&(step, _)| step as usize <= index) {
            time = Duration::from_nanos(now);
        }
        let kept = relevant[index] || index < most / 2 || index + most / 2 >= log.events.len();
        let line = |text, place, topic, mark, matters| Step {
            number: index + 1,
            task: names.task(event.task).to_owned(),
            text,
            place,
            time,
            held: held[event.task.index()]
                .iter()
                .filter(|&&(lock, _)| world[lock].noun != Noun::Queue)
                .map(|&(lock, _)| names.object(lock).to_owned())
                .collect(),
            topic,
            mark,
            matters,
        };
        if kept && !is_silent(world, event) {
            let topic = topic(world, event);
            let mark = preempted[index]
                .then_some(Mark::Preempted)
                .or((topic == Topic::Fault).then_some(Mark::Fault));
            let place = Some(event.op.site.into()).filter(|_| {
                !matches!(event.op.kind, OpKind::Start | OpKind::Finish | OpKind::Exit)
            });
            steps.push(line(
                text(world, names, index, event),
                place,
                topic,
                mark,
                relevant[index],
            ));
        }
        while let Some((_, note)) = notes.next_if(|&&(step, _)| step as usize <= index) {
            let recent = notes.len() < relevance::MOST_NOTES;
            if kept || recent {
                steps.push(line(
                    note.replace('\n', " "),
                    None,
                    Topic::Note,
                    None,
                    recent,
                ));
            }
        }
        if let Some(panic) = panic.filter(|panic| panic.steps as usize == index + 1) {
            steps.push(line(
                "panics".into(),
                panic.place.clone(),
                Topic::Task,
                Some(Mark::Panicked),
                true,
            ));
        }
    }
    super::fold::fold_holds_into_notes(steps)
}

/// Explains the schedule just run, which failed with `ending`.
pub(super) fn failure(
    runner: &mut Runner,
    ending: &Ending,
    preemptions: &[(u32, TaskId)],
    token: Token,
) -> Failure {
    let (pending, max_steps) = (std::mem::take(&mut runner.pending), runner.setup.max_steps);
    let world = &*runner.world();
    let names = Names::of(world);
    let panic = match ending {
        Ending::Panicked(panic) => Some(&**panic),
        _ => None,
    };
    let account = match (panic, ending) {
        (Some(panic), _) => accounts::panic(&names, panic),
        (_, Ending::Livelock) => accounts::livelock(world, &names, &pending, max_steps),
        (_, Ending::Leak) => accounts::standstill(world, &names, &pending, FailureKind::Leak),
        _ => accounts::standstill(world, &names, &pending, FailureKind::Deadlock),
    };
    let end = panic.map_or(world.steps, |panic| panic.steps.min(world.steps)) as usize;
    let blamed: Vec<_> = pending
        .iter()
        .filter(|pending| account.blamed.contains(&pending.task))
        .map(|pending| pending.op)
        .collect();
    let waited_for = if panic.is_some() { &[] } else { &blamed[..] };
    let focus = relevance::Focus {
        tasks: &account.blamed,
        waited_for,
        preemptions,
        end,
    };
    let most = if account.kind == FailureKind::Livelock {
        MOST_LIVELOCK_STEPS
    } else {
        MOST_STEPS
    };
    let steps = steps(world, &names, &focus, most, panic);
    account.into_failure(steps, world.steps as usize, preemptions.len(), token)
}

/// Explains the schedule just run, which was halted where `task` would have got stuck.
pub(super) fn stuck_failure(
    runner: &mut Runner,
    kind: FailureKind,
    task: TaskId,
    preemptions: &[(u32, TaskId)],
    token: Token,
) -> Failure {
    let setup = runner.setup.clone();
    let Some(last) = runner
        .pending
        .iter()
        .find(|pending| pending.task == task)
        .map(|pending| pending.op)
    else {
        return bare_stuck_failure(&setup, kind, task, token);
    };
    let world = &*runner.world();
    let names = Names::of(world);
    let action = format!("{} {}", last.kind.verb(), names.object(last.object));
    let account = accounts::stuck(
        &setup,
        kind,
        names.task(task),
        world[task].stack_size,
        Some((action.trim_end(), last.site.into())),
    );
    let focus = relevance::Focus {
        tasks: &[task],
        waited_for: &[],
        preemptions,
        end: world.steps as usize,
    };
    let steps = steps(world, &names, &focus, MOST_STEPS, None);
    account.into_failure(steps, world.steps as usize + 1, preemptions.len(), token)
}

/// For a stuck schedule that cannot be run again.
pub(super) fn bare_stuck_failure(
    setup: &Setup,
    kind: FailureKind,
    task: TaskId,
    token: Token,
) -> Failure {
    let name = if task == TaskId::MAIN {
        "main".to_owned()
    } else {
        format!("spawned task {}", task.0)
    };
    accounts::stuck(setup, kind, &name, 0, None).into_failure(
        Vec::new(),
        token.length as usize,
        0,
        token,
    )
}
