//! A failure, and how it is printed.

use std::fmt;
use std::time::Duration;

use crate::{Place, Token};

/// How a schedule failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FailureKind {
    /// A panic reached the top of a task.
    Panic,
    /// No task could run, and no timer was set.
    Deadlock,
    /// Tasks kept running, with fair turns, until the step limit.
    Livelock,
    /// The body returned, and left a task that could not finish.
    Leak,
    /// A task overflowed its stack.
    StackOverflow,
    /// A task blocked its thread outside the simulation.
    Blocked,
}

/// What a step is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// A task starts, ends, yields, or is spawned, joined or woken.
    Task,
    /// A lock.
    Lock,
    /// An atomic.
    Atomic,
    /// A condition variable or a barrier.
    Signal,
    /// A channel.
    Message,
    /// A sleep.
    Time,
    /// An explicit choice.
    Choice,
    /// An injected fault or stall.
    Fault,
    /// A line of the body's own, such as a gate's.
    Note,
}

/// Why a step stands out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// Its task could have gone on, and another ran instead.
    Preempted,
    /// A fault was injected.
    Fault,
    /// The task panicked here.
    Panicked,
}

/// One line of a failure's trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The step's number in its schedule, from 1. A note has the number of the step before it.
    pub number: usize,
    /// The name of its task.
    pub task: String,
    /// What the task did.
    pub text: String,
    /// Where it did so.
    pub place: Option<Place>,
    /// The virtual time since the schedule began.
    pub time: Duration,
    /// The locks that the task holds afterwards.
    pub held: Vec<String>,
    /// What the step is about.
    pub topic: Topic,
    /// Why it stands out, if it does.
    pub mark: Option<Mark>,
    /// Whether it is one of the few that the printed explanation shows.
    pub matters: bool,
}

/// A schedule that failed, shrunk and explained.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub(crate) kind: FailureKind,
    pub(crate) headline: String,
    pub(crate) message: String,
    pub(crate) location: Option<Place>,
    pub(crate) steps: Vec<Step>,
    pub(crate) length: usize,
    pub(crate) preemptions: usize,
    pub(crate) token: Token,
}

impl Failure {
    /// How the schedule failed.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// The panic's message, or the account of who waits for what.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where the panic was raised, or where the first task to blame stands.
    pub fn location(&self) -> Option<&Place> {
        self.location.as_ref()
    }

    /// The trace. That of a very long schedule keeps its beginning and its end.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The word that replays this schedule.
    pub fn token(&self) -> &Token {
        &self.token
    }

    /// Replaces the token with one that also names a generated input; see [`Token::with_input`].
    #[must_use]
    pub fn with_input(self, input: impl Into<Vec<u8>>) -> Self {
        Self {
            token: self.token.with_input(input),
            ..self
        }
    }

    /// How often a task that could have gone on was switched away from.
    pub fn preemptions(&self) -> usize {
        self.preemptions
    }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline)?;
        for line in self.message.lines() {
            writeln!(f, "{}", format!("  {line}").trim_end())?;
        }
        let shown: Vec<_> = self.steps.iter().filter(|step| step.matters).collect();
        let width = |text: fn(&Step) -> &String, least: usize| {
            shown
                .iter()
                .map(|step| text(step).chars().count())
                .filter(|&width| width <= 56)
                .fold(least, usize::max)
        };
        let (tasks, texts) = (width(|step| &step.task, 4), width(|step| &step.text, 5));
        let numbers = self.length.to_string().len().max(4) + 2;
        if !shown.is_empty() {
            write!(f, "\n{:>numbers$}  {:tasks$}  event\n", "step", "task")?;
        }
        let mut time = Duration::ZERO;
        for step in shown {
            if std::mem::replace(&mut time, step.time) != step.time {
                writeln!(f, "        the clock reads {time:?}")?;
            }
            let place = step
                .place
                .as_ref()
                .map_or_else(String::new, |place| format!("  {place}"));
            let mark = match step.mark {
                Some(Mark::Preempted) => "  <- preempted after this",
                Some(Mark::Fault) => "  <- injected",
                Some(Mark::Panicked) | None => "",
            };
            let line = format!(
                "{:numbers$}  {:tasks$}  {:texts$}{place}{mark}",
                step.number, step.task, step.text
            );
            writeln!(f, "{}", line.trim_end())?;
        }
        write!(
            f,
            "\n  {} in all, with {}",
            counted(self.length, "step"),
            counted(self.preemptions, "preemption")
        )
    }
}
