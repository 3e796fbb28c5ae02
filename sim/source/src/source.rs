//! The code that a check reads, and narrower views of it.
//!
//! Invariant: narrowing changes where findings may lie. Names are always
//! looked up in everything that was read.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::aliases::{Aliases, Imports, MAX_MEANINGS};
use crate::facts::{Facts, MacroCall, Use};
use crate::outline::{Item, Kind};
use crate::parse::{RustFile, without_test_modules};
use crate::scan;
use crate::{Finding, Findings, SourceError, files};

/// A byte of one of the files that were read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct At {
    pub file: usize,
    pub offset: usize,
}

impl At {
    pub fn new(file: usize, offset: usize) -> Self {
        Self { file, offset }
    }
}

pub(crate) struct Code {
    pub files: Vec<RustFile>,
    pub facts: Vec<Facts>,
    /// The kind and the title of every item.
    declared: BTreeSet<(Kind, String)>,
    /// What was read, for messages.
    origin: String,
}

/// Parsed Rust source, without its test code.
#[derive(Clone)]
pub struct Source {
    pub(crate) code: Rc<Code>,
    /// The byte ranges in view, for each file.
    view: Vec<Vec<Range<usize>>>,
}

impl Source {
    /// Reads the `.rs` files at `path`: a file or folder, from the workspace root.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, SourceError> {
        Self::read_all([path])
    }

    /// Reads the `.rs` files at several paths.
    pub fn read_all<P: AsRef<Path>>(
        paths: impl IntoIterator<Item = P>,
    ) -> Result<Self, SourceError> {
        Self::read_under(&files::workspace_root()?, paths)
    }

    /// As [`read_all`](Self::read_all), with `root` for the workspace root.
    pub fn read_under<P: AsRef<Path>>(
        root: &Path,
        paths: impl IntoIterator<Item = P>,
    ) -> Result<Self, SourceError> {
        let mut names = Vec::new();
        let mut origins = Vec::new();
        for path in paths {
            names.extend(files::rust_files(root, path.as_ref())?);
            origins.push(path.as_ref().display().to_string());
        }
        names.sort();
        names.dedup();
        let parse = |name: &PathBuf| RustFile::parse(name, files::read_mutated(root, name)?);
        let mut files = names.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        without_test_modules(&mut files);

        let aliases = Aliases::new(files.iter().map(|file| Imports::of(&file.syntax)).collect());
        let scans = files
            .iter()
            .enumerate()
            .map(|(index, file)| scan::scan(&file.syntax, index, &aliases));
        let facts: Vec<Facts> = scans.collect();
        for (file, facts) in files.iter().zip(&facts) {
            if let Some(offset) = facts.tangle {
                let (place, limit) = (file.place(offset), MAX_MEANINGS);
                return Err(SourceError::TooManyMeanings { place, limit });
            }
            for (included, offset) in &facts.inclusions {
                let included = included
                    .as_ref()
                    .map(|name| files::tidy(&file.path.with_file_name(name)));
                if !included.is_some_and(|name| names.contains(&name)) {
                    return Err(SourceError::Inclusion {
                        place: file.place(*offset),
                    });
                }
            }
        }
        let view = files
            .iter()
            .map(|file| std::iter::once(0..file.text.len() + 1).collect())
            .collect();
        let items = files.iter().flat_map(|file| &file.items);
        let declared = items.map(|item| (item.kind, item.title())).collect();
        let source = Self {
            view,
            code: Rc::new(Code {
                files,
                facts,
                declared,
                origin: origins.join(", "),
            }),
        };
        source.unless_empty("Rust code at", &origins.join(", "))
    }

    /// The part that lies in `path`, a file or folder named from the workspace root.
    pub fn only(&self, path: impl AsRef<Path>) -> Result<Self, SourceError> {
        self.by_path(path.as_ref(), true)
    }

    /// The part that lies outside `path`.
    pub fn except(&self, path: impl AsRef<Path>) -> Result<Self, SourceError> {
        self.only(&path)?;
        self.by_path(path.as_ref(), false)
    }

    /// The part that lies in the item called `name`.
    pub fn inside(&self, name: &str) -> Result<Self, SourceError> {
        let mut view = vec![Vec::new(); self.view.len()];
        for (file, item) in self.items().filter(|(_, item)| item.is_named(name)) {
            // The declaration `mod name;` holds none of the module's code.
            let is_elsewhere = item.kind == Kind::Module && item.inner.is_none();
            if !is_elsewhere && self.sees(At::new(file, item.name_at)) {
                view[file].push(item.range.clone());
            }
        }
        Self {
            view,
            code: self.code.clone(),
        }
        .unless_empty("item", name)
    }

    fn by_path(&self, path: &Path, within: bool) -> Result<Self, SourceError> {
        let tidy = files::tidy(path);
        let mut narrowed = self.clone();
        for (ranges, file) in narrowed.view.iter_mut().zip(&self.code.files) {
            if file.path.starts_with(&tidy) != within {
                ranges.clear();
            }
        }
        let what = if within {
            "Rust code at"
        } else {
            "Rust code outside"
        };
        narrowed.unless_empty(what, &path.display().to_string())
    }

    fn unless_empty(self, what: &'static str, name: &str) -> Result<Self, SourceError> {
        if self.view.iter().all(Vec::is_empty) {
            return Err(self.absent(what, name));
        }
        Ok(self)
    }

    pub(crate) fn sees(&self, at: At) -> bool {
        self.view[at.file]
            .iter()
            .any(|range| range.contains(&at.offset))
    }

    pub(crate) fn place(&self, at: At) -> String {
        self.code.files[at.file].place(at.offset)
    }

    pub(crate) fn absent(&self, what: &'static str, name: &str) -> SourceError {
        SourceError::Absent {
            what,
            name: name.to_owned(),
            searched: self.code.origin.clone(),
        }
    }

    pub(crate) fn opaque(&self, file: usize, call: &MacroCall, hidden: &str) -> SourceError {
        SourceError::OpaqueMacro {
            place: self.code.files[file].place(call.at),
            name: call.name.clone(),
            hidden: hidden.to_owned(),
        }
    }

    /// Every item that was read, with the index of its file.
    pub(crate) fn items(&self) -> impl Iterator<Item = (usize, &Item)> {
        let files = self.code.files.iter().enumerate();
        files.flat_map(|(index, file)| file.items.iter().map(move |item| (index, item)))
    }

    /// Whether an item of this kind has this [title](Item::title).
    pub(crate) fn declares(&self, kind: Kind, title: &str) -> bool {
        self.code.declared.contains(&(kind, title.to_owned()))
    }

    /// The facts of one sort from every file, each with the index of its file.
    pub(crate) fn facts<'a, T: 'a>(
        &'a self,
        sort: fn(&Facts) -> &Vec<T>,
    ) -> impl Iterator<Item = (usize, &'a T)> {
        let files = self.code.facts.iter().enumerate();
        files.flat_map(move |(index, facts)| sort(facts).iter().map(move |fact| (index, fact)))
    }

    /// Every use of a name in what was read.
    pub(crate) fn uses(&self) -> impl Iterator<Item = (At, &Use)> {
        self.facts(|facts| &facts.uses)
            .map(|(file, used)| (At::new(file, used.range.start), used))
    }

    /// The one item of these kinds that is called `name`.
    pub(crate) fn item(
        &self,
        what: &'static str,
        name: &str,
        kinds: &[Kind],
    ) -> Result<(usize, &Item), SourceError> {
        let named = self
            .items()
            .filter(|(_, item)| kinds.contains(&item.kind) && item.is_named(name));
        match named.collect::<Vec<_>>()[..] {
            [] => Err(self.absent(what, name)),
            [only] => Ok(only),
            ref several => {
                let places = several
                    .iter()
                    .map(|&(file, item)| self.place(At::new(file, item.name_at)));
                Err(SourceError::Ambiguous {
                    name: name.to_owned(),
                    places: places.collect(),
                })
            }
        }
    }

    /// The innermost function that holds `at`.
    pub(crate) fn function_at(&self, at: At) -> Option<&Item> {
        let items = &self.code.files[at.file].items;
        items
            .iter()
            .rfind(|item| item.kind == Kind::Function && item.range.contains(&at.offset))
    }

    /// Fails if a macro in view that cannot be read names `hidden`, or is one that does.
    pub(crate) fn refuse_macros_naming(&self, hidden: &str) -> Result<(), SourceError> {
        let macros = || self.facts(|facts| &facts.macros);
        let mut suspects = vec![hidden.to_owned()];
        let mut next = 0;
        while let Some(suspect) = suspects.get(next).cloned() {
            for (file, call) in macros() {
                let at = At::new(file, call.at);
                let names_it = !call.readable && call.names.contains(&suspect);
                if (names_it || next > 0 && call.name == suspect) && self.sees(at) {
                    return Err(self.opaque(file, call, hidden));
                }
                let items = self.code.files[file].items.iter().filter(|_| names_it);
                for defined in
                    items.filter(|item| item.kind == Kind::Macro && item.range.contains(&call.at))
                {
                    if !suspects.iter().any(|known| known == defined.name()) {
                        suspects.push(defined.name().to_owned());
                    }
                }
            }
            next += 1;
        }
        Ok(())
    }

    /// Those of `found` that are in view, in source order.
    pub(crate) fn findings(
        &self,
        subject: String,
        found: impl IntoIterator<Item = (At, String)>,
    ) -> Findings {
        self.findings_anywhere(subject, found.into_iter().filter(|(at, _)| self.sees(*at)))
    }

    pub(crate) fn findings_anywhere(
        &self,
        subject: String,
        found: impl IntoIterator<Item = (At, String)>,
    ) -> Findings {
        let mut found: Vec<_> = found.into_iter().collect();
        found.sort();
        found.dedup();
        let describe = |(at, name): (At, String)| {
            let file = &self.code.files[at.file];
            let function = self.function_at(at);
            let finding = Finding {
                name,
                function: function.map(Item::title),
                file: file.path.clone(),
                line: file.line(at.offset),
            };
            (finding, function.cloned())
        };
        Findings::new(subject, found.into_iter().map(describe).collect())
    }
}
