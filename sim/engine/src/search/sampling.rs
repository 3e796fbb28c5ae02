//! Sampling: numbered random schedules, shared among jobs.
//!
//! Invariant: schedule `n` depends only on the seed, on `n`, and on what the first
//! schedules taught. Those run on one job, and the lowest-numbered failure wins.

use std::num::NonZero;
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::portfolio::Run;
use super::sketch::Sketch;
use crate::Strategy;
use crate::explain::{explain_unshrunk, shrink_on};
use crate::rng::Rng;
use crate::run::{Found, Runner, Setup, Stuck, supervise_all};
use crate::schedulers::{Profile, Walk};
use crate::stop::{Stop, judge, repeat};
use crate::tally::Tallies;
use crate::world::{Conditions, Detail};

/// How many schedules are learned from, and how many a job takes at a time.
const BATCH: u64 = 64;
/// One schedule in this many repeats the one before it, to check determinism.
const REPEAT_EVERY: u64 = 2 * BATCH;
const FIRST_REPEAT: u64 = 23;
const MOST_JOBS: u64 = 256;

/// All that sampling has done so far.
pub(super) struct Samples {
    pub runs: u64,
    pub sketch: Sketch,
    plan: Plan,
    pub profile: Profile,
}

#[derive(Clone, Copy)]
struct Plan {
    strategy: Strategy,
    seed: u64,
    repeat_at: u64,
}

/// What one job did.
struct Share {
    runs: u64,
    stopped: Option<(u64, Stop)>,
    sketch: Sketch,
    profile: Profile,
    tallies: Tallies,
}

/// The schedules that are still to be handed out.
struct Queue {
    next: AtomicU64,
    end: AtomicU64,
    /// The failure that the only job has gone on to shrink, in case it gets stuck in that.
    shrinking: OnceLock<(u64, Found)>,
}

impl Samples {
    pub fn new(strategy: Strategy, seed: u64, budget: u64) -> Self {
        let plan = Plan {
            strategy,
            seed,
            repeat_at: FIRST_REPEAT.min(budget.saturating_sub(1).max(1)),
        };
        Self {
            runs: 0,
            sketch: Sketch::default(),
            plan,
            profile: Profile::default(),
        }
    }

    pub fn take(
        &mut self,
        setup: &Setup,
        range: Range<u64>,
        jobs: Option<usize>,
        tallies: &mut Tallies,
    ) -> Result<(), Stop> {
        let worth = range.end.saturating_sub(range.start) / (2 * BATCH);
        let worth = worth.min(MOST_JOBS) as usize;
        if worth < 2 || jobs == Some(1) {
            return self.share_out(setup, range, 1, tallies);
        }
        let alone_until = BATCH.clamp(range.start, range.end);
        self.share_out(setup, range.start..alone_until, 1, tallies)?;
        // Counting the cores takes longer than finding many a failure.
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let jobs = jobs.unwrap_or_else(cores).min(worth);
        self.share_out(setup, alone_until..range.end, jobs, tallies)
    }

    fn share_out(
        &mut self,
        setup: &Setup,
        range: Range<u64>,
        jobs: usize,
        tallies: &mut Tallies,
    ) -> Result<(), Stop> {
        if range.is_empty() {
            return Ok(());
        }
        let queue = Arc::new(Queue {
            next: AtomicU64::new(range.start / BATCH),
            end: AtomicU64::new(range.end),
            shrinking: OnceLock::new(),
        });
        let job = |_| {
            let (plan, profile, queue) = (self.plan, self.profile.clone(), queue.clone());
            move |runner: &mut Runner| {
                let mut share = plan.work(runner, profile, &queue, range.start);
                // Waking the caller, and then a worker again, takes as long as finding many a failure.
                if let Some((number, stop)) = &mut share.stopped
                    && let Stop::Failed(found) = stop
                    && jobs == 1
                    && runner.is_clean()
                {
                    queue.shrinking.get_or_init(|| (*number, found.clone()));
                    *stop = Stop::Explained(shrink_on(runner, found.clone()).into());
                }
                share
            }
        };
        let on_stuck = |stuck: &Stuck| {
            queue.end.fetch_min(stuck.label, Relaxed);
        };
        let mut stops = Vec::new();
        for share in supervise_all(setup, (0..jobs).map(job), on_stuck) {
            match share {
                Ok(share) => {
                    self.runs += share.runs;
                    self.sketch.absorb(share.sketch);
                    self.profile = share.profile;
                    tallies.absorb(share.tallies);
                    stops.extend(share.stopped);
                }
                Err(stuck) => stops.push(match queue.shrinking.get().cloned() {
                    Some((number, found)) => (
                        number,
                        Stop::Explained(explain_unshrunk(setup, found).into()),
                    ),
                    None => (stuck.label, Stop::Stuck(stuck)),
                }),
            }
        }
        let Some((number, stop)) = stops.into_iter().min_by_key(|&(number, _)| number) else {
            return Ok(());
        };
        self.runs = number + 1;
        Err(stop)
    }
}

impl Plan {
    fn work(self, runner: &mut Runner, profile: Profile, queue: &Queue, start: u64) -> Share {
        let mut profile = Rc::new(profile);
        let (mut runs, mut stopped, mut sketch) = (0, None, Sketch::default());
        'batches: loop {
            let first = queue.next.fetch_add(1, Relaxed).saturating_mul(BATCH);
            let batch = first.max(start)..first.saturating_add(BATCH);
            for number in batch.clone() {
                if number >= queue.end.load(Relaxed) {
                    break 'batches;
                }
                runs += 1;
                runner.label(number);
                let repeats = number % REPEAT_EVERY == self.repeat_at && number > batch.start;
                let result = if repeats {
                    repeat(runner)
                } else {
                    self.sample(runner, &mut profile, number)
                };
                match result {
                    Ok(()) if repeats => {}
                    Ok(()) => sketch.add(runner.world().order_hash(), number),
                    Err(stop) => {
                        queue.end.fetch_min(number, Relaxed);
                        stopped = Some((number, stop));
                        break 'batches;
                    }
                }
            }
        }
        let tallies = std::mem::take(&mut runner.world().tallies);
        Share {
            runs,
            stopped,
            sketch,
            profile: Rc::unwrap_or_clone(profile),
            tallies,
        }
    }

    fn sample(
        self,
        runner: &mut Runner,
        profile: &mut Rc<Profile>,
        number: u64,
    ) -> Result<(), Stop> {
        let mut rng = Rng::new(self.seed, number);

        let learning = number < BATCH && (self.strategy != Strategy::Random || number < 4);
        let logged = learning || (number + 1) % REPEAT_EVERY == self.repeat_at;
        let run = Run {
            conditions: Conditions {
                entropy: rng.next() as u32,
                ..runner.setup.conditions
            },
            detail: if logged {
                Detail::Events
            } else {
                Detail::Choices
            },
            runner,
            rng,
        };
        let ending = match self.strategy {
            _ if number == 0 => run.under(Walk::LEVEL, profile),

            Strategy::Auto => run.portfolio(profile, number, learning),
            named => run.named(named, profile),
        };
        judge(ending, runner)?;
        if learning {
            Rc::make_mut(profile).learn(runner.world());
        }
        Ok(())
    }
}
