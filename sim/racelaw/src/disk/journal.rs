//! Changes to names, and whether each has reached the platter.
//!
//! Invariant: a change survives whole or not at all, and only if those that it
//! builds on do. Unrelated changes survive independently.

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
    summary: String,
}

#[derive(Default)]
pub(super) struct Journal(Vec<Change>);

impl Journal {
    pub fn record(&mut self, summary: String, mut builds_on: Vec<ChangeId>) -> ChangeId {
        builds_on.retain(|&earlier| self.0[earlier].fate == Fate::Unsynced);
        self.0.push(Change {
            fate: Fate::Unsynced,
            builds_on,
            summary,
        });
        self.0.len() - 1
    }

    /// Whether a change is in effect, or else the earliest doubt that stands in the way of knowing.
    pub fn in_effect(&mut self, id: ChangeId) -> Result<bool, ChangeId> {
        if self.0[id].fate != Fate::Doubtful {
            return Ok(self.0[id].fate != Fate::Lost);
        }
        for earlier in self.0[id].builds_on.clone() {
            if !self.in_effect(earlier)? {
                self.0[id].fate = Fate::Lost;
                return Ok(false);
            }
        }
        Err(id)
    }

    /// Settles a doubt, and says how.
    pub fn decide(&mut self, id: ChangeId, survives: bool) -> String {
        let change = &mut self.0[id];
        if change.fate == Fate::Doubtful {
            change.fate = if survives { Fate::Durable } else { Fate::Lost };
        }
        let verb = match change.fate {
            Fate::Lost => "undid",
            _ => "kept",
        };
        format!("the crash {verb} the unsynced {}", change.summary)
    }

    pub fn sync(&mut self, id: ChangeId) {
        let mut due = vec![id];
        while let Some(id) = due.pop() {
            let change = &mut self.0[id];
            if change.fate == Fate::Unsynced {
                change.fate = Fate::Durable;
                due.append(&mut change.builds_on);
            }
        }
    }

    /// Gives every unsynced change this fate.
    pub fn end_unsynced(&mut self, fate: Fate) {
        for change in &mut self.0 {
            if change.fate == Fate::Unsynced {
                change.fate = fate;
            }
        }
    }
}
