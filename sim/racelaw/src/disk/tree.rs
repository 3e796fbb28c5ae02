//! Folders and files. Nothing here takes a step.
//!
//! Invariant: an operation looks at all that it needs before it changes
//! anything, so one that stops at a doubt can simply be run again.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::{self, ErrorKind};
use std::path::{Component, Path};

use racelaw_seams::{EntryKind, Metadata, Open};

use super::contents::{Contents, Edit};
use super::journal::{ChangeId, Fate, Journal};

pub(super) type NodeId = usize;

const ROOT: NodeId = 0;

/// Something that a crash left undecided.
#[derive(Clone, Copy)]
pub(super) enum Doubt {
    Name(ChangeId),
    Bytes { file: NodeId, ways: usize },
}

pub(super) enum Stop {
    Failed(io::Error),
    Doubt(Doubt),
}

impl From<ErrorKind> for Stop {
    fn from(kind: ErrorKind) -> Self {
        Self::Failed(kind.into())
    }
}

pub(super) type Attempt<T> = Result<T, Stop>;

#[derive(Default)]
struct Folder {
    /// What each name has stood for, oldest first.
    names: BTreeMap<OsString, Vec<(ChangeId, Option<NodeId>)>>,
    /// The changes to those since the folder was last synced.
    unsynced: Vec<ChangeId>,
}

enum Node {
    Folder(Folder),
    File {
        contents: Contents,
        executable: bool,
    },
}

/// A name in a folder, and what it stands for now.
#[derive(Clone, Copy)]
struct Slot<'a> {
    folder: NodeId,
    name: &'a OsStr,
    node: Option<NodeId>,
}

pub(super) struct Tree {
    nodes: Vec<Node>,
    journal: Journal,
    /// Renames between folders. If a folder's removal or move outlived one, it could strand a file.
    moves: Vec<ChangeId>,
}

fn names(path: &Path) -> Vec<&OsStr> {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => names.push(name),
            Component::ParentDir => drop(names.pop()),
            _ => {}
        }
    }
    names
}

impl Tree {
    pub fn new() -> Self {
        Self {
            nodes: vec![Node::Folder(Folder::default())],
            journal: Journal::default(),
            moves: Vec::new(),
        }
    }

    fn is_folder(&self, node: NodeId) -> bool {
        matches!(self.nodes[node], Node::Folder(_))
    }

    fn folder(&self, node: NodeId) -> Attempt<&Folder> {
        match &self.nodes[node] {
            Node::Folder(folder) => Ok(folder),
            Node::File { .. } => Err(ErrorKind::NotADirectory.into()),
        }
    }

    /// A file's contents, once they are decided.
    pub fn contents(&mut self, file: NodeId) -> Attempt<&mut Contents> {
        let Node::File { contents, .. } = &mut self.nodes[file] else {
            return Err(ErrorKind::IsADirectory.into());
        };
        match contents.bytes() {
            Ok(_) => Ok(contents),
            Err(ways) => Err(Stop::Doubt(Doubt::Bytes { file, ways })),
        }
    }

    pub fn bytes(&mut self, file: NodeId) -> Attempt<&[u8]> {
        Ok(self.contents(file)?.bytes().unwrap_or_default())
    }

    fn child(&mut self, folder: NodeId, name: &OsStr) -> Attempt<Option<NodeId>> {
        let Node::Folder(folder) = &self.nodes[folder] else {
            return Err(ErrorKind::NotADirectory.into());
        };
        for &(change, node) in folder.names.get(name).into_iter().flatten().rev() {
            let in_effect = self.journal.in_effect(change);
            if in_effect.map_err(|doubt| Stop::Doubt(Doubt::Name(doubt)))? {
                return Ok(node);
            }
        }
        Ok(None)
    }

    fn walk(&mut self, names: &[&OsStr]) -> Attempt<NodeId> {
        names.iter().try_fold(ROOT, |folder, name| {
            Ok(self.child(folder, name)?.ok_or(ErrorKind::NotFound)?)
        })
    }

