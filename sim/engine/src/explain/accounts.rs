//! The words for each way that a schedule can fail, or a search can be inconclusive.

use super::Found;
use super::names::Names;
use super::trace::{Holding, track_locks};
use crate::op::{ObjectId, Op, OpKind, TaskId};
use crate::run::{Ending, Move, Pending, Runner, Setup};
use crate::world::{Event, Noun, Panic, World};
use crate::{Failure, FailureKind, Place, Step, Token};

const MOST_TASKS_LISTED: usize = 10;
const USUAL_CAUSES: &str = "The usual causes are HashMap order, the wall clock, unseeded randomness and state kept between runs";

pub(super) struct Account {
    pub kind: FailureKind,
    headline: String,
    message: String,
    location: Option<Place>,
    pub blamed: Vec<TaskId>,
}

impl Account {
    pub fn into_failure(
        self,
        steps: Vec<Step>,
        length: usize,
        preemptions: usize,
        token: Token,
    ) -> Failure {
        let Self {
            kind,
            headline,
            message,
            location,
            ..
        } = self;
        Failure {
            kind,
            headline,
            message,
            location,
            steps,
            length,
            preemptions,
            token,
        }
    }
}

const NO_RUNTIME: &str = "A simulation has no real runtime. Take tasks and timers from `racelaw::tokio` \
    (feature `tokio`), and put sockets and files behind `racelaw::net` and `racelaw::disk`.";

pub(super) fn panic(names: &Names, panic: &Panic) -> Account {
    let at = panic
        .place
        .as_ref()
        .map_or_else(String::new, |place| format!(" at {place}"));
    Account {
        kind: FailureKind::Panic,
        headline: format!("{} panicked{at}:", names.task(panic.task)),
        message: if panic.message.contains("Tokio 1.x runtime") {
            format!("{}\n{NO_RUNTIME}", panic.message)
        } else {
            panic.message.clone()
        },
        location: panic.place.clone(),
        blamed: vec![panic.task],
    }
}

/// Who holds which lock at the end of a schedule.
struct Holders<'a> {
    world: &'a World,
    held: Vec<Vec<Holding>>,
}

impl<'a> Holders<'a> {
    fn of(world: &'a World) -> Self {
        let mut held = vec![Vec::new(); world.tasks.len()];
        for (step, event) in world.log.events.iter().enumerate() {
            track_locks(&mut held[event.task.index()], step, event);
        }
        Self { world, held }
    }

    fn of_lock(&self, lock: ObjectId) -> impl Iterator<Item = (TaskId, usize)> {
        let holding = move |task: TaskId| {
            self.held[task.index()]
                .iter()
                .find(|held| held.0 == lock)
                .map(|held| (task, held.1))
        };
        self.world.task_ids().filter_map(holding)
    }

    /// The task that `op` waits for, where that is one task.
    fn blocker(&self, op: &Op) -> Option<TaskId> {
        match (op.kind, self.world[op.object].noun) {
            (OpKind::Join, Noun::Task(task)) => Some(task),
            (OpKind::Lock | OpKind::ReadLock, _) => {
                self.of_lock(op.object).next().map(|(task, _)| task)
            }
            _ => None,
        }
    }

    fn cycle(&self, pending: &[Pending]) -> Vec<TaskId> {
        let op_of = |task: TaskId| {
            pending
                .binary_search_by_key(&task, |pending| pending.task)
                .ok()
                .map(|at| &pending[at].op)
        };
        let mut visited = vec![false; self.world.tasks.len()];
        for start in pending {
            let mut trail = Vec::new();
            let mut next = Some(start.task);
            while let Some(task) = next {
                if std::mem::replace(&mut visited[task.index()], true) {
                    match trail.iter().position(|&seen| seen == task) {
                        Some(first) => return trail.split_off(first),
                        None => break,
                    }
                }
                trail.push(task);
                next = op_of(task).and_then(|op| self.blocker(op));
            }
        }
        Vec::new()
    }

    fn lines_for(&self, names: &Names, Pending { task, op, .. }: &Pending) -> String {
        let (events, object) = (&self.world.log.events, names.object(op.object));
        let taken = |step: usize| {
            format!(
                "taken in step {} at {}",
                step + 1,
                Place::from(events[step].op.site)
            )
        };
        let wish = match op.kind {
            OpKind::Lock => format!("waits to lock {object}"),
            OpKind::ReadLock => format!("waits to read-lock {object}"),
            OpKind::Resume if self.world[op.object].noun == Noun::Lock => {
                format!("waits behind a writer to read-lock {object} again")
            }
            OpKind::Join => format!("waits for {object} to end"),
            OpKind::Receive => format!("waits to receive from {object}"),
            OpKind::Sent => format!("waits for room in {object}"),
            OpKind::Sleep => "sleeps".to_owned(),
            OpKind::Park => "waits to be woken".to_owned(),
            _ => format!("waits on {}", names.in_full(op.object)),
        };
        let mut lines = format!("{} {wish} at {}", names.task(*task), Place::from(op.site));
        if matches!(op.kind, OpKind::Lock | OpKind::ReadLock) {
            for (holder, step) in self.of_lock(op.object).take(MOST_TASKS_LISTED) {
                let who = if holder == *task {
                    "it holds that lock itself".into()
                } else {
                    format!("held by {}", names.task(holder))
                };
                lines += &format!("\n  {who}, {}", taken(step));
            }
        } else {
            for &(lock, step) in &self.held[task.index()] {
                lines += &format!("\n  while it holds {}, {}", names.object(lock), taken(step));
            }
        }
        let unheard = |event: &Event| {
            event.op.object == op.object
                && matches!(event.op.kind, OpKind::NotifyOne | OpKind::NotifyAll)
                && !event.changed
        };
        if let Some(step) = events.iter().rposition(unheard) {
            lines += &format!(
                "\n  a lost wake-up: {} notified in step {} at {}, before this wait began",
                names.task(events[step].task),
                step + 1,
                Place::from(events[step].op.site)
            );
        }
        lines
    }
}

