//! What came of running one part.
//!
//! Invariant: verdicts are ordered from strongest to weakest, and a law's verdict
//! is the greatest of its parts'.

use std::fmt;

use nanoserde::{DeBin, SerBin};

/// How well a law or a part held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, SerBin, DeBin)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum Verdict {
    /// It has no schedule, and it held.
    Passed,
    /// It held in every distinct order.
    Proved,
    /// It held in the schedules that were tried.
    Sampled,
    /// Something that it needs is absent.
    Skipped,
    /// It was not broken, but it was not put to the test either.
    Inconclusive,
    /// It was broken.
    Failed,
}

impl Verdict {
    /// Whether this counts as a pass.
    pub fn holds(self) -> bool {
        self <= Self::Sampled
    }

    /// Whether this fails every gate.
    pub fn fails(self) -> bool {
        self >= Self::Inconclusive
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::Proved => "proved",
            Self::Sampled => "sampled",
            Self::Skipped => "skipped",
            Self::Inconclusive => "inconclusive",
            Self::Failed => "failed",
        })
    }
}

/// The result of one part.
#[derive(Clone, Debug, PartialEq, Eq, SerBin, DeBin)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PartResult {
    /// How well it held.
    pub verdict: Verdict,
    /// The schedules that the search ran.
    pub schedules: u64,
    /// Why it is sampled, skipped or inconclusive.
    pub reason: Option<String>,
    /// The distinct orders among those schedules.
    pub orders: Option<Orders>,
    /// The work that it counted.
    pub counts: Vec<Count>,
    /// How it failed.
    pub failure: Option<Failure>,
    /// The saved schedules that no longer fit it.
    pub stale: Vec<Stale>,
}

impl PartResult {
    /// A result with nothing to tell but its verdict.
    pub fn new(verdict: Verdict) -> Self {
        Self {
            verdict,
            schedules: 0,
            reason: None,
            orders: None,
            counts: Vec::new(),
            failure: None,
            stale: Vec::new(),
        }
    }

    /// A verdict with its reason.
    pub fn because(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self {
            reason: Some(reason.into()),
            ..Self::new(verdict)
        }
    }

    /// A failed result.
    pub fn failed(failure: Failure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::new(Verdict::Failed)
        }
    }
}

/// How many of a search's schedules really differed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Orders {
    /// The distinct orders seen.
    pub distinct: u64,
    /// Whether that is a count and not an estimate.
    pub exact: bool,
    /// Whether new ones were still turning up at the end.
    pub still_finding: bool,
}

/// The range of one count over all schedules.
#[derive(Clone, Debug, PartialEq, Eq, SerBin, DeBin)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Count {
    /// What was counted.
    pub label: String,
    /// The least in any schedule.
    pub least: u64,
    /// The most in any schedule.
    pub most: u64,
}

/// A saved schedule that the code can no longer follow.
#[derive(Clone, Debug, PartialEq, Eq, SerBin, DeBin)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stale {
    /// The schedule.
    pub schedule: String,
    /// Where it parts from the code.
    pub reason: String,
}

/// How a part failed.
#[derive(Clone, Debug, Default, PartialEq, Eq, SerBin, DeBin)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Failure {
    /// A word or two, such as `panic` or `deadlock`.
    pub kind: String,
    /// What went wrong.
    pub message: String,
    /// Where, as `file:line`.
    pub location: Option<String>,
    /// The message, and the steps that matter, as text.
    pub explanation: String,
    /// The schedule that replays it, if the engine chose one.
    pub schedule: Option<String>,
    /// Every step of that schedule.
    pub steps: Vec<Step>,
    /// The end of what the part printed.
    pub output: String,
}

impl Failure {
    /// A failure that has no schedule.
    pub fn unscheduled(kind: &str, message: String, location: Option<String>) -> Self {
        Self {
            kind: kind.to_owned(),
            explanation: message.clone(),
            message,
            location,
            ..Self::default()
        }
    }
}

/// One step of a failing schedule.
#[derive(Clone, Debug, Default, PartialEq, Eq, SerBin, DeBin)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Step {
    /// Its number, as `--break-at` takes it.
    pub number: u64,
    /// The task that took it.
    pub task: String,
    /// What it is about, such as `lock`, `message`, `fault` or `note`.
    pub kind: String,
    /// What it did.
    pub text: String,
    /// Where, as `file:line`.
    pub place: Option<String>,
    /// The virtual time, in nanoseconds.
    pub nanos: u64,
    /// The locks that the task held.
    pub locks: Vec<String>,
    /// Why it is decisive, if it is.
    pub mark: Option<String>,
    /// Whether it is one of the few that the explanation shows.
    pub matters: bool,
}

/// What came of running one schedule again.
#[derive(Clone, Debug, SerBin, DeBin)]
pub enum Replayed {
    /// It failed, held or skipped.
    Ran(PartResult),
    /// The code no longer follows it, and this is where.
    Diverged(String),
}