    pub fn find(&mut self, path: &Path) -> Attempt<NodeId> {
        if path.as_os_str().is_empty() {
            return Err(ErrorKind::NotFound.into());
        }
        self.walk(&names(path))
    }

    /// The root has no slot, and gives `at_root`.
    fn slot<'a>(&mut self, path: &'a Path, at_root: ErrorKind) -> Attempt<Slot<'a>> {
        let mut names = names(path);
        let Some(name) = names.pop() else {
            return self.find(path).and(Err(at_root.into()));
        };
        let folder = self.walk(&names)?;
        let node = self.child(folder, name)?;
        Ok(Slot { folder, name, node })
    }

    fn children(&mut self, folder: NodeId) -> Attempt<Vec<(OsString, NodeId)>> {
        let (names, mut found): (Vec<_>, _) = (
            self.folder(folder)?.names.keys().cloned().collect(),
            Vec::new(),
        );
        for name in names {
            found.extend(self.child(folder, &name)?.map(|node| (name, node)));
        }
        Ok(found)
    }

    /// Makes each slot's name stand for its node, as one change.
    fn change(
        &mut self,
        summary: fmt::Arguments,
        slots: &[Slot],
        mut after: Vec<ChangeId>,
    ) -> ChangeId {
        for slot in slots {
            let history = self
                .folder(slot.folder)
                .ok()
                .and_then(|all| all.names.get(slot.name));
            after.extend(
                history
                    .and_then(|history| history.last())
                    .map(|last| last.0),
            );
        }
        let change = self.journal.record(summary, after);
        for slot in slots {
            if let Node::Folder(folder) = &mut self.nodes[slot.folder] {
                let history = folder.names.entry(slot.name.to_owned()).or_default();
                history.push((change, slot.node));
                folder.unsynced.push(change);
            }
        }
        change
    }

    fn create(&mut self, path: &Path, slot: Slot, new: Node) -> NodeId {
        let node = self.nodes.len();
        self.nodes.push(new);
        let slot = Slot {
            node: Some(node),
            ..slot
        };
        self.change(
            format_args!("creation of {}", path.display()),
            &[slot],
            vec![],
        );
        node
    }

    pub fn create_dir(&mut self, path: &Path) -> Attempt<()> {
        let slot = self.slot(path, ErrorKind::AlreadyExists)?;
        if slot.node.is_some() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.create(path, slot, Node::Folder(Folder::default()));
        Ok(())
    }

    pub fn open(&mut self, path: &Path, how: Open) -> Attempt<NodeId> {
        if how == Open::Read {
            return self.find(path);
        }
        let slot = self.slot(path, ErrorKind::IsADirectory)?;
        match (slot.node, how) {
            (Some(_), Open::CreateNew { .. }) => Err(ErrorKind::AlreadyExists.into()),
            (Some(file), _) => {
                let contents = self.contents(file)?;
                if how == Open::Truncate {
                    contents.edit(Edit::Resize(0));
                }
                Ok(file)
            }
            (None, Open::Update) => Err(ErrorKind::NotFound.into()),
            (None, _) => {
                let file = Node::File {
                    contents: Contents::default(),
                    executable: how == Open::CreateNew { executable: true },
                };
                Ok(self.create(path, slot, file))
            }
        }
    }

    /// Requires `node` to be what a file, or else a folder, may take the place of.
    fn require_removable(&mut self, node: NodeId, as_folder: bool) -> Attempt<()> {
        match as_folder {
            false if self.is_folder(node) => Err(ErrorKind::IsADirectory.into()),
            true if !self.children(node)?.is_empty() => Err(ErrorKind::DirectoryNotEmpty.into()),
            _ => Ok(()),
        }
    }

    pub fn remove(&mut self, path: &Path, as_folder: bool) -> Attempt<()> {
        let slot = self.slot(path, ErrorKind::ResourceBusy)?;
        self.require_removable(slot.node.ok_or(ErrorKind::NotFound)?, as_folder)?;
        let after = if as_folder {
            self.moves.clone()
        } else {
            vec![]
        };
        self.change(
            format_args!("removal of {}", path.display()),
            &[Slot { node: None, ..slot }],
            after,
        );
        Ok(())
    }

    /// Removes, unseen, the entries of a folder that a crash left in doubt.
    /// Whether they were there makes no difference once they are gone.
    pub fn remove_doubtful(&mut self, path: &Path) -> Attempt<()> {
        let folder = self.find(path)?;
        for name in self.folder(folder)?.names.clone().keys() {
            if self.child(folder, name).is_err() {
                let (path, node) = (path.join(name), None);
                self.change(
                    format_args!("removal of {}", path.display()),
                    &[Slot { folder, name, node }],
                    vec![],
                );
            }
        }
        Ok(())
    }

    pub fn rename(&mut self, from: &Path, to: &Path) -> Attempt<()> {
        let source = self.slot(from, ErrorKind::ResourceBusy)?;
        let target = self.slot(to, ErrorKind::ResourceBusy)?;
        let node = source.node.ok_or(ErrorKind::NotFound)?;
        if target.node == source.node {
            return Ok(());
        }
        let (old, new) = (names(from), names(to));
        if new.starts_with(&old) {
            return Err(ErrorKind::InvalidInput.into());
        }
        if old.starts_with(&new) {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        let is_folder = self.is_folder(node);
        if let Some(replaced) = target.node {
            self.require_removable(replaced, is_folder)?;
        }
        let after = if is_folder {
            self.moves.clone()
        } else {
            vec![]
        };
        let slots =
            [(source, None), (target, Some(node))].map(|(slot, node)| Slot { node, ..slot });
        let (from, to) = (from.display(), to.display());
        let change = self.change(format_args!("rename of {from} to {to}"), &slots, after);
        if source.folder != target.folder {
            self.moves.push(change);
        }
        Ok(())
    }

    pub fn list(&mut self, path: &Path) -> Attempt<Vec<(OsString, EntryKind)>> {
        let folder = self.find(path)?;
        let children = self.children(folder)?.into_iter();
        let kind = |node| match self.is_folder(node) {
            true => EntryKind::Dir,
            false => EntryKind::File,
        };
        Ok(children.map(|(name, node)| (name, kind(node))).collect())
    }

    pub fn metadata(&mut self, path: &Path) -> Attempt<Metadata> {
        let node = self.find(path)?;
        let (kind, executable, len) = match self.nodes[node] {
            Node::Folder(_) => (EntryKind::Dir, false, 0),
            Node::File { executable, .. } => (EntryKind::File, executable, self.bytes(node)?.len()),
        };
        Ok(Metadata {
            kind,
            executable,
            len: len as u64,
        })
    }

    /// Syncs a file's bytes, or a folder's names.
    pub fn sync(&mut self, node: NodeId) {
        match &mut self.nodes[node] {
            Node::File { contents, .. } => contents.sync(),
            Node::Folder(folder) => self.journal.sync(&mut folder.unsynced),
        }
    }

    pub fn files(&mut self) -> impl Iterator<Item = &mut Contents> {
        self.nodes.iter_mut().filter_map(|node| match node {
            Node::File { contents, .. } => Some(contents),
            Node::Folder(_) => None,
        })
    }

    pub fn sync_all(&mut self) {
        self.journal.end_unsynced(Fate::Durable);
        self.files().for_each(Contents::sync);
        self.moves.clear();
    }

    pub fn crash(&mut self) {
        self.journal.end_unsynced(Fate::Doubtful);
        self.files().for_each(Contents::crash);
        self.moves.clear();
    }

    /// Settles a doubt, and says how. Choice 0 loses the most.
    pub fn decide(&mut self, doubt: Doubt, choice: usize) -> String {
        match doubt {
            Doubt::Name(change) => self.journal.decide(change, choice > 0),
            Doubt::Bytes { file, .. } => match &mut self.nodes[file] {
                Node::File { contents, .. } => format!("the crash {}", contents.decide(choice)),
                Node::Folder(_) => unreachable!("only a file has bytes to doubt"),
            },
        }
    }
}
