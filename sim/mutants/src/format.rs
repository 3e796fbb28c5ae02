//! The mutant file.
//!
//! Invariant: every key in a file has an effect, or the file is refused.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use toml::Spanned;

use crate::{Error, FormatError};

const VERSION: i64 = 1;
const MAX_NAME: usize = 100;

/// A wrong version of the code, and the laws that must catch it.
#[derive(Clone, Debug)]
pub struct Mutant {
    /// Unique in the workspace, and safe in a shell and as a file name.
    pub name: String,
    /// The ids of the laws that must each catch it, in upper case.
    pub laws: Vec<String>,
    /// What is wrong with this version.
    pub why: Option<String>,
    /// Where it is written, as `file:line`.
    pub place: String,
    pub(crate) alone: bool,
    pub(crate) edits: Vec<Edit>,
}

#[derive(Clone, Debug)]
pub(crate) struct Edit {
    pub source: PathBuf,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Replace {
        target: Target,
        with: String,
    },
    Before {
        target: Target,
        insert: String,
    },
    After {
        target: Target,
        insert: String,
    },
    Prepend {
        function: String,
        insert: String,
    },
    Body {
        function: String,
        body: String,
    },
    AddTo {
        container: String,
        code: String,
        init: Option<String>,
    },
    AddItems {
        beside: Option<String>,
        code: String,
    },
    Remove {
        item: String,
    },
}

/// Code to find.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub within: Option<String>,
    pub code: String,
    pub nth: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table that holds a mutant")]
struct Table {
    laws: Option<Vec<String>>,
    why: Option<String>,
    alone: Option<bool>,
    also: Option<Vec<Spanned<Table>>>,
    source: Option<PathBuf>,
    #[serde(rename = "in")]
    within: Option<String>,
    replace: Option<String>,
    with: Option<String>,
    before: Option<String>,
    after: Option<String>,
    insert: Option<String>,
    nth: Option<usize>,
    body: Option<String>,
    add: Option<String>,
    to: Option<String>,
    beside: Option<String>,
    init: Option<String>,
    remove: Option<String>,
}

#[derive(Deserialize)]
struct Header {
    format: Option<i64>,
    source: Option<PathBuf>,
}

/// The tables of a file. Serde's `flatten` would lose their lines.
struct Tables(Vec<(Spanned<String>, Table)>);

impl<'de> Deserialize<'de> for Tables {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Tables {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("mutants")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<Spanned<String>>()? {
            match key.get_ref().as_str() {
                "format" | "source" => _ = map.next_value::<IgnoredAny>()?,
                _ => self.0.push((key, map.next_value()?)),
            }
        }
        self.0.sort_by_key(|(key, _)| key.span().start);
        Ok(self)
    }
}

/// The mutants in `text`, which is the content of `file`.
pub(crate) fn parse(file: &Path, text: &str) -> Result<Vec<Mutant>, Error> {
    let text = text.replace("\r\n", "\n");
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let place = |offset: usize| {
        format!(
            "{}:{}",
            file.display(),
            line_ends.partition_point(|&end| end < offset) + 1
        )
    };
    let refuse = |offset: usize, fault| Error::Format {
        place: place(offset),
        fault,
    };
    let malformed = |error: toml::de::Error| {
        refuse(
            error.span().map_or(0, |span| span.start),
            FormatError::Toml(error.message().to_owned()),
        )
    };
    let header: Header = toml::from_str(&text).map_err(malformed)?;
    match header.format {
        Some(VERSION) => {}
        Some(other) => return Err(refuse(0, FormatError::OtherVersion(other))),
        None => return Err(refuse(0, FormatError::NoVersion)),
    }

    let mut mutants = Vec::new();
    for (name, mut table) in toml::from_str::<Tables>(&text).map_err(malformed)?.0 {
        let (at, name) = (name.span().start, name.into_inner());
        if !is_name(&name) {
            return Err(refuse(at, FormatError::BadName(name)));
        }
        let mut laws: Vec<String> = Vec::new();
        for law in table
            .laws
            .take()
            .into_iter()
            .flatten()
            .map(|law| law.trim().to_ascii_uppercase())
        {
            if !laws.contains(&law) {
                laws.push(law);
            }
        }
        if laws.is_empty() {
            return Err(refuse(at, FormatError::NoLaws));
        }
        let (why, alone) = (table.why.take(), table.alone.take().unwrap_or(false));
        let source = table.source.clone().or(header.source.clone());
        let further = table
            .also
            .take()
            .into_iter()
            .flatten()
            .map(|also| (also.span().start, also.into_inner()));
        let tables = [(at, table)].into_iter().chain(further);
        let edits = tables.map(|(at, table)| {
            table
                .into_edit(source.as_deref())
                .map_err(|fault| refuse(at, fault))
        });
        let edits = edits.collect::<Result<_, _>>()?;
        mutants.push(Mutant {
            name,
            laws,
            why,
            place: place(at),
            alone,
            edits,
        });
    }
    Ok(mutants)
}

fn is_name(name: &str) -> bool {
    name.len() <= MAX_NAME
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
}

impl Table {
    fn into_edit(mut self, inherited: Option<&Path>) -> Result<Edit, FormatError> {
        if self.laws.is_some() || self.why.is_some() || self.alone.is_some() || self.also.is_some()
        {
            return Err(FormatError::MisplacedKey);
        }
        let source = self
            .source
            .take()
            .or(inherited.map(Path::to_owned))
            .ok_or(FormatError::NoSource)?;
        let given = self.edit_keys();
        let action = self.take_action().filter(|_| self.edit_keys().is_empty());
        Ok(Edit {
            source,
            action: action.ok_or(FormatError::NoEdit(given.join(", ")))?,
        })
    }

    fn edit_keys(&self) -> Vec<&'static str> {
        let texts = [
            ("in", &self.within),
            ("replace", &self.replace),
            ("with", &self.with),
            ("before", &self.before),
            ("after", &self.after),
            ("insert", &self.insert),
            ("body", &self.body),
            ("add", &self.add),
            ("to", &self.to),
            ("beside", &self.beside),
            ("init", &self.init),
            ("remove", &self.remove),
        ];
        let given = texts
            .into_iter()
            .filter(|(_, text)| text.is_some())
            .map(|(key, _)| key);
        given.chain(self.nth.map(|_| "nth")).collect()
    }

    fn target(&mut self, code: String) -> Target {
        Target {
            within: self.within.take(),
            code,
            nth: self.nth.take(),
        }
    }

    /// Takes the keys that make one edit, and leaves any others.
    fn take_action(&mut self) -> Option<Action> {
        Some(if let Some(code) = self.replace.take() {
            Action::Replace {
                target: self.target(code),
                with: self.with.take()?,
            }
        } else if let Some(code) = self.before.take() {
            Action::Before {
                target: self.target(code),
                insert: self.insert.take()?,
            }
        } else if let Some(code) = self.after.take() {
            Action::After {
                target: self.target(code),
                insert: self.insert.take()?,
            }
        } else if let Some(insert) = self.insert.take() {
            Action::Prepend {
                function: self.within.take()?,
                insert,
            }
        } else if let Some(body) = self.body.take() {
            Action::Body {
                function: self.within.take()?,
                body,
            }
        } else if let Some(code) = self.add.take() {
            match self.to.take() {
                Some(container) => Action::AddTo {
                    container,
                    code,
                    init: self.init.take(),
                },
                None => Action::AddItems {
                    beside: self.beside.take(),
                    code,
                },
            }
        } else {
            Action::Remove {
                item: self.remove.take()?,
            }
        })
    }
}
