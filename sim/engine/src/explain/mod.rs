//! From a failing schedule to a [`Failure`], and from a token back to one.
//!
//! Invariant: an explanation comes from running the schedule again with notes on.
//! So the search formats nothing.

mod accounts;
mod fold;
mod names;
mod reasons;
mod relevance;
mod replay;
mod trace;
mod waits;

pub(crate) use reasons::{
    describe_difference, describe_no_verdict, describe_object, first_difference,
};
pub(crate) use replay::replay;

use crate::op::{Move, TaskId};
use crate::run::{Ending, Found, Runner, Setup, Stuck, supervise};
use crate::schedulers::{Exact, Guided, Recorder};
use crate::shrink::shrink;
use crate::world::{Conditions, Detail};
use crate::{Failure, FailureKind, Token};

/// A failure that does not repeat in this many tries was not caused by its schedule.
const TRIES: usize = 4;

/// Gives the reason why there is no verdict if the failure cannot be repeated.
pub(crate) fn shrink_and_explain(setup: &Setup, found: Found) -> Result<Failure, String> {
    let original = found.clone();
    supervise(setup, move |runner| shrink_on(runner, found))
        .unwrap_or_else(|_| explain_unshrunk(setup, original))
}

/// The same on a worker that is already running, and which may get stuck.
pub(crate) fn shrink_on(runner: &mut Runner, found: Found) -> Result<Failure, String> {
    let unshrunk = explain(runner, &found)?;
    if !runner.setup.shrinks {
        return Ok(unshrunk);
    }
    let smaller = shrink(runner, found);
    Ok(explain(runner, &smaller).unwrap_or(unshrunk))
}

/// For when a smaller candidate got stuck, which is another failure than the one found.
pub(crate) fn explain_unshrunk(setup: &Setup, found: Found) -> Result<Failure, String> {
    supervise(setup, move |runner| explain(runner, &found))
        .unwrap_or_else(|stuck| Ok(explain_stuck(setup, stuck)))
}

fn explain(runner: &mut Runner, found: &Found) -> Result<Failure, String> {
    let mut reason = String::new();
    for _ in 0..TRIES {
        let length = found.moves.len() as u32;
        let mut recorder = Recorder::new(Exact::new(found.moves.clone()), length, false);
        let detail = if matches!(found.ending, Ending::Livelock) {
            Detail::Choices
        } else {
            Detail::Notes
        };
        match runner.run(&mut recorder, found.conditions, detail) {
            Ending::Livelock if detail == Detail::Choices => {
                return Ok(explain_livelock(runner, found, &recorder.departures));
            }
            ending if found.fails_like(&ending, runner) => {
                let token = token_for(
                    runner,
                    &ending,
                    found.conditions,
                    length,
                    recorder.departures,
                );
                return Ok(trace::failure(
                    runner,
                    &ending,
                    &recorder.preemptions,
                    token,
                ));
            }
            ending => match describe_no_verdict(&ending, runner.world()) {
                Some(reason) => return Err(reason),
                None => reason = reasons::describe_unrepeatable(runner, found),
            },
        }
    }
    Err(reason)
}

/// Keeps the shortest beginning of the schedule after which fair turns still never end.
fn explain_livelock(runner: &mut Runner, found: &Found, departures: &[(u32, Move)]) -> Failure {
    let whole = found.moves.len() as u32;
    let beginning = |length: u32| {
        departures
            .iter()
            .copied()
            .take_while(|&(index, _)| index < length)
            .collect::<Vec<_>>()
    };
    let lengths = std::iter::once(0).chain(std::iter::successors(Some(8u32), |length| {
        length.checked_mul(2)
    }));
    let mut never_ends = |&length: &u32| {
        let ending = runner.run(
            &mut Guided::new(beginning(length), length),
            found.conditions,
            Detail::Choices,
        );
        matches!(ending, Ending::Livelock)
    };
    let length = lengths
        .take_while(|&length| length < whole)
        .find(&mut never_ends)
        .unwrap_or(whole);
    let mut recorder = Recorder::new(Guided::new(beginning(length), length), length, false);
    let ending = runner.run(&mut recorder, found.conditions, Detail::Notes);
    let token = token_for(
        runner,
        &Ending::Livelock,
        found.conditions,
        length,
        beginning(length),
    );
    trace::failure(runner, &ending, &recorder.preemptions, token)
}

fn token_for(
    runner: &mut Runner,
    ending: &Ending,
    conditions: Conditions,
    length: u32,
    departures: Vec<(u32, Move)>,
) -> Token {
    let events = &runner.world().log.events;
    // The steps of unwinding are not checked, since code that no longer panics does not take them.
    let checked = match ending {
        Ending::Panicked(panic) => panic.steps,
        _ => length,
    };
    let checked = checked.min(events.len() as u32);
    let marks = events[..checked as usize]
        .chunks(Token::stride(checked))
        .map(Token::mark)
        .collect();
    Token {
        conditions,
        length,
        departures,
        checked,
        marks,
        input: Vec::new(),
    }
}

/// Runs a lost worker's schedule again, up to the step that it never finished.
pub(crate) fn explain_stuck(setup: &Setup, stuck: Stuck) -> Failure {
    let kind = if stuck.overflowed {
        FailureKind::StackOverflow
    } else {
        FailureKind::Blocked
    };
    let last = stuck
        .moves
        .iter()
        .rposition(|made| matches!(made, Move::Task(_)))
        .unwrap_or(0);
    let task = match stuck.moves.get(last) {
        Some(&Move::Task(task)) => task,
        _ => TaskId::MAIN,
    };
    let (moves, conditions, length) = (
        stuck.moves.clone(),
        stuck.conditions,
        stuck.moves.len() as u32,
    );
    let explained = supervise(setup, move |runner| {
        let mut recorder = Recorder::new(Exact::new(moves.clone()), last as u32 + 1, true);
        let ending = runner.run(&mut recorder, conditions, Detail::Notes);
        recorder.departures.extend((0..).zip(moves).skip(last + 1));
        let token = token_for(runner, &ending, conditions, length, recorder.departures);
        trace::stuck_failure(runner, kind, task, &recorder.preemptions, token)
    });
    // The lost worker may still hold the real lock that it was stuck on.
    explained.unwrap_or_else(|_| {
        let departures = (0..).zip(stuck.moves).collect();
        let token = Token {
            conditions,
            length,
            departures,
            checked: 0,
            marks: Vec::new(),
            input: Vec::new(),
        };
        trace::bare_stuck_failure(setup, kind, task, token)
    })
}
