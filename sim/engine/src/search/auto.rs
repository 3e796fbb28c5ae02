//! The default strategy: sample, then prove if a proof looks within reach.
//!
//! Sampling comes first because it also finds races on state that the engine cannot
//! see. The sampled orders then serve as marked fish: the share of them that the
//! exhaustive search has met estimates the share of all orders that it has run.

use super::Search;
use crate::proof::Prover;
use crate::stop::Stop;

/// Every search samples at least this many schedules, if its budget allows.
const FIRST_SAMPLES: u64 = 256;
/// More sampling, and then a proof, each get one part in this many of the budget unconditionally.
const PARTS: u64 = 10;
/// The analysis that a proof may do for each schedule of the budget; see [`Prover::work`].
const WORK_PER_SCHEDULE: u64 = 20_000;

impl Search {
    pub(super) fn auto(&mut self) -> Result<(), Stop> {
        self.sample(FIRST_SAMPLES.min(self.budget.div_ceil(2)))?;
        if self.samples.sketch.orders(self.samples.runs).still_finding {
            self.sample((self.budget / PARTS).min(16 * FIRST_SAMPLES))?;
        }

        let (capacity, trial) = (
            self.budget - self.samples.runs,
            (self.budget / PARTS).max(FIRST_SAMPLES),
        );
        // Waits and entropy make one order look like many.
        if !self.samples.profile.has_variants && self.samples.sketch.least_orders() > capacity {
            return self.sample(self.budget);
        }
        self.prove(move |prover: &Prover| {
            let (marked, recaptured) = (prover.marked.len() as u64, prover.recaptured);
            // The estimate leans towards going on, since the marked orders are not evenly spread.
            let expected = prover.orders.saturating_mul(marked) / (2 * recaptured + 2);
            (prover.runs < trial || expected <= capacity)
                && prover.runs + prover.known_to_remain() <= capacity
                && prover.work() <= capacity.saturating_mul(WORK_PER_SCHEDULE)
        })?;

        match &self.prover {
            Some(prover) if prover.is_proof() => Ok(()),
            _ => self.sample(self.budget),
        }
    }
}
