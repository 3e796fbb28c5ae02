//! The real source, as mutants are fitted to it.
//!
//! Invariant: each file is read once, so all mutants see the same text. Only
//! plain files of workspace members are handed out.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use racelaw_source::syntax::{self, Item, RustFile};

use crate::pattern::{self, Token};
use crate::{Misfit, Workspace, fragment};

pub(crate) struct File {
    pub rust: RustFile,
    tokens: OnceCell<Vec<Token>>,
    identifiers: OnceCell<BTreeSet<String>>,
}

impl File {
    pub fn tokens(&self) -> &[Token] {
        self.tokens
            .get_or_init(|| pattern::tokens(self.rust.tokens.clone(), false))
    }

    /// Whether `name` occurs in the file, test code included.
    pub fn names(&self, name: &str) -> bool {
        let identifiers = self.identifiers.get_or_init(|| {
            let mut found = BTreeSet::new();
            fragment::identifiers(self.rust.tokens.clone(), &mut found);
            found
        });
        identifiers.contains(name)
    }
}

/// An item with the file that it is in.
#[derive(Clone)]
pub(crate) struct Located {
    pub file: Rc<File>,
    pub item: Item,
}

pub(crate) struct Codebase<'a> {
    workspace: &'a Workspace,
    texts: RefCell<BTreeMap<PathBuf, Rc<str>>>,
    parsed: RefCell<BTreeMap<PathBuf, Rc<File>>>,
    listings: RefCell<BTreeMap<PathBuf, Rc<[PathBuf]>>>,
    test_modules: RefCell<BTreeMap<PathBuf, bool>>,
}

impl<'a> Codebase<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            texts: RefCell::default(),
            parsed: RefCell::default(),
            listings: RefCell::default(),
            test_modules: RefCell::default(),
        }
    }

    pub fn is_other_file(&self, source: &Path) -> bool {
        self.workspace.root.join(source).is_file()
            && source.extension().is_none_or(|end| end != "rs")
    }

    /// Refuses a file that the scratch copy does not hold as a file of its own.
    pub fn check_editable(&self, file: &Path) -> Result<(), Misfit> {
        let root = &self.workspace.root;
        let is_plain = file.is_relative()
            && root.canonicalize().ok().map(|root| root.join(file))
                == root.join(file).canonicalize().ok();
        let is_built = self.is_other_file(file) || self.workspace.member_of(file).is_some();
        if is_plain && is_built {
            Ok(())
        } else {
            Err(Misfit::Foreign(file.to_owned()))
        }
    }

    pub fn text(&self, file: &Path) -> Result<Rc<str>, Misfit> {
        cached(&self.texts, file, || {
            Ok(syntax::read_text(&self.workspace.root, file)?.into())
        })
    }

    fn parse(&self, file: &Path) -> Result<Rc<File>, Misfit> {
        cached(&self.parsed, file, || {
            let rust = RustFile::parse(file, self.text(file)?.to_string())?;
            Ok(Rc::new(File {
                rust,
                tokens: OnceCell::new(),
                identifiers: OnceCell::new(),
            }))
        })
    }

    fn listing(&self, source: &Path) -> Result<Rc<[PathBuf]>, Misfit> {
        cached(&self.listings, source, || {
            Ok(syntax::rust_files(&self.workspace.root, source)?.into())
        })
    }

    /// The files at `source` whose text holds `word`, test modules aside. Others are not parsed.
    pub fn files_with(&self, source: &Path, word: &str) -> Result<Vec<Rc<File>>, Misfit> {
        let listing = self.listing(source)?;
        let mut files = Vec::new();
        for path in listing.iter() {
            let is_test = || {
                cached(&self.test_modules, path, || {
                    self.is_test_module(path, &listing)
                })
            };
            if self.text(path)?.contains(word) && !is_test()? {
                files.push(self.parse(path)?);
            }
        }
        Ok(files)
    }

    fn is_test_module(&self, path: &Path, listing: &[PathBuf]) -> Result<bool, Misfit> {
        let above = |other: &&PathBuf| {
            other
                .parent()
                .is_some_and(|folder| path.starts_with(folder))
        };
        let module = path.with_extension("");
        let declarations: Vec<String> = module
            .iter()
            .map(|name| format!("mod {};", name.display()))
            .collect();
        for other in listing.iter().filter(above) {
            let text = self.text(other)?;
            if syntax::may_hold_tests(&text)
                && declarations
                    .iter()
                    .any(|declaration| text.contains(declaration))
                && self.parse(other)?.rust.declares_test_module(path)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The files of the package that `file` is in whose text holds `word`.
    pub fn neighbours_with(&self, file: &File, word: &str) -> Result<Vec<Rc<File>>, Misfit> {
        let path = &file.rust.path;
        let package = self
            .workspace
            .member_of(path)
            .ok_or_else(|| Misfit::Foreign(path.clone()))?;
        // `src` or `tests`, so that a root package does not take in the other members.
        let top = path
            .ancestors()
            .find(|folder| folder.parent() == Some(package));
        self.files_with(top.unwrap_or(package), word)
    }

    /// The items at `source` that are called `name` and that `suit`. There is at least one.
    pub fn items(
        &self,
        source: &Path,
        what: &'static str,
        name: &str,
        suit: fn(&Item) -> bool,
    ) -> Result<Vec<Located>, Misfit> {
        let last = name.trim().rsplit([':', ' ']).next().unwrap_or(name);
        let mut found = Vec::new();
        for file in self.files_with(source, last)? {
            let items = file
                .rust
                .items
                .iter()
                .filter(|item| suit(item) && item.is_named(name));
            found.extend(items.map(|item| Located {
                file: file.clone(),
                item: item.clone(),
            }));
        }
        if found.is_empty() {
            return Err(Misfit::NoItem {
                what,
                name: name.to_owned(),
                folder: source.to_owned(),
            });
        }
        Ok(found)
    }

    /// As `items`, where there must be exactly one.
    pub fn item(
        &self,
        source: &Path,
        what: &'static str,
        name: &str,
        suit: fn(&Item) -> bool,
    ) -> Result<Located, Misfit> {
        let mut found = self.items(source, what, name, suit)?;
        if found.len() > 1 {
            let places = found
                .iter()
                .map(|it| it.file.rust.place(it.item.name_at))
                .collect();
            return Err(Misfit::SeveralItems {
                name: name.to_owned(),
                places,
            });
        }
        Ok(found.remove(0))
    }

    pub fn into_texts(self) -> BTreeMap<PathBuf, String> {
        self.texts
            .into_inner()
            .into_iter()
            .map(|(path, text)| (path, text.to_string()))
            .collect()
    }
}

fn cached<T: Clone>(
    cache: &RefCell<BTreeMap<PathBuf, T>>,
    key: &Path,
    make: impl FnOnce() -> Result<T, Misfit>,
) -> Result<T, Misfit> {
    if let Some(known) = cache.borrow().get(key) {
        return Ok(known.clone());
    }
    let made = make()?;
    cache.borrow_mut().insert(key.to_owned(), made.clone());
    Ok(made)
}
