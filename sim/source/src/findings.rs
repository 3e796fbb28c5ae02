//! What a query found, and assertions about it.
//!
//! Invariant: a failed assertion gives the file and line of every finding that
//! it did not expect, and names everything that it missed.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::files;
use crate::outline::Item;

/// One place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What was found. Each query says what this is.
    pub name: String,
    /// The function that it is in, as `name` or `Type::name`.
    pub function: Option<String>,
    /// The file, from the workspace root.
    pub file: PathBuf,
    /// The line, from 1.
    pub line: usize,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "`{}` at {}:{}",
            self.name,
            self.file.display(),
            self.line
        )?;
        self.function
            .iter()
            .try_for_each(|function| write!(f, " in {function}"))
    }
}

type Entry = (Finding, Option<Item>);

/// The answer to a query, in source order.
#[derive(Clone)]
#[must_use = "a query checks nothing until something is asserted of its findings"]
pub struct Findings {
    subject: String,
    entries: Vec<Entry>,
}

impl Findings {
    pub(crate) fn new(subject: String, entries: Vec<Entry>) -> Self {
        Self { subject, entries }
    }

    /// The findings.
    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.entries.iter().map(|(finding, _)| finding)
    }

    /// The name of each finding, repeats included.
    pub fn names(&self) -> Vec<&str> {
        self.iter().map(|finding| finding.name.as_str()).collect()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Those whose names start with `prefix`.
    pub fn starting_with(mut self, prefix: &str) -> Self {
        self.entries
            .retain(|(finding, _)| finding.name.starts_with(prefix));
        self.subject = format!("{} that start with `{prefix}`", self.subject);
        self
    }

    /// Panics unless the set of names is `names`.
    #[track_caller]
    pub fn assert_exactly<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> &Self {
        self.assert_cover(names, "missing", |(finding, _), name| finding.name == name)
    }

    /// Panics unless every finding is in one of `functions`, and each of those has one.
    #[track_caller]
    pub fn assert_only_in<S: AsRef<str>>(&self, functions: impl IntoIterator<Item = S>) -> &Self {
        self.assert_cover(functions, "none in", |(_, function), name| {
            function
                .as_ref()
                .is_some_and(|function| function.is_named(name))
        })
    }

    /// Panics unless every finding is in one of these files or folders, and each of those has one.
    #[track_caller]
    pub fn assert_only_in_files<S: AsRef<str>>(&self, paths: impl IntoIterator<Item = S>) -> &Self {
        self.assert_cover(paths, "none in", |(finding, _), path| {
            finding.file.starts_with(files::tidy(Path::new(path)))
        })
    }

    /// Panics unless there are `count` findings.
    #[track_caller]
    pub fn assert_count(&self, count: usize) -> &Self {
        let listed: String = self
            .iter()
            .map(|finding| format!("\n  {finding}"))
            .collect();
        assert!(
            self.len() == count,
            "{}: expected {count}, found {}{listed}",
            self.subject,
            self.len()
        );
        self
    }

    /// Panics unless there are no findings.
    #[track_caller]
    pub fn assert_none(&self) {
        self.assert_count(0);
    }

    #[track_caller]
    fn assert_cover<S: AsRef<str>>(
        &self,
        expected: impl IntoIterator<Item = S>,
        lacking: &str,
        fits: impl Fn(&Entry, &str) -> bool,
    ) -> &Self {
        let expected: Vec<S> = expected.into_iter().collect();
        let expected = || expected.iter().map(AsRef::as_ref);
        let unexpected = self
            .entries
            .iter()
            .filter(|entry| !expected().any(|name| fits(entry, name)));
        let missing = expected().filter(|name| !self.entries.iter().any(|entry| fits(entry, name)));
        let faults: String = unexpected
            .map(|(finding, _)| format!("\n  unexpected  {finding}"))
            .chain(missing.map(|name| format!("\n  {lacking:<10}  `{name}`")))
            .collect();
        assert!(
            faults.is_empty(),
            "{} are not as expected{faults}",
            self.subject
        );
        self
    }
}

impl fmt::Debug for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
