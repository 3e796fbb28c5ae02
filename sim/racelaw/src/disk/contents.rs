//! A file's bytes: as they read now, and as a crash may leave them.
//!
//! Invariant: a file with n unsynced edits has at most 3n + 1 ways to survive, and only the
//! one that is chosen is ever built.

use std::mem::take;

pub(super) enum Edit {
    Write { at: usize, bytes: Vec<u8> },
    Resize(usize),
}

impl Edit {
    /// Applies only the first `1 / parts` of a write's bytes.
    fn apply_part(&self, file: &mut Vec<u8>, parts: usize) {
        match self {
            Self::Resize(len) => file.resize(*len, 0),
            Self::Write { at, bytes } => {
                let bytes = &bytes[..bytes.len() / parts];
                let end = at + bytes.len();
                file.resize(file.len().max(end), 0);
                file[*at..end].copy_from_slice(bytes);
            }
        }
    }

    fn apply(&self, file: &mut Vec<u8>) {
        self.apply_part(file, 1);
    }

    fn changes(&self, file: &[u8]) -> bool {
        match self {
            Self::Resize(len) => file.len() != *len,
            Self::Write { at, bytes } => file.get(*at..at + bytes.len()) != Some(bytes),
        }
    }

    /// Where a write ends.
    fn end(&self) -> usize {
        match self {
            Self::Resize(_) => 0,
            Self::Write { at, bytes } => at + bytes.len(),
        }
    }
}

/// What a crash did to one unsynced edit. Those before it are kept.
#[derive(Clone, Copy)]
enum Damage {
    /// It is lost, and so are all after it.
    Cut,
    /// Half of its bytes are kept, and nothing after it.
    Torn,
    /// It grew the file but left out its bytes, and those after it are kept.
    Hole,
}

#[derive(Default)]
pub(super) struct Contents {
    visible: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<Edit>,
    /// The edits that a crash met unsynced, while it is undecided what it left.
    doubtful: Vec<Edit>,
    /// The ways in which it may have damaged them.
    damages: Vec<(usize, Damage)>,
}

impl Contents {
    /// The bytes, or else the number of ways in which a crash may have left them.
    pub fn bytes(&self) -> Result<&[u8], usize> {
        match self.damages.len() {
            0 => Ok(&self.visible),
            damages => Err(damages + 1),
        }
    }

    pub fn edit(&mut self, edit: Edit) {
        edit.apply(&mut self.visible);
        self.unsynced.push(edit);
    }

    pub fn sync(&mut self) {
        for edit in self.unsynced.drain(..) {
            edit.apply(&mut self.durable);
        }
    }

    /// As Linux after a failed sync: the writes still read back, and no later sync stores them.
    pub fn lose_unsynced_writes(&mut self) {
        self.unsynced.retain(|edit| matches!(edit, Edit::Resize(_)));
    }

    pub fn crash(&mut self) {
        let edits = take(&mut self.unsynced);
        self.visible.clone_from(&self.durable);
        for (index, edit) in edits.iter().enumerate() {
            if !edit.changes(&self.visible) {
                continue;
            }
            self.damages.push((index, Damage::Cut));
            if matches!(edit, Edit::Write { bytes, .. } if bytes.len() > 1) {
                self.damages.push((index, Damage::Torn));
            }
            if index + 1 < edits.len() || edit.end() > self.visible.len() {
                self.damages.push((index, Damage::Hole));
            }
            edit.apply(&mut self.visible);
        }
        if self.doubtful.is_empty() && !self.damages.is_empty() {
            self.doubtful = edits;
        }
    }

    /// Settles what a crash left, and says what that is. The last choice keeps everything.
    pub fn decide(&mut self, choice: usize) -> String {
        let (edits, damages) = (take(&mut self.doubtful), take(&mut self.damages));
        if damages.is_empty() {
            return "left what another task has seen".to_owned();
        }
        let (file, damage) = (&mut self.durable, damages.get(choice).copied());
        let (kept, rest) = edits.split_at(damage.map_or(edits.len(), |(index, _)| index));
        kept.iter().for_each(|edit| edit.apply(file));
        let which = format!("unsynced write {} of {}", kept.len() + 1, edits.len());
        let story = match damage.map(|(_, damage)| damage) {
            None => "kept every unsynced write".to_owned(),
            Some(Damage::Cut) => format!("lost {which} and all after it"),
            Some(Damage::Torn) => {
                rest[0].apply_part(file, 2);
                format!("tore {which}")
            }
            Some(Damage::Hole) => {
                file.resize(file.len().max(rest[0].end()), 0);
                rest[1..].iter().for_each(|edit| edit.apply(file));
                format!("lost the bytes of {which} alone")
            }
        };
        self.visible.clone_from(&self.durable);
        story
    }
}
