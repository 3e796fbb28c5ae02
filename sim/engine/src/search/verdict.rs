//! What a search that met no failure may claim.
//!
//! Invariant: only a complete proof that raised no doubt is proved.

use super::Search;
use crate::Strategy;
use crate::outcome::{Orders, Outcome, Verdict};
use crate::proof::{Progress, Prover, Substance};

impl Search {
    pub(super) fn verdict_without_failure(&self, strategy: Strategy) -> Outcome {
        let prover = self.prover.as_deref();
        let missed: Vec<_> = self
            .tallies
            .never_happened()
            .map(|label| format!("{label:?}"))
            .collect();
        let (verdict, reason) = match self.strength(strategy, prover) {
            _ if self.runs() == 0 => (Verdict::Inconclusive, Some("no schedule was run".into())),
            (Verdict::Proved | Verdict::Sampled, _) if !missed.is_empty() => {
                let reason = format!("never happened in any schedule: {}", missed.join(", "));
                (Verdict::Inconclusive, Some(reason))
            }
            strength => strength,
        };
        let sampled = self.samples.sketch.orders(self.samples.runs);
        let counted =
            prover.filter(|prover| prover.is_proof() || prover.orders >= sampled.distinct);
        let orders = counted.map_or(sampled, |prover| Orders {
            distinct: prover.orders,
            exact: true,
            still_finding: prover.progress != Progress::Complete,
        });
        Outcome {
            verdict,
            reason,
            orders: Some(orders),
            counts: self.tallies.counts(),
            one_draw: prover.is_some_and(|prover| prover.drew_entropy),
            ..Outcome::new(self.runs())
        }
    }

    /// Why a proof shows nothing, if it had nothing to order and nobody has vouched for that.
    fn emptiness(&self, prover: &Prover) -> Option<String> {
        let lack = match prover.substance {
            Substance::NoSteps => "the body takes no step",
            Substance::NothingShared => "the tasks share nothing",
            Substance::Some => return None,
        };
        (!self.setup.seams_only).then(|| {
            format!(
                "{lack} that racelaw sees, so no race was tried; import its threads, locks, atomics \
                 and channels from racelaw, or if it has no others, set `seams_only`"
            )
        })
    }

    fn strength(&self, strategy: Strategy, prover: Option<&Prover>) -> (Verdict, Option<String>) {
        let cut_short = match strategy {
            Strategy::Exhaustive => Verdict::Inconclusive,
            Strategy::Auto => Verdict::Sampled,
            _ => return (Verdict::Sampled, None),
        };
        match prover.map(|prover| (&prover.progress, &prover.doubt)) {
            Some((Progress::Complete, None)) => match prover.and_then(|it| self.emptiness(it)) {
                Some(reason) => (Verdict::Inconclusive, Some(reason)),
                None => (Verdict::Proved, None),
            },
            Some((Progress::Complete, doubt)) => (Verdict::Sampled, doubt.clone()),
            Some((Progress::Impossible(why), _)) => {
                (cut_short, Some(format!("no proof is possible: {why}")))
            }
            Some((Progress::Unfinished, _)) | None => {
                let reason = format!(
                    "a proof needs more than the budget of {} schedules",
                    self.budget
                );
                (cut_short, Some(reason))
            }
        }
    }
}
