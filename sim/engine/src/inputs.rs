//! What a search over generated inputs needs, to build its result from several searches.

use crate::{Divergence, Explorer, Failure, Outcome, Replay, Verdict};

#[doc(hidden)]
impl Explorer {
    pub fn seed_in_use(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    /// The budget of a search that samples.
    pub fn sampling_budget(&self) -> u64 {
        self.schedules.unwrap_or(Self::DEFAULT_SCHEDULES)
    }

    pub fn is_shrinking(&self) -> bool {
        self.shrinks
    }
}

impl Outcome {
    /// An outcome for a search that could not begin.
    #[doc(hidden)]
    pub fn inconclusive(reason: String) -> Self {
        Self {
            reason: Some(reason),
            ..Self::new(0)
        }
    }

    /// This outcome, but no stronger than sampled.
    #[doc(hidden)]
    pub fn at_best_sampled(self, reason: String) -> Self {
        match self.verdict {
            Verdict::Proved | Verdict::Sampled => Self {
                verdict: Verdict::Sampled,
                reason: Some(reason),
                ..self
            },
            Verdict::Failed | Verdict::Inconclusive => self,
        }
    }

    /// This outcome, failed by `failure`.
    #[doc(hidden)]
    pub fn failed_by(self, failure: Failure) -> Self {
        Self {
            verdict: Verdict::Failed,
            failure: Some(failure),
            ..self
        }
    }
}

impl Failure {
    /// Adds a paragraph to the message.
    #[doc(hidden)]
    #[must_use]
    pub fn with_remark(self, remark: &str) -> Self {
        Self {
            message: format!("{}\n\n{remark}", self.message.trim_end()),
            ..self
        }
    }
}

impl Replay {
    /// A replay that could not take its first step.
    #[doc(hidden)]
    pub fn diverged_at_once(text: String) -> Self {
        Self::Diverged(Divergence { step: 1, text })
    }
}
