//! Shrinking: the same failure with the fewest faults, then preemptions, then steps.
//!
//! Edits to the failing schedule do most of the work at any size. A bounded
//! enumeration then settles the minimum for small bodies.
//!
//! Invariant: a candidate is kept only if it was run and failed in the same way, and
//! the effort is counted in runs and steps, so the result never depends on timing.

mod bounded;
mod edits;
mod segments;

use crate::op::OpKind;
use crate::run::{Ending, Found, Runner};
use crate::schedulers::{Exact, Pick, Scheduler, would_preempt};
use crate::world::{Detail, World};

/// Each stack that a schedule leaks stays mapped, so a body that leaks is not shrunk for long.
const MOST_LEAKS: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    faults: u32,
    preemptions: u32,
    steps: u32,
    values: u64,
}

/// Scores another scheduler's schedule, and halts it once it is clearly no use.
struct Scored<S> {
    inner: S,
    score: Score,
    step_limit: u32,
}

impl<S: Scheduler> Scheduler for Scored<S> {
    fn pick(&mut self, world: &mut World) -> Pick {
        let pick = self.inner.pick(world);
        if let Pick::Task(task) = pick {
            if world.steps >= self.step_limit {
                return Pick::Halt;
            }
            self.score.preemptions += u32::from(task != world.current && would_preempt(world));
        }
        pick
    }

    fn choose(&mut self, world: &World, ways: u32) -> u32 {
        let value = self.inner.choose(world, ways);
        self.score.faults += u32::from(value != 0 && is_fault(world));
        self.score.values += u64::from(value);
        value
    }
}

fn is_fault(world: &World) -> bool {
    matches!(world[world.current].op.kind, OpKind::Fault | OpKind::Stall)
}

struct Shrinker<'a> {
    runner: &'a mut Runner,
    best: Found,
    score: Score,
    step_limit: u32,
    runs_left: u32,
    steps_left: u64,
}

impl Shrinker<'_> {
    fn can_go_on(&self) -> bool {
        self.runs_left > 0 && self.steps_left > 0 && self.runner.leaks() < MOST_LEAKS
    }

    /// Runs a candidate, and keeps it if it is the best so far.
    fn attempt<S: Scheduler + 'static>(&mut self, scheduler: S) -> (bool, S) {
        let mut scored = Scored {
            inner: scheduler,
            score: Score::default(),
            step_limit: self.step_limit,
        };
        let ending = self
            .runner
            .run(&mut scored, self.best.conditions, Detail::Choices);
        let score = Score {
            steps: self.runner.world().steps,
            ..scored.score
        };
        self.runs_left = self.runs_left.saturating_sub(1);
        self.steps_left = self.steps_left.saturating_sub(score.steps.into());
        let better = score < self.score && self.best.fails_like(&ending, self.runner);
        if better {
            (self.best, self.score) = (Found::new(ending, self.runner), score);
        }
        (better, scored.inner)
    }
}

/// Shrinks a failure that is known to repeat.
pub(crate) fn shrink(runner: &mut Runner, found: Found) -> Found {
    if matches!(found.ending, Ending::Livelock) {
        return found;
    }
    let worst = Score {
        faults: u32::MAX,
        ..Score::default()
    };
    let exact = Exact::new(found.moves.clone());
    let step_limit = (found.moves.len() as u32)
        .saturating_mul(4)
        .saturating_add(256);
    let mut shrinker = Shrinker {
        runner,
        best: found,
        score: worst,
        step_limit,
        runs_left: 3000,
        steps_left: 20_000_000,
    };
    if shrinker.attempt(exact).0 {
        shrinker.edit();
        (shrinker.runs_left, shrinker.steps_left) = (1000, 500_000);
        shrinker.enumerate();
    }
    shrinker.best
}
