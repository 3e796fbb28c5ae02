//! Changes to names, and whether each has reached the platter.
//!
//! Invariant: a change survives whole or not at all, and only if those that it
//! builds on do. Unrelated changes survive independently.

use std::fmt;

use racelaw_engine::ops;

pub(super) type ChangeId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    /// It is visible, and a crash may undo it.
    Unsynced,
    Durable,
    /// A crash met it unsynced, and nobody has looked since.
    Doubtful,
    Lost,
}

struct Change {
    fate: Fate,
    builds_on: Vec<ChangeId>,
    /// Empty unless the schedule is being explained.
    summary: String,
}

#[derive(Default)]
pub(super) struct Journal {
    changes: Vec<Change>,
    /// No change before this one is unsynced.
    settled: ChangeId,
}

impl Journal {
    pub fn record(&mut self, summary: fmt::Arguments, mut builds_on: Vec<ChangeId>) -> ChangeId {
        builds_on.retain(|&earlier| self.changes[earlier].fate == Fate::Unsynced);
        self.changes.push(Change {
            fate: Fate::Unsynced,
            builds_on,
            summary: if ops::is_describing() {
                summary.to_string()
            } else {
                String::new()
            },
        });
        self.changes.len() - 1
    }

    /// Whether a change is in effect, or else the earliest doubt that stands in the way of knowing.
    pub fn in_effect(&mut self, id: ChangeId) -> Result<bool, ChangeId> {
        if self.changes[id].fate != Fate::Doubtful {
            return Ok(self.changes[id].fate != Fate::Lost);
        }
        // A name that was changed many times has a long chain of doubts, too long to recurse over.
        let mut chain = vec![id];
        while let Some(&last) = chain.last() {
            let mut earlier = self.changes[last].builds_on.iter();
            match earlier.find(|&&earlier| self.changes[earlier].fate != Fate::Durable) {
                None => return Err(last),
                Some(&earlier) if self.changes[earlier].fate == Fate::Doubtful => {
                    chain.push(earlier)
                }
                Some(_) => break,
            }
        }
        for id in chain {
            self.changes[id].fate = Fate::Lost;
        }
        Ok(false)
    }

    /// Settles a doubt, and says how.
    pub fn decide(&mut self, id: ChangeId, survives: bool) -> String {
        let change = &mut self.changes[id];
        if change.fate == Fate::Doubtful {
            change.fate = if survives { Fate::Durable } else { Fate::Lost };
        }
        let verb = match change.fate {
            Fate::Lost => "undid",
            _ => "kept",
        };
        format!("the crash {verb} the unsynced {}", change.summary)
    }

    /// Makes these changes durable, and all that they build on.
    pub fn sync(&mut self, due: &mut Vec<ChangeId>) {
        while let Some(id) = due.pop() {
            let change = &mut self.changes[id];
            if change.fate == Fate::Unsynced {
                change.fate = Fate::Durable;
                due.append(&mut change.builds_on);
            }
        }
    }

    /// Gives every unsynced change this fate.
    pub fn end_unsynced(&mut self, fate: Fate) {
        let recent = std::mem::replace(&mut self.settled, self.changes.len());
        for change in &mut self.changes[recent..] {
            if change.fate == Fate::Unsynced {
                change.fate = fate;
            }
        }
    }
}
