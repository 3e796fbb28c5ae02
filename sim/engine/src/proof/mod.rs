//! Exhaustive search: one schedule for each distinct order.
//!
//! This is optimal dynamic partial-order reduction in the parsimonious style of Abdulla,
//! Atig, Das, Jonsson and Sagonas (CAV 2024), extended to guards, choices and virtual time.
//!
//! Every order that extends a node either can begin with the node's own step, or has a
//! first step that conflicts with it and comes before it: one that *overtakes* it. The
//! first kind is searched below the node. Each overtaking shows there as a race, and is
//! then run from the node with its steps frozen.
//!
//! Invariant: nothing is carried from one schedule to another but task lineages and
//! fingerprints, so no guess about which objects are the same can make a proof wrong.

mod fingerprint;
mod fork;
mod history;
mod knowledge;
mod ordering;
mod overtaking;
mod path;
mod probe;
mod spin;
mod substance;

use history::History;
use overtaking::{Race, Reverser};
use path::{Interruption, MAX_PROOF_STEPS, Path};
use probe::{Finding, Probe};
pub(crate) use substance::Substance;

use crate::explain::describe_difference;
use crate::run::Runner;
use crate::stop::{Stop, judge, repeat};
use crate::world::{Conditions, Detail};

/// The most vector-clock entries, steps times tasks, that one schedule may need.
const MAX_CLOCK_ENTRIES: usize = 1 << 25;
/// The last schedule is run this many times more, since no later one will check its end.
const REPEATS: u64 = 2;
/// The work that is counted for each step by which a schedule is longer than the first.
const WORK_OF_GROWTH: u64 = 10;
/// The same for each step of a probe.
const WORK_OF_PROBING: u64 = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Unfinished,
    Complete,
    /// No budget would finish it, for this reason.
    Impossible(String),
}

pub(crate) struct Prover {
    pub progress: Progress,
    pub runs: u64,
    pub orders: u64,
    /// Why a complete search would still not be a proof.
    pub doubt: Option<String>,
    /// Hashes of orders that sampling has seen, in ascending order, and how many of them this search has met.
    pub marked: Vec<u64>,
    pub recaptured: u64,
    pub drew_entropy: bool,
    pub substance: Substance,
    conditions: Conditions,
    path: Path,
    history: History,
    reverser: Reverser,
    /// The steps of the first schedule.
    first_length: Option<u32>,
    work_in_long_runs: u64,
}

impl Prover {
    pub fn new(conditions: Conditions, max_steps: u32) -> Self {
        Self {
            progress: Progress::Unfinished,
            runs: 0,
            orders: 0,
            doubt: None,
            marked: Vec::new(),
            recaptured: 0,
            drew_entropy: false,
            substance: Substance::default(),
            conditions,
            path: Path::new(max_steps),
            history: History::default(),
            reverser: Reverser::default(),
            first_length: None,
            work_in_long_runs: 0,
        }
    }

    pub fn is_proof(&self) -> bool {
        self.progress == Progress::Complete && self.doubt.is_none()
    }

    /// The search has at least this many schedules still to run.
    pub fn known_to_remain(&self) -> u64 {
        self.path.known_to_remain
    }

    /// A measure of the time spent between schedules, in probes, and in ever longer schedules, as when a task can be starved.
    pub fn work(&self) -> u64 {
        self.reverser.work + self.work_in_long_runs
    }

