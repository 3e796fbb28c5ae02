//! The explorer: the settings of a search, and the way into the engine.

use std::panic::Location;
use std::sync::Arc;

use std::time::Duration;

use crate::rng::mix;
use crate::run::{MOST_STACK, Setup};
use crate::search::Search;
use crate::world::Conditions;
use crate::{Outcome, Replay, Token, explain};

/// With fewer, tasks could not be given their turns before a livelock is reported.
const FEWEST_STEPS: u32 = 256;
/// Explaining a schedule takes about 150 bytes a step.
const MOST_STEPS: u32 = 100_000_000;

/// How schedules are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Strategy {
    /// Samples with a portfolio that learns which steps conflict, then proves if the budget allows.
    #[default]
    Auto,
    /// A random walk: the most schedules a second.
    Random,
    /// Random priorities that change at up to three contended steps.
    Pct,
    /// Partial order sampling: a random priority for each pending operation.
    Pos,
    /// A walk that makes the interleavings of contended steps about equally likely.
    Uniform,
    /// One schedule for each distinct order. It is inconclusive if the budget runs out.
    Exhaustive,
}

/// Runs a body under many schedules.
#[derive(Clone, Debug)]
#[must_use]
pub struct Explorer {
    strategy: Strategy,
    pub(crate) seed: Option<u64>,
    pub(crate) schedules: Option<u64>,
    jobs: Option<usize>,
    faults: u32,
    stalls: u32,
    max_steps: u32,
    stack_size: usize,
    seams_only: bool,
    pub(crate) shrinks: bool,
    watchdog: Duration,
    break_at: Option<u32>,
}

impl Default for Explorer {
    fn default() -> Self {
        Self::new()
    }
}

impl Explorer {
    /// The budget of a search that is given none.
    pub const DEFAULT_SCHEDULES: u64 = 10_000;
    /// The same for [`Strategy::Exhaustive`], which is of no use unless it finishes.
    const DEFAULT_EXHAUSTIVE_SCHEDULES: u64 = 1_000_000;

    /// An explorer with the default of every setting.
    pub fn new() -> Self {
        Self {
            strategy: Strategy::Auto,
            seed: None,
            schedules: None,
            jobs: None,
            faults: 0,
            stalls: 0,
            max_steps: 1_000_000,
            stack_size: 2 << 20,
            seams_only: false,
            shrinks: true,
            watchdog: Duration::from_secs(10),
            break_at: None,
        }
    }

    /// How schedules are chosen.
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// The seed of the schedules, and of the entropy that the body draws. The default is 0, so that a test does not flake.
    pub fn seed(self, seed: u64) -> Self {
        Self {
            seed: Some(seed),
            ..self
        }
    }

    /// The most runs that the search may make. Shrinking is extra.
    pub fn schedules(self, schedules: u64) -> Self {
        Self {
            schedules: Some(schedules),
            ..self
        }
    }

    /// How many threads sample at once; by default, and for 0, one for each core.
    /// The result does not depend on it.
    pub fn jobs(self, jobs: usize) -> Self {
        Self {
            jobs: Some(jobs).filter(|&jobs| jobs > 0),
            ..self
        }
    }

    /// The most faults that one schedule may have. The default is none.
    pub fn faults(self, faults: u32) -> Self {
        Self { faults, ..self }
    }

    /// How often in one schedule a task may stand still until the next timer has fired. The default is never.
    pub fn stalls(self, stalls: u32) -> Self {
        Self { stalls, ..self }
    }

    /// The number of steps at which a schedule is a livelock. The default is a million, and the most a hundred million.
    pub fn max_steps(self, max_steps: u32) -> Self {
        Self {
            max_steps: max_steps.clamp(FEWEST_STEPS, MOST_STEPS),
            ..self
        }
    }

    /// The size of each task's stack, in bytes. The default is 2 MiB, as in std, of which only what is touched is resident.
    pub fn stack_size(self, stack_size: usize) -> Self {
        Self {
            stack_size: stack_size.clamp(64 << 10, MOST_STACK),
            ..self
        }
    }

    /// Vouches that tasks share state only through racelaw's primitives. A proof then need not
    /// try every order of their polls, and holds even if they share nothing at all.
    pub fn seams_only(self, seams_only: bool) -> Self {
        Self { seams_only, ..self }
    }

    /// Whether a failure is shrunk, as it is by default. The verdict does not depend on it.
    pub fn shrinks(self, shrinks: bool) -> Self {
        Self { shrinks, ..self }
    }

    /// How long, in real time, a task may go without a step before it is reported as blocked. The default is 10 s.
    pub fn watchdog(self, watchdog: Duration) -> Self {
        Self { watchdog, ..self }
    }

    /// Makes [`replay`](Self::replay) stop in an attached debugger at this step, on its task's stack.
    pub fn break_at(self, step: usize) -> Self {
        Self {
            break_at: u32::try_from(step).ok(),
            ..self
        }
    }

    /// Searches for a schedule under which `body` fails. It prints nothing and does not panic.
    #[track_caller]
    pub fn run(&self, body: impl Fn() + Send + Sync + 'static) -> Outcome {
        let budget = self.schedules.unwrap_or(match self.strategy {
            Strategy::Exhaustive => Self::DEFAULT_EXHAUSTIVE_SCHEDULES,
            _ => Self::DEFAULT_SCHEDULES,
        });
        let setup = self.setup(Arc::new(body));
        Search::run(setup, self.strategy, self.seed_in_use(), budget, self.jobs)
    }

    /// Runs the one schedule that `token` names. The token carries its own entropy and budgets of faults.
    #[track_caller]
    pub fn replay(&self, token: &Token, body: impl Fn() + Send + Sync + 'static) -> Replay {
        let setup = self.setup(Arc::new(body));
        let watchdog = setup.watchdog.filter(|_| self.break_at.is_none());
        explain::replay(
            &Setup {
                conditions: token.conditions,
                watchdog,
                ..setup
            },
            token,
            self.break_at,
        )
    }

    #[track_caller]
    fn setup(&self, body: Arc<dyn Fn() + Send + Sync>) -> Setup {
        Setup {
            body,
            origin: Location::caller(),
            conditions: Conditions {
                entropy: mix(self.seed_in_use(), 0) as u32,
                faults: self.faults,
                stalls: self.stalls,
            },
            max_steps: self.max_steps,
            stack_size: self.stack_size,
            seams_only: self.seams_only,
            shrinks: self.shrinks,
            watchdog: Some(self.watchdog),
        }
    }
}
