//! The words for each way that a schedule can fail.

use super::names::Names;
use super::waits::{Holders, MOST_TASKS_LISTED};
use crate::op::{OpKind, TaskId};
use crate::run::{Pending, Setup};
use crate::world::{Panic, World};
use crate::{Failure, FailureKind, Place, Step, Token};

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
        + "\nSteps take no virtual time, so a busy loop that waits for the clock must sleep too.\n\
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
    stack_size: usize,
    last: Option<(&str, Place)>,
) -> Account {
    let (headline, advice) = match kind {
        FailureKind::StackOverflow => (
            format!(
                "stack overflow: {task} used up its {} KiB",
                stack_size.max(setup.stack_size) / 1024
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