    /// Runs the next schedule, and at the end checks determinism with what `budget` leaves.
    pub fn run_one(&mut self, runner: &mut Runner, budget: u64) -> Result<(), Stop> {
        self.run(runner)?;
        match self.path.difference(runner.world()) {
            // These steps were never run in this order, so the body may well be deterministic.
            Some((step, ..)) if self.path.is_untried(step) => {
                return self.give_up(format!(
                    "step {} changed when steps that do not conflict were reordered, so tasks share state that the engine cannot see, or the body is not deterministic",
                    step + 1
                ));
            }
            Some((step, before, now)) => {
                return Err(Stop::Inconclusive(describe_difference(step, before, now)));
            }
            None => {}
        }
        let world = runner.world();
        let too_large = world.log.events.len() * world.tasks.len() > MAX_CLOCK_ENTRIES;
        match self.path.interruption.take() {
            Some(Interruption::NewSpinLoop) => {
                self.path.start_over();
                (self.orders, self.recaptured) = (0, 0);
                return Ok(());
            }
            Some(Interruption::Endless(reason)) => return self.give_up(reason),
            _ if too_large => {
                return self.give_up("a schedule has too many steps and tasks to analyse".into());
            }
            _ => {}
        }
        let order = self
            .path
            .redundant_from
            .is_none()
            .then(|| world.order_hash());
        self.orders += u64::from(order.is_some());
        self.recaptured +=
            u64::from(order.is_some_and(|order| self.marked.binary_search(&order).is_ok()));
        let first_length = *self.first_length.get_or_insert(world.steps);
        let growth = world.steps.saturating_sub(first_length);
        self.work_in_long_runs += WORK_OF_GROWTH * u64::from(growth);
        self.drew_entropy |= world.drew_entropy;
        self.path.fingerprints.catch_up(world);
        self.history.analyse(world, &self.path);
        for &(earlier, later) in &self.history.races {
            self.reverser.reverse(
                Race {
                    world,
                    history: &self.history,
                    earlier,
                    later,
                },
                &mut self.path,
            );
        }
        if self.reverser.overwhelmed {
            return self.give_up("too many readers of one lock wait for one another".into());
        }
        if self.doubt.is_none() {
            self.doubt = self
                .path
                .spins
                .doubt
                .take()
                .or_else(|| ordering::weak_sharing(world, &self.history));
        }
        self.substance.observe(world);
        let is_last = !self.path.backtrack();
        if is_last {
            self.check_determinism(runner, budget)?;
        }
        if self.probe_waits(runner, budget)? && is_last {
            self.progress = Progress::Complete;
            self.doubt = self.doubt.take().or_else(|| self.last_doubt());
        }
        Ok(())
    }

    /// Probes the new waits of the schedule just run. Gives `false` if the budget ran out first.
    fn probe_waits(&mut self, runner: &mut Runner, budget: u64) -> Result<bool, Stop> {
        if self.path.spins.unprobed.is_empty() {
            return Ok(true);
        }
        let moves = runner.moves();
        for hold in std::mem::take(&mut self.path.spins.unprobed) {
            if self.doubt.is_some() || self.path.spins.endless.contains_key(&hold.entry) {
                continue;
            }
            if self.runs >= budget {
                return Ok(false);
            }
            self.count_run(runner);
            let mut probe = Probe::new(hold, moves.clone(), MAX_PROOF_STEPS);
            let ending = runner.run(&mut probe, self.conditions, Detail::Events);
            judge(ending, runner)?;
            self.work_in_long_runs += WORK_OF_PROBING * u64::from(runner.world().steps);
            match probe.finding {
                Finding::Disturbed => {}
                Finding::Endless => drop(self.path.spins.endless.insert(probe.hold.entry, ())),
                Finding::GivesUp => self.doubt = Some(spin::ends_unseen(&probe.hold.round[0].0)),
            }
        }
        Ok(true)
    }

    /// What is wrong with the search as a whole.
    fn last_doubt(&self) -> Option<String> {
        // Sampling rightly sees more than a proof does in longer waits.
        let missed = !self.path.spins.knows_a_wait() && self.recaptured < self.marked.len() as u64;
        let doubt = match (missed, self.drew_entropy) {
            (true, true) => {
                "the steps depend on the entropy drawn, of which a proof covers one draw"
            }
            (true, false) => {
                "sampling met orders that the exhaustive search did not, so tasks share state that the engine cannot see; \
                 if that is who drops a std `Arc` last, use `racelaw::sync::Arc`"
            }
            (false, _) => return None,
        };
        Some(doubt.into())
    }

    fn check_determinism(&mut self, runner: &mut Runner, budget: u64) -> Result<(), Stop> {
        for _ in 0..REPEATS.min(budget.saturating_sub(self.runs)) {
            self.count_run(runner);
            repeat(runner)?;
        }
        Ok(())
    }

    fn count_run(&mut self, runner: &Runner) {
        self.runs += 1;
        runner.label(self.runs);
    }

    fn give_up(&mut self, reason: String) -> Result<(), Stop> {
        self.progress = Progress::Impossible(reason);
        Ok(())
    }

    fn run(&mut self, runner: &mut Runner) -> Result<(), Stop> {
        self.count_run(runner);
        self.path.rewind();
        let ending = runner.run(&mut self.path, self.conditions, Detail::Events);
        judge(ending, runner)
    }
}
