//! The explorer: the settings of a search, and the way into the engine.

use std::num::NonZero;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use crate::rng::mix;
use crate::run::{MOST_STACK, Setup};
use crate::search::Search;
use crate::world::Conditions;
use crate::{Outcome, Replay, Token, explain};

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
    seed: u64,
    schedules: Option<u64>,
    jobs: Option<usize>,
    faults: u32,
    stalls: u32,
    max_steps: u32,
    stack_size: usize,
    seams_only: bool,
    shrinks: bool,
    watchdog: Duration,
    break_at: Option<u32>,
    stop: Option<Arc<AtomicBool>>,
    progress: Option<Arc<AtomicU64>>,
}

impl Default for Explorer {
    fn default() -> Self {
        Self::new()
    }
}

impl Explorer {
    /// The seed of a search that is given none. It is fixed, so that a test does not flake.
    pub const DEFAULT_SEED: u64 = 0;
    /// The budget of a search that is given none.
    pub const DEFAULT_SCHEDULES: u64 = 10_000;
    /// The same for [`Strategy::Exhaustive`], which is of no use unless it finishes.
    pub const DEFAULT_EXHAUSTIVE_SCHEDULES: u64 = 1_000_000;

    /// An explorer with the default of every setting.
    pub fn new() -> Self {
        Self {
            strategy: Strategy::Auto,
            seed: Self::DEFAULT_SEED,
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
            stop: None,
            progress: None,
        }
    }

    /// How schedules are chosen.
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// The seed of the schedules, and of the entropy that the body draws.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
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

    /// The number of steps at which a schedule is a livelock. The default is a million.
    pub fn max_steps(self, max_steps: u32) -> Self {
        Self { max_steps, ..self }
    }

    /// The size of each task's stack, in bytes. The default is 2 MiB, as in std, of which only what is touched is resident.
    pub fn stack_size(self, stack_size: usize) -> Self {
        Self {
            stack_size: stack_size.clamp(64 << 10, MOST_STACK),
            ..self
        }
    }

    /// Vouches that async tasks share state only through racelaw's primitives, so that
    /// a proof need not try every order of their polls.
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

    /// Ends the search early, with what it has, once `flag` is set.
    pub fn stop_when(self, flag: Arc<AtomicBool>) -> Self {
        Self {
            stop: Some(flag),
            ..self
        }
    }

    /// Adds to `counter` as schedules are run.
    pub fn progress(self, counter: Arc<AtomicU64>) -> Self {
        Self {
            progress: Some(counter),
            ..self
        }
    }

    /// Searches for a schedule under which `body` fails. It prints nothing and does not panic.
    #[track_caller]
    pub fn run(&self, body: impl Fn() + Send + Sync + 'static) -> Outcome {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let (budget, jobs) = match self.strategy {
            Strategy::Exhaustive => (Self::DEFAULT_EXHAUSTIVE_SCHEDULES, 1),
            _ => (Self::DEFAULT_SCHEDULES, self.jobs.unwrap_or_else(cores)),
        };
        Search::run(
            self.setup(Arc::new(body)),
            self.strategy,
            self.seed,
            self.schedules.unwrap_or(budget),
            jobs,
        )
    }

    /// The seed, the budget of a search that samples, and whether a failure is shrunk.
    #[doc(hidden)]
    pub fn sampling(&self) -> (u64, u64, bool) {
        (
            self.seed,
            self.schedules.unwrap_or(Self::DEFAULT_SCHEDULES),
            self.shrinks,
        )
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
                entropy: mix(self.seed, 0) as u32,
                faults: self.faults,
                stalls: self.stalls,
            },
            max_steps: self.max_steps,
            stack_size: self.stack_size,
            seams_only: self.seams_only,
            shrinks: self.shrinks,
            watchdog: Some(self.watchdog),
            stop: self.stop.clone(),
            progress: self.progress.clone(),
        }
    }
}
