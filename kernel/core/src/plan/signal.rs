//! Signals, and the states that they can be in.

/// Signals that every receipt lists as not applicable, and nothing verifies.
pub(crate) const RESERVED_SIGNALS: [&str; 2] = ["native", "oracle"];
/// The signal of a task's test plan.
pub(crate) const TESTS: &str = "tests";

/// What a verifier concluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// The answer earns the signal's weight.
    Pass,
    /// It does not.
    Fail,
    /// The signal says nothing of this task.
    NotApplicable,
    /// The answer could not be judged, so the episode has no reward.
    Error,
}

impl State {
    /// The name that receipts carry.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::NotApplicable => "not_applicable",
            Self::Error => "error",
        }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        [Self::Pass, Self::Fail, Self::NotApplicable, Self::Error]
            .into_iter()
            .find(|state| state.as_str() == name)
    }
}
