//! What a path may stand for, given `use` declarations and type aliases.
//!
//! Invariant: the meanings of a path include its true one. Scopes within a
//! file are not told apart, so they may include others.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use syn::UseTree;
use syn::visit::{self, Visit};

use crate::outline::{name_of, segments, type_path};

pub(crate) type Path = Vec<String>;
type Table = BTreeMap<String, BTreeSet<Path>>;

pub(crate) const MAX_MEANINGS: usize = 1000;

/// The imports of one file.
#[derive(Default)]
pub(crate) struct Imports {
    names: Table,
    /// The names that other files can reach: public imports, renames and type aliases.
    exported: Table,
    globs: Vec<Path>,
}

impl Imports {
    pub fn of(file: &syn::File) -> Self {
        let mut imports = Self::default();
        imports.visit_file(file);
        imports
    }

    fn bind(&mut self, name: String, target: Path, public: bool) {
        if public || target.last() != Some(&name) {
            self.exported
                .entry(name.clone())
                .or_default()
                .insert(target.clone());
        }
        self.names.entry(name).or_default().insert(target);
    }
}

/// One leaf of a `use` tree. A glob binds no name.
pub(crate) struct Import {
    pub target: Path,
    pub name: Option<syn::Ident>,
}

pub(crate) fn leaves(tree: &UseTree, prefix: &[String]) -> Vec<Import> {
    let extend = |ident: &syn::Ident| {
        let own = (ident != "self" || prefix.is_empty()).then(|| name_of(ident));
        prefix.iter().cloned().chain(own).collect::<Path>()
    };
    let leaf = |target, name: Option<&syn::Ident>| {
        vec![Import {
            target,
            name: name.cloned(),
        }]
    };
    match tree {
        UseTree::Path(path) => leaves(&path.tree, &extend(&path.ident)),
        UseTree::Group(group) => group
            .items
            .iter()
            .flat_map(|tree| leaves(tree, prefix))
            .collect(),
        UseTree::Name(name) => leaf(extend(&name.ident), Some(&name.ident)),
        UseTree::Rename(rename) => leaf(extend(&rename.ident), Some(&rename.rename)),
        UseTree::Glob(_) => leaf(prefix.to_vec(), None),
    }
}

impl Visit<'_> for Imports {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let public = !matches!(item.vis, syn::Visibility::Inherited);
        for Import { target, name } in leaves(&item.tree, &[]) {
            match (name, target.last()) {
                (Some(name), Some(last)) if name == "self" => {
                    self.bind(last.clone(), target, public)
                }
                (Some(name), _) => self.bind(name_of(&name), target, public),
                (None, _) => self.globs.push(target),
            }
        }
    }

    fn visit_item_type(&mut self, item: &syn::ItemType) {
        if let Some(target) = type_path(&item.ty) {
            self.bind(name_of(&item.ident), target, true);
        }
        visit::visit_item_type(self, item);
    }

    fn visit_item_extern_crate(&mut self, item: &syn::ItemExternCrate) {
        if let Some((_, name)) = &item.rename {
            self.bind(name_of(name), segments(&item.ident.clone().into()), true);
        }
    }
}

/// The imports of every file that was read.
pub(crate) struct Aliases {
    files: Vec<Imports>,
    exported: Table,
    /// Private imports too, which a submodule reaches through `super`.
    all: Table,
}

impl Aliases {
    pub fn new(files: Vec<Imports>) -> Self {
        let merge = |table: fn(&Imports) -> &Table| {
            let mut merged = Table::new();
            for (name, targets) in files.iter().flat_map(table) {
                merged
                    .entry(name.clone())
                    .or_default()
                    .extend(targets.iter().cloned());
            }
            merged
        };
        Self {
            exported: merge(|file| &file.exported),
            all: merge(|file| &file.names),
            files,
        }
    }

    /// Every path that `path`, written in `file`, may mean, unless there are too many.
    pub fn meanings(&self, file: usize, path: Path) -> Option<BTreeSet<Path>> {
        let imports = &self.files[file];
        let mut meanings = BTreeSet::new();
        if !imports.names.contains_key(&path[0]) {
            meanings.extend(imports.globs.iter().map(|glob| [glob, &path[..]].concat()));
        }
        meanings.insert(path);
        // Each comes with the imports that led to it. None is followed twice, which ends a cycle.
        let mut queue: VecDeque<_> = meanings.iter().map(|it| (it.clone(), Vec::new())).collect();
        while let Some((path, followed)) = queue.pop_front() {
            for (index, segment) in path.iter().enumerate() {
                let table = match index.checked_sub(1).map(|before| path[before].as_str()) {
                    None => &imports.names,
                    Some("super" | "crate") => &self.all,
                    Some(_) => &self.exported,
                };
                let Some((name, targets)) = table.get_key_value(segment) else {
                    continue;
                };
                for target in targets.iter().filter(|it| !followed.contains(&(name, *it))) {
                    let meaning = [target, &path[index + 1..]].concat();
                    if meanings.insert(meaning.clone()) {
                        queue.push_back((meaning, [&followed[..], &[(name, target)]].concat()));
                    }
                }
            }
            if meanings.len() > MAX_MEANINGS {
                return None;
            }
        }
        Some(meanings)
    }
}
