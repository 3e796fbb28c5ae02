//! Every mutant, fitted to the source, and how each is built.
//!
//! Invariant: a mutant rides in the shared build only if it means there what it
//! would mean alone, and changes nothing while it is not active.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use racelaw_source::syntax::RustFile;

use crate::codebase::Codebase;
use crate::patch::{Name, Patch, Ride};
use crate::render::{self, Rider};
use crate::splices::Texts;
use crate::{Error, Misfit, Mutant, Workspace, fit, fragment};

/// Where a mutant is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// In the one build that holds most mutants.
    Shared,
    /// In a build of its own, for this reason.
    Alone(&'static str),
}

struct Fitted {
    patches: Vec<Patch>,
    placement: Placement,
}

/// The mutants of a workspace, fitted to its source. A mutant is known by its index.
pub struct Plan {
    mutants: Vec<Mutant>,
    fits: Vec<Option<Fitted>>,
    misfits: BTreeMap<usize, Misfit>,
    pub(crate) real: Texts,
}

impl Plan {
    /// Fits `mutants` to the source. One that does not fit leaves the others usable.
    pub fn new(workspace: &Workspace, mutants: Vec<Mutant>) -> Self {
        let code = Codebase::new(workspace);
        let mut misfits = BTreeMap::new();
        let fit = |(index, mutant): (usize, &Mutant)| {
            let patches = fit::fit(&code, mutant)
                .map_err(|misfit| misfits.insert(index, misfit))
                .ok()?;
            let obstacle = patches.iter().find_map(|patch| match patch.ride {
                Ride::Never(reason) => Some(reason),
                _ => None,
            });
            let reason = mutant.alone.then_some("it sets `alone`").or(obstacle);
            Some(Fitted {
                patches,
                placement: reason.map_or(Placement::Shared, Placement::Alone),
            })
        };
        let fits = mutants.iter().enumerate().map(fit).collect();
        let mut plan = Self {
            mutants,
            fits,
            misfits,
            real: code.into_texts(),
        };
        plan.separate_rivals();
        plan.separate_borrowers();
        plan
    }

    /// The mutants, in the order of their indices.
    pub fn mutants(&self) -> &[Mutant] {
        &self.mutants
    }

    /// Where the mutant is built, or `None` if it does not fit.
    pub fn placement(&self, index: usize) -> Option<Placement> {
        self.fits[index].as_ref().map(|fitted| fitted.placement)
    }

    /// Why the mutant does not fit, if it does not. It is given once.
    pub fn take_misfit(&mut self, index: usize) -> Option<Error> {
        let Mutant { place, name, .. } = &self.mutants[index];
        let misfit = Box::new(self.misfits.remove(&index)?);
        Some(Error::Misfit {
            place: place.clone(),
            name: name.clone(),
            misfit,
        })
    }

    /// Makes a misfit of the mutant if a file that it edits is no longer valid Rust.
    pub fn check_syntax(&mut self, index: usize) {
        let mut files = self
            .mutated(index)
            .into_iter()
            .filter(|(file, _)| file.extension().is_some_and(|end| end == "rs"));
        if let Some(error) = files.find_map(|(file, text)| RustFile::parse(&file, text).err()) {
            self.fits[index] = None;
            self.misfits.insert(index, error.into());
        }
    }

    /// The files that the mutant changes, with it alone applied.
    pub fn mutated(&self, index: usize) -> BTreeMap<PathBuf, String> {
        render::plain(
            &self.real,
            self.fits[index]
                .as_ref()
                .map_or(&[], |fitted| &fitted.patches),
        )
    }

    pub(crate) fn riders<'a>(&'a self) -> Vec<Rider<'a>> {
        let rider = |(index, mutant): (usize, &'a Mutant)| {
            let Fitted { patches, placement } = self.fits[index].as_ref()?;
            let name = &mutant.name;
            (*placement == Placement::Shared).then_some(Rider {
                index,
                name,
                patches,
            })
        };
        self.mutants.iter().enumerate().filter_map(rider).collect()
    }

    pub(crate) fn build_alone(
        &mut self,
        indices: impl IntoIterator<Item = usize>,
        reason: &'static str,
    ) {
        for index in indices {
            self.fits[index]
                .iter_mut()
                .for_each(|fitted| fitted.placement = Placement::Alone(reason));
        }
    }

    /// Changes when the rider's code does, or that of a function that it edits.
    pub(crate) fn fingerprint(&self, Rider { name, patches, .. }: Rider) -> u64 {
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        for patch in patches {
            let around = match &patch.ride {
                Ride::Switched { host } => host.clone(),
                _ => patch.range.clone(),
            };
            (
                &patch.text,
                patch.range.start - around.start,
                &self.real[&patch.file][around],
            )
                .hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Of two mutants that give one name two meanings, the later is built alone.
    fn separate_rivals(&mut self) {
        let mut meanings: BTreeMap<(&Path, usize, &Name), &str> = BTreeMap::new();
        let mut rivals = Vec::new();
        for Rider { index, patches, .. } in self.riders() {
            let declared = patches.iter().flat_map(|patch| {
                patch
                    .declares()
                    .iter()
                    .map(move |name| ((&*patch.file, patch.range.start, name), &*patch.text))
            });
            if declared
                .clone()
                .any(|(key, text)| meanings.get(&key).is_some_and(|known| *known != text))
            {
                rivals.push(index);
            } else {
                meanings.extend(declared);
            }
        }
        self.build_alone(rivals, "another mutant adds the same name with other code");
    }

    /// A mutant must not compile only because another has added what it lacks.
    fn separate_borrowers(&mut self) {
        let riders = self.riders();
        let mut added = BTreeMap::<&Path, BTreeSet<&Name>>::new();
        for patch in riders.iter().flat_map(|rider| rider.patches) {
            added
                .entry(&patch.file)
                .or_default()
                .extend(patch.declares());
        }
        for (file, names) in added.iter_mut().filter(|(_, names)| !names.is_empty()) {
            let words = fragment::words(&self.real[*file]);
            names.retain(|name| !name.is_member || !words.contains(&*name.text));
        }
        let borrows = |Rider { patches, .. }: &&Rider| {
            let own = || patches.iter().flat_map(Patch::declares);
            let is_foreign = |name: &Name| own().all(|own| own.text != name.text);
            patches.iter().any(|patch| {
                let mut names = added[&*patch.file].iter();
                names.any(|name| reaches(&patch.text, name) && is_foreign(name))
            })
        };
        let borrowers: Vec<usize> = riders.iter().filter(borrows).map(|it| it.index).collect();
        self.build_alone(borrowers, "it uses a name that only another mutant adds");
    }
}

/// Whether `code`, whose tokens have spaces between them, may refer to `name`.
fn reaches(code: &str, name: &Name) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    code.match_indices(&name.text).any(|(at, _)| {
        let (before, after) = (&code[..at], &code[at + name.text.len()..]);
        let is_qualified = before.ends_with(". ") || before.ends_with(":: ");
        !before.ends_with(is_word) && !after.starts_with(is_word) && is_qualified == name.is_member
    })
}
