//! Queries about where names and strings occur.
//!
//! These need no grammar, so they also see into macros that cannot be read.

use heck::ToSnakeCase;

use crate::facts::{Facts, Role};
use crate::outline::{Kind, split_path};
use crate::source::At;
use crate::{Findings, Source, SourceError};

const SYSTEM_CRATES: [&str; 3] = ["libc", "nix", "rustix"];
const SYSTEM_LAUNCHERS: [&str; 7] = [
    "exec",
    "fexecve",
    "fork",
    "vfork",
    "posix_spawn",
    "popen",
    "system",
];

fn holds(path: &[String], part: &[String]) -> bool {
    path.windows(part.len()).any(|window| window == part)
}

fn launches(path: &[String]) -> bool {
    let is_launcher = |last: &String| SYSTEM_LAUNCHERS.iter().any(|name| last.starts_with(name));
    holds(path, &split_path("process::Command"))
        || SYSTEM_CRATES.contains(&path[0].as_str()) && path.last().is_some_and(is_launcher)
}

impl Source {
    /// Every string literal, those in macros and attributes included.
    pub fn strings(&self) -> Result<Findings, SourceError> {
        Ok(self.findings("the strings".to_owned(), self.texts(|facts| &facts.strings)))
    }

    /// Every use or declaration of `name`, once a line, imports and aliases included.
    pub fn mentions(&self, name: &str) -> Result<Findings, SourceError> {
        let wanted = split_path(name);
        let uses = self
            .uses()
            .filter(|(_, used)| used.meanings.iter().any(|path| holds(path, &wanted)));
        let written = self
            .texts(|facts| &facts.identifiers)
            .filter(|(_, ident)| ident == name);
        let declared = self.items().filter(|(_, item)| item.is_named(name));
        let mut found: Vec<At> = (uses.map(|(at, _)| at))
            .chain(written.map(|(at, _)| at))
            .chain(declared.map(|(file, item)| At::new(file, item.name_at)))
            .collect();
        if found.is_empty() {
            return Err(self.absent("name", name));
        }
        self.refuse_macros_defined_elsewhere(&found, name)?;
        found.retain(|at| self.sees(*at));
        found.sort();
        found.dedup_by_key(|at| self.place(*at));
        Ok(self.findings(
            format!("the mentions of `{name}`"),
            found.into_iter().map(|at| (at, name.to_owned())),
        ))
    }

    /// Identifiers that hold `word` as a whole word or its plural, in any case. There may be none.
    pub fn identifiers_with_word(&self, word: &str) -> Result<Findings, SourceError> {
        let word = word.to_snake_case();
        let forms = [format!("_{word}_"), format!("_{word}s_")];
        let found = self.texts(|facts| &facts.identifiers).filter(|(_, ident)| {
            let words = format!(
                "_{}_",
                ident
                    .to_snake_case()
                    .replace(|c: char| c.is_ascii_digit(), "_")
            );
            let exact = format!("_{}_", ident.to_snake_case());
            forms
                .iter()
                .any(|form| words.contains(form) || exact.contains(form))
        });
        Ok(self.findings(format!("the identifiers with the word `{word}`"), found))
    }

    /// Uses of `process::Command`, and of the system's calls that start a process. There may be none.
    pub fn process_launches(&self) -> Result<Findings, SourceError> {
        let uses = self
            .uses()
            .filter(|(_, used)| !matches!(used.role, Role::Local(_)));
        let found: Vec<_> = uses
            .filter_map(|(at, used)| {
                Some((
                    at,
                    used.meanings.iter().find(|path| launches(path))?.join("::"),
                ))
            })
            .collect();
        let places: Vec<At> = found.iter().map(|(at, _)| *at).collect();
        self.refuse_macros_defined_elsewhere(&places, "process::Command")?;
        Ok(self.findings("the launches of a process".to_owned(), found))
    }

    /// The first argument of each attribute called `name`, as it is written.
    pub fn attribute_arguments(&self, name: &str) -> Result<Findings, SourceError> {
        let named = self
            .facts(|facts| &facts.attributes)
            .filter(|(_, (attribute, ..))| attribute == name);
        let found: Vec<_> = named
            .map(|(file, (_, first, offset))| (At::new(file, *offset), first.clone()))
            .collect();
        if found.is_empty() {
            return Err(self.absent("attribute", name));
        }
        self.refuse_macros_naming(name)?;
        Ok(self.findings(format!("the arguments of `#[{name}]`"), found))
    }

    fn texts(
        &self,
        sort: fn(&Facts) -> &Vec<(String, usize)>,
    ) -> impl Iterator<Item = (At, String)> {
        self.facts(sort)
            .map(|(file, (text, offset))| (At::new(file, *offset), text.clone()))
    }

    /// Fails if the view calls a macro whose definition, out of view, holds one of `places`.
    fn refuse_macros_defined_elsewhere(
        &self,
        places: &[At],
        hidden: &str,
    ) -> Result<(), SourceError> {
        let macros = self.items().filter(|(_, item)| item.kind == Kind::Macro);
        for (defined_in, definition) in macros {
            let is_within =
                |at: &At| at.file == defined_in && definition.range.contains(&at.offset);
            if !places.iter().any(|at| is_within(at) && !self.sees(*at)) {
                continue;
            }
            for (file, call) in self.facts(|facts| &facts.macros) {
                let at = At::new(file, call.at);
                if call.name == definition.name() && self.sees(at) {
                    return Err(self.opaque(file, call, hidden));
                }
            }
        }
        Ok(())
    }
}