fn list(pending: &[&Pending], line: impl Fn(&Pending) -> String) -> String {
    let mut lines: Vec<_> = pending
        .iter()
        .take(MOST_TASKS_LISTED)
        .map(|pending| line(pending))
        .collect();
    if pending.len() > lines.len() {
        lines.push(format!("and {} more", pending.len() - lines.len()));
    }
    lines.join("\n")
}

fn about_tasks(
    kind: FailureKind,
    headline: String,
    message: String,
    ranked: &[&Pending],
) -> Account {
    let location = ranked.first().map(|pending| pending.op.site.into());
    Account {
        kind,
        headline,
        message,
        location,
        blamed: ranked.iter().map(|pending| pending.task).collect(),
    }
}

/// A deadlock, or tasks left behind by the body.
pub(super) fn standstill(
    world: &World,
    names: &Names,
    pending: &[Pending],
    kind: FailureKind,
) -> Account {
    let holders = Holders::of(world);
    let cycle = holders.cycle(pending);
    let mut ranked: Vec<_> = pending.iter().collect();
    ranked.sort_by_key(|pending| {
        (
            !cycle.contains(&pending.task),
            pending.op.kind == OpKind::Join,
        )
    });
    let mut message = list(&ranked, |pending| holders.lines_for(names, pending));
    if cycle.len() > 1 {
        let round: Vec<_> = cycle
            .iter()
            .chain(&cycle[..1])
            .map(|&task| names.task(task))
            .collect();
        message += &format!("\nthe cycle: {}", round.join(" -> "));
    }
    let headline = match (kind, pending.len()) {
        (FailureKind::Deadlock, _) => "deadlock: no task can run".into(),
        (_, 1) => "the body returned with a task left running".into(),
        (_, count) => format!("the body returned with {count} tasks left running"),
    };
    about_tasks(kind, headline, message, &ranked)
}

pub(super) fn livelock(
    world: &World,
    names: &Names,
    pending: &[Pending],
    max_steps: u32,
) -> Account {
    let holders = Holders::of(world);
    let mut ranked: Vec<_> = pending.iter().collect();
    ranked.sort_by_key(|pending| !pending.enabled);
    let line = |pending: &Pending| match pending.enabled {
        true => format!(
            "{} is still running at {}",
            names.task(pending.task),
            Place::from(pending.op.site)
        ),
        false => holders.lines_for(names, pending),
    };
    let message = list(&ranked, line)
        + "\nSteps take no virtual time, so a busy loop that waits for the clock or for a sleeper must sleep too.\n\
           If the body really takes this long, raise `Explorer::max_steps`.";
    let headline = format!(
        "livelock: still not finished after {max_steps} steps, with every task given its turns"
    );
    about_tasks(FailureKind::Livelock, headline, message, &ranked)
}

pub(super) fn stuck(
    setup: &Setup,
    kind: FailureKind,
    task: &str,
    last: Option<(&str, Place)>,
) -> Account {
    let (headline, advice) = match kind {
        FailureKind::StackOverflow => (
            format!(
                "stack overflow: {task} used up its {} KiB",
                setup.stack_size / 1024
            ),
            "If the recursion ends, raise `Explorer::stack_size`.",
        ),
        _ => (
            format!(
                "{task} is blocked outside the simulation: no step in {:?}",
                setup.watchdog.unwrap_or_default()
            ),
            "It may be waiting on a lock, channel or thread of std's: use racelaw's instead.\n\
             If it is only slow, raise `Explorer::watchdog`.",
        ),
    };
    let step = last.as_ref().map_or_else(String::new, |(action, place)| {
        format!("its last step: {action} at {place}\n")
    });
    Account {
        kind,
        headline,
        message: step + advice,
        location: last.map(|(_, place)| place),
        blamed: Vec::new(),
    }
}

/// An object and where it was made.
pub(crate) fn describe_object(world: &World, object: ObjectId) -> String {
    format!(
        "{} (made at {})",
        Names::of(world).in_full(object),
        Place::from(world[object].origin)
    )
}

pub(crate) fn describe_outlived(world: &World, lock: ObjectId) -> String {
    format!(
        "{} outlives a schedule, so its data cannot start fresh in the next; \
         make it inside the body, or put it in a `racelaw::sync::LazyLock`",
        describe_object(world, lock)
    )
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
