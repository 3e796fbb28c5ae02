//! Searches: how a strategy spends its budget of schedules.
//!
//! Invariant: what a search finds depends on the body, the settings and the seed,
//! never on the number of jobs or on timing.

mod auto;
mod portfolio;
mod sampling;
mod sketch;

use std::ops::Range;

use sampling::Samples;
pub(crate) use sampling::repeat;

use crate::explain::{Found, describe_outlived};
use crate::outcome::{Orders, Outcome, Verdict};
use crate::proof::{Progress, Prover};
use crate::run::{Ending, Runner, Setup, Stuck, supervise};
use crate::tally::Tallies;
use crate::{Strategy, explain};

/// What ends a search before its budget does.
pub(crate) enum Stop {
    Failed(Found),
    Stuck(Stuck),
    Inconclusive(String),
}

impl Stop {
    /// What the ending of the schedule just run means, when it did not finish.
    pub fn at(ending: Ending, runner: &mut Runner) -> Self {
        match ending {
            Ending::Outlived(lock) => Self::Inconclusive(describe_outlived(runner.world(), lock)),
            Ending::NoStack(error) => Self::Inconclusive(format!(
                "there is no room for the stack of task {} ({error}); lower `Explorer::stack_size`, or run fewer tasks at once",
                runner.world().current.0
            )),
            _ => Self::Failed(Found::new(ending, runner)),
        }
    }
}

pub(crate) struct Search {
    setup: Setup,
    jobs: usize,
    budget: u64,
    samples: Samples,
    /// Absent while a worker has it, and for good if that worker is lost.
    prover: Option<Box<Prover>>,
    proof_runs: u64,
    tallies: Tallies,
}

impl Search {
    pub fn run(setup: Setup, strategy: Strategy, seed: u64, budget: u64, jobs: usize) -> Outcome {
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
        let range: Range<u64> = self.samples.runs..total.min(self.budget - self.proof_runs);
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
                && !runner.setup.should_stop()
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
            Ok(()) => return self.conclude_without_failure(strategy, outcome),
            Err(Stop::Failed(found)) => explain::shrink_and_explain(&self.setup, found),
            Err(Stop::Stuck(stuck)) => Ok(explain::explain_stuck(&self.setup, stuck)),
            Err(Stop::Inconclusive(reason)) => Err(reason),
        };
        match explained {
            Ok(failure) => (outcome.verdict, outcome.failure) = (Verdict::Failed, Some(failure)),
            Err(reason) => outcome.reason = Some(reason),
        }
        outcome
    }

    fn conclude_without_failure(&self, strategy: Strategy, mut outcome: Outcome) -> Outcome {
        let proof = self
            .prover
            .as_ref()
            .map(|prover| (&prover.progress, prover));
        let cut_short = if strategy == Strategy::Exhaustive {
            Verdict::Inconclusive
        } else {
            Verdict::Sampled
        };
        let mut orders = self.samples.sketch.orders(self.samples.runs);
        if let Some((progress, prover)) =
            proof.filter(|(_, prover)| prover.orders >= orders.distinct)
        {
            orders = Orders {
                distinct: prover.orders,
                exact: true,
                still_finding: *progress != Progress::Complete,
            };
        }
        (outcome.verdict, outcome.reason) = match proof {
            _ if outcome.schedules == 0 => {
                (Verdict::Inconclusive, Some("no schedule was run".into()))
            }
            Some((Progress::Complete, prover)) if prover.doubt.is_some() => {
                (Verdict::Sampled, prover.doubt.clone())
            }
            Some((Progress::Complete, prover)) => {
                orders = Orders {
                    distinct: prover.orders,
                    exact: true,
                    still_finding: false,
                };
                (Verdict::Proved, None)
            }
            Some((Progress::Impossible(why), _)) => {
                (cut_short, Some(format!("no proof is possible: {why}")))
            }
            Some(_) if self.setup.should_stop() => (
                cut_short,
                Some("the search was stopped before a proof was complete".into()),
            ),
            Some(_) => {
                let reason = format!(
                    "a proof needs more than the budget of {} schedules",
                    self.budget
                );
                (cut_short, Some(reason))
            }
            None => (Verdict::Sampled, None),
        };
        let missed: Vec<_> = self
            .tallies
            .never_happened()
            .map(|label| format!("{label:?}"))
            .collect();
        if !missed.is_empty() && outcome.verdict != Verdict::Inconclusive {
            outcome.verdict = Verdict::Inconclusive;
            outcome.reason = Some(format!(
                "never happened in any schedule: {}",
                missed.join(", ")
            ));
        }
        outcome.orders = Some(orders);
        outcome.counts = self.tallies.counts();
        outcome
    }
}
