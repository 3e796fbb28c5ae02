//! Searches: how a strategy spends its budget of schedules.
//!
//! Invariant: what a search finds depends on the body, the settings and the seed,
//! never on the number of jobs or on timing.

mod auto;
mod portfolio;
mod sampling;
mod sketch;
mod verdict;

use sampling::Samples;

use crate::outcome::{Outcome, Verdict};
use crate::proof::{Progress, Prover};
use crate::run::{Setup, supervise};
use crate::stop::Stop;
use crate::tally::Tallies;
use crate::{Strategy, explain};

pub(crate) struct Search {
    setup: Setup,
    jobs: Option<usize>,
    budget: u64,
    samples: Samples,
    /// Absent while a worker has it, and for good if that worker is lost.
    prover: Option<Box<Prover>>,
    proof_runs: u64,
    tallies: Tallies,
}

impl Search {
    pub fn run(
        setup: Setup,
        strategy: Strategy,
        seed: u64,
        budget: u64,
        jobs: Option<usize>,
    ) -> Outcome {
        let mut search = Self {
            jobs,
            budget,
            samples: Samples::new(strategy, seed, budget),
            prover: None,
            proof_runs: 0,
            tallies: Tallies::default(),
            setup,
        };
        let result = match strategy {
            Strategy::Auto => search.auto(),
            Strategy::Exhaustive => search.prove(|_| true),
            _ => search.sample(budget),
        };
        search.conclude(strategy, result)
    }

    fn runs(&self) -> u64 {
        self.samples.runs + self.proof_runs
    }

    /// Samples until `total` schedules have been sampled, or the budget is spent.
    fn sample(&mut self, total: u64) -> Result<(), Stop> {
        let range = self.samples.runs..total.min(self.budget - self.proof_runs);
        self.samples
            .take(&self.setup, range, self.jobs, &mut self.tallies)
    }

    /// Searches exhaustively for as long as `go_on` allows.
    fn prove(&mut self, go_on: impl Fn(&Prover) -> bool + Send + 'static) -> Result<(), Stop> {
        let new = || Box::new(Prover::new(self.setup.conditions, self.setup.max_steps));
        let mut prover = self.prover.take().unwrap_or_else(new);
        prover.marked = self.samples.sketch.hashes();
        let budget = self.budget - self.samples.runs;
        let finished = supervise(&self.setup, move |runner| {
            let mut result = Ok(());
            while result.is_ok()
                && prover.progress == Progress::Unfinished
                && prover.runs < budget
                && go_on(&prover)
            {
                result = prover.run_one(runner, budget);
            }
            (prover, result, std::mem::take(&mut runner.world().tallies))
        });
        match finished {
            Ok((prover, result, tallies)) => {
                self.proof_runs = prover.runs;
                self.prover = Some(prover);
                self.tallies.absorb(tallies);
                result
            }
            Err(stuck) => {
                self.proof_runs = stuck.label;
                Err(Stop::Stuck(stuck))
            }
        }
    }

    fn conclude(self, strategy: Strategy, result: Result<(), Stop>) -> Outcome {
        let mut outcome = Outcome::new(self.runs());
        let explained = match result {
            Ok(()) => return self.verdict_without_failure(strategy),
            Err(Stop::Failed(found)) => explain::shrink_and_explain(&self.setup, found),
            Err(Stop::Explained(explained)) => *explained,
            Err(Stop::Stuck(stuck)) => Ok(explain::explain_stuck(&self.setup, stuck)),
            Err(Stop::Inconclusive(reason)) => Err(reason),
        };
        match explained {
            Ok(failure) => (outcome.verdict, outcome.failure) = (Verdict::Failed, Some(failure)),
            Err(reason) => outcome.reason = Some(reason),
        }
        outcome
    }
}
