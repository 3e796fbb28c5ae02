//! A file's bytes: as they read now, and as a crash may leave them.
//!
//! Invariant: a file with n unsynced edits has at most 3n + 1 ways to survive.

#[derive(Clone)]
pub(super) enum Edit {
    Write { at: usize, bytes: Vec<u8> },
    Resize(usize),
}

impl Edit {
    fn apply(&self, file: &mut Vec<u8>) {
        match self {
            Self::Resize(len) => file.resize(*len, 0),
            Self::Write { at, bytes } => {
                let end = at + bytes.len();
                file.resize(file.len().max(end), 0);
                file[*at..end].copy_from_slice(bytes);
            }
        }
    }

    /// The edit with only the first half of its bytes.
    fn torn(&self) -> Option<Self> {
        let Self::Write { at, bytes } = self else {
            return None;
        };
        let (at, bytes) = (*at, bytes[..bytes.len() / 2].to_vec());
        (!bytes.is_empty()).then_some(Self::Write { at, bytes })
    }

    /// Grows the file as the edit would, and leaves out its bytes.
    fn apply_length(&self, file: &mut Vec<u8>) {
        if let Self::Write { at, bytes } = self {
            file.resize(file.len().max(at + bytes.len()), 0);
        }
    }
}

/// One state that a crash may have left a file in.
pub(super) struct Survivor {
    bytes: Vec<u8>,
    story: String,
}

#[derive(Default)]
pub(super) struct Contents {
    visible: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<Edit>,
    /// Not empty while it is undecided what a crash left.
    survivors: Vec<Survivor>,
}

impl Contents {
    /// The bytes, or else the number of ways in which a crash may have left them.
    pub fn bytes(&self) -> Result<&[u8], usize> {
        match self.survivors.len() {
            0 => Ok(&self.visible),
            ways => Err(ways),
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
        let edits = std::mem::take(&mut self.unsynced);
        self.visible.clone_from(&self.durable);
        if edits.is_empty() {
            return;
        }
        let mut offer = |bytes: Vec<u8>, story: String| {
            if self.survivors.iter().all(|known| known.bytes != bytes) {
                self.survivors.push(Survivor { bytes, story });
            }
        };
        let (mut before, count) = (self.durable.clone(), edits.len());
        for (done, edit) in edits.iter().enumerate() {
            let which = format!("unsynced write {} of {count}", done + 1);
            offer(before.clone(), format!("lost {which} and all after it"));
            if let Some(half) = edit.torn() {
                let mut torn = before.clone();
                half.apply(&mut torn);
                offer(torn, format!("tore {which}"));
            }
            let mut holed = before.clone();
            edit.apply_length(&mut holed);
            (edits[done + 1..].iter()).for_each(|later| later.apply(&mut holed));
            offer(holed, format!("lost the bytes of {which} alone"));
            edit.apply(&mut before);
        }
        offer(before, "kept every unsynced write".to_owned());
    }

    /// Settles what a crash left, and says what that is.
    pub fn decide(&mut self, choice: usize) -> String {
        let chosen = std::mem::take(&mut self.survivors).into_iter().nth(choice);
        let Some(Survivor { bytes, story }) = chosen else {
            return "left what another task has seen".to_owned();
        };
        (self.visible, self.durable) = (bytes.clone(), bytes);
        story
    }
}
