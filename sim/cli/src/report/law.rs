//! One law's entry in a report.
//!
//! Invariant: its verdict, schedules, reason and token follow from its parts.

use racelaw_protocol::{
    Failure, LawId, LawToken, PartInfo, PartResult, ReplayCommands, Verdict, explain, printable,
};
use serde::{Deserialize, Serialize};

use super::wording::one_line;
use crate::suites::SuiteLaw;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Law {
    pub id: LawId,
    pub statement: String,
    pub verdict: Verdict,
    pub schedules: u64,
    /// Replays the first part that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// The reason of its weakest part, or what is wrong with its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub suite: String,
    #[serde(default)]
    pub file: String,
    #[serde(default)]
    pub line: u32,
    #[serde(default)]
    pub mutants: Vec<Mutant>,
    #[serde(default)]
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    #[serde(flatten)]
    pub info: PartInfo,
    #[serde(flatten)]
    pub result: PartResult,
    /// The seed that gave this result.
    pub seed: u64,
    #[serde(default)]
    pub millis: u64,
    pub replay: Option<ReplayCommands>,
}

/// A mutant that a law is meant to kill.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mutant {
    pub name: String,
    pub why: Option<String>,
    /// Whether the law killed it, if the matrix has tried it on this source.
    pub killed: Option<bool>,
}

impl Law {
    pub fn new(law: &SuiteLaw, parts: Vec<Part>) -> Self {
        let info = law.info.clone();
        let mut entry = Self {
            id: info.id,
            statement: info.statement,
            verdict: Verdict::Failed,
            schedules: 0,
            token: Some(LawToken::rerun().to_string()),
            reason: info.problem,
            name: info.name,
            suite: law.suite.name.clone(),
            file: info.file,
            line: info.line,
            mutants: Vec::new(),
            parts: Vec::new(),
        };
        entry.absorb(parts);
        entry
    }

    /// Adds results. Of two for one part the weaker stands, and their schedules add up.
    pub fn absorb(&mut self, parts: Vec<Part>) {
        for part in parts {
            match self
                .parts
                .iter_mut()
                .find(|known| known.info.name == part.info.name)
            {
                Some(known) => known.absorb(part),
                None => self.parts.push(part),
            }
        }
        // `rev` makes the first of equally weak parts the one that speaks for the law.
        let weakest = self
            .parts
            .iter()
            .rev()
            .max_by_key(|part| part.result.verdict);
        if let Some(Part { info, result, .. }) = weakest {
            self.verdict = result.verdict;
            self.reason.clone_from(&result.reason);
            self.token = result
                .failure
                .as_ref()
                .map(|it| LawToken::of(info, it).to_string());
            let schedules = self.parts.iter().map(|part| part.result.schedules);
            self.schedules = schedules.fold(0, u64::saturating_add);
        }
    }

    /// The whole story of each part that fails the gate.
    pub fn explanations(&self) -> Vec<String> {
        let Self {
            id,
            statement,
            file,
            line,
            verdict,
            ..
        } = self;
        if self.parts.is_empty() && verdict.fails() {
            let reason = printable(self.reason.as_deref().unwrap_or_default());
            return vec![format!(
                "law {id} failed at {}:{line}\n\n  {reason}\n",
                printable(file)
            )];
        }
        let failing = self.parts.iter().filter(|part| part.result.verdict.fails());
        failing
            .map(|part| {
                explain(
                    id,
                    statement,
                    &part.info,
                    &part.result,
                    part.replay.as_ref(),
                )
            })
            .collect()
    }

    /// What went wrong, or why the verdict is not stronger, in one line.
    pub fn headline(&self) -> String {
        let mut failures = self
            .parts
            .iter()
            .filter_map(|part| part.result.failure.as_ref());
        let Some(Failure { kind, message, .. }) = failures.next() else {
            return one_line(self.reason.as_deref().unwrap_or_default());
        };
        let first = one_line(message.lines().next().unwrap_or_default());
        if kind == "panic" {
            first
        } else {
            format!("{kind}: {first}")
        }
    }

    pub fn stale(&self) -> impl Iterator<Item = String> {
        self.parts.iter().flat_map(move |part| {
            part.result.stale.iter().map(move |stale| {
                let token = LawToken {
                    part: part.info.name.clone(),
                    schedule: stale.schedule.clone(),
                };
                format!("{} {token}: {}", self.id, stale.reason)
            })
        })
    }

    pub fn millis(&self) -> u64 {
        self.parts
            .iter()
            .map(|part| part.millis)
            .fold(0, u64::saturating_add)
    }
}

impl Part {
    fn absorb(&mut self, mut other: Self) {
        if other.result.verdict > self.result.verdict {
            std::mem::swap(self, &mut other);
        }
        self.millis = self.millis.saturating_add(other.millis);
        let (own, other) = (&mut self.result, other.result);
        own.schedules = own.schedules.saturating_add(other.schedules);
        if own.stale.is_empty() {
            own.stale = other.stale;
        }
        // Two searches may have met the same orders, so the larger count is a floor.
        if let (Some(own), Some(other)) = (&mut own.orders, other.orders) {
            own.exact &= !own.still_finding && own.distinct == other.distinct;
            own.distinct = own.distinct.max(other.distinct);
        }
        for count in other.counts {
            match own
                .counts
                .iter_mut()
                .find(|known| known.label == count.label)
            {
                Some(known) => {
                    known.least = known.least.min(count.least);
                    known.most = known.most.max(count.most);
                }
                None => own.counts.push(count),
            }
        }
    }
}
