//! What a search or a replay gives back.

use std::fmt;
use std::panic::Location;

use crate::{Count, Failure};

/// How strongly a body was found to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// Every distinct order of the steps that racelaw sees, and every choice, was run.
    Proved,
    /// No schedule failed. More exist, or the engine cannot vouch that none do.
    Sampled,
    /// A schedule failed.
    Failed,
    /// The search shows nothing either way; see [`Outcome::reason`].
    Inconclusive,
}

/// How many distinct orders a search ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orders {
    /// Schedules that differ only in the order of steps that do not conflict count once.
    pub distinct: u64,
    /// Whether `distinct` is a count, and not an estimate.
    pub exact: bool,
    /// Whether the last quarter of the search still met new orders.
    pub still_finding: bool,
}

/// The result of [`Explorer::run`](crate::Explorer::run).
#[derive(Clone, Debug)]
#[must_use = "a search does not panic when it fails; look at its verdict"]
pub struct Outcome {
    pub(crate) verdict: Verdict,
    pub(crate) schedules: u64,
    pub(crate) failure: Option<Failure>,
    pub(crate) reason: Option<String>,
    pub(crate) orders: Option<Orders>,
    pub(crate) counts: Vec<Count>,
    pub(crate) one_draw: bool,
}

impl Outcome {
    pub(crate) fn new(schedules: u64) -> Self {
        Self {
            verdict: Verdict::Inconclusive,
            schedules,
            failure: None,
            reason: None,
            orders: None,
            counts: Vec::new(),
            one_draw: false,
        }
    }

    /// How strongly the body was found to hold.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// How many times the search ran the body. Shrinking is not counted.
    pub fn schedules(&self) -> u64 {
        self.schedules
    }

    /// The failure, if the verdict is [`Verdict::Failed`].
    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    /// Why the verdict is inconclusive, or sampled and not proved.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// How many distinct orders were run, if the search went to its end.
    pub fn orders(&self) -> Option<Orders> {
        self.orders
    }

    /// What the body gave to `count`, by label, if the search went to its end.
    pub fn counts(&self) -> &[Count] {
        &self.counts
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let schedules = self.schedules;
        match (&self.failure, self.verdict, self.orders) {
            (Some(failure), ..) => write!(f, "failed in schedule {schedules}\n\n{failure}")?,
            (_, Verdict::Proved, Some(orders)) => {
                let draw = if self.one_draw {
                    " of one draw of entropy"
                } else {
                    ""
                };
                write!(f, "proved: all {orders}{draw}, in {schedules} schedules")?
            }
            (_, Verdict::Sampled, Some(orders)) => {
                let trend = if orders.still_finding {
                    "new ones still turning up"
                } else {
                    "none new in the last quarter"
                };
                write!(
                    f,
                    "sampled: no failure in {schedules} schedules; {orders}, {trend}"
                )?;
            }
            _ => write!(f, "inconclusive after {schedules} schedules")?,
        }
        self.reason
            .as_ref()
            .map_or(Ok(()), |reason| write!(f, "; {reason}"))
    }
}

impl fmt::Display for Orders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (about, plural) = (
            if self.exact { "" } else { "about " },
            if self.distinct == 1 { "" } else { "s" },
        );
        write!(f, "{about}{} distinct order{plural}", self.distinct)
    }
}

/// The result of [`Explorer::replay`](crate::Explorer::replay).
#[derive(Clone, Debug)]
#[must_use = "a replay does not panic when it fails; look at its result"]
#[allow(
    clippy::large_enum_variant,
    reason = "there is one per replay, and callers match on the failure itself"
)]
pub enum Replay {
    /// The schedule was followed, and failed.
    Reproduced(Failure),
    /// The schedule was followed, and the body then held.
    Passed,
    /// The body no longer takes the steps that the token describes.
    Diverged(Divergence),
}

/// Where a replay left its token's schedule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    pub(crate) step: usize,
    pub(crate) text: String,
}

impl Divergence {
    /// The first step that may differ, counted from 1.
    pub fn step(&self) -> usize {
        self.step
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A line of source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file, as the compiler was given it.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
}

impl From<&Location<'_>> for Place {
    fn from(location: &Location<'_>) -> Self {
        Self {
            file: location.file().to_owned(),
            line: location.line(),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
