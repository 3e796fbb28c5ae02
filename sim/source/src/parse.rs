//! One parsed file.
//!
//! Invariant: the tree holds no test code, and every span is a byte range of `text`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use proc_macro2::{Span, TokenStream};

use crate::outline::{self, Item};
use crate::{SourceError, files, nesting, test_code};

/// A Rust file with its syntax tree.
pub struct RustFile {
    /// Its name, from the workspace root.
    pub path: PathBuf,
    /// Its content.
    pub text: String,
    /// All of its tokens, test code included.
    pub tokens: TokenStream,
    /// Its tree, without test code.
    pub syntax: syn::File,
    /// Where the test code was.
    pub test_code: Vec<Range<usize>>,
    /// What it declares, each container before its members.
    pub items: Vec<Item>,
    /// The files and folders of its `#[cfg(test)] mod name;` declarations, without `.rs`.
    test_modules: Vec<PathBuf>,
    line_starts: Vec<usize>,
}

fn place(path: &Path, span: Span) -> String {
    format!("{}:{}", path.display(), span.start().line)
}

/// The tokens of `text`, if its brackets balance and it nests within the limits.
pub fn lex(path: &Path, text: &str) -> Result<TokenStream, SourceError> {
    let tokens: TokenStream =
        text.parse()
            .map_err(|error: proc_macro2::LexError| SourceError::Syntax {
                place: place(path, error.span()),
                reason: "a bracket or a quote is not matched, or a token is malformed".to_owned(),
            })?;
    nesting::check(&tokens).map_err(|(span, what, limit)| SourceError::TooDeep {
        place: place(path, span),
        what,
        limit,
    })?;
    Ok(tokens)
}

impl RustFile {
    /// Parses `text`, which is the content of `path`.
    pub fn parse(path: &Path, mut text: String) -> Result<Self, SourceError> {
        if text.starts_with("#!/") {
            text.replace_range(..2, "//");
        }
        let tokens = lex(path, &text)?;
        let mut syntax: syn::File =
            syn::parse2(tokens.clone()).map_err(|error| SourceError::Syntax {
                place: place(path, error.span()),
                reason: error.to_string(),
            })?;
        let removed = test_code::remove(&mut syntax, &text);
        let folder = module_folder(path);
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        Ok(Self {
            path: path.to_owned(),
            line_starts: std::iter::once(0).chain(ends).collect(),
            items: outline::of(&syntax, &folder),
            test_modules: removed
                .modules
                .iter()
                .map(|name| files::tidy(&folder.join(name)))
                .collect(),
            test_code: removed.ranges,
            text,
            tokens,
            syntax,
        })
    }

    /// Whether the file at `path` is, or is within, a test module that this file declares.
    pub fn declares_test_module(&self, path: &Path) -> bool {
        let module = path.with_extension("");
        self.test_modules
            .iter()
            .any(|test| module.starts_with(test))
    }

    /// The line that holds byte `offset`, from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// `file:line` for byte `offset`.
    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.line(offset))
    }
}

/// The folder that holds the files of this file's submodules.
fn module_folder(path: &Path) -> PathBuf {
    match path.file_stem().and_then(|stem| stem.to_str()) {
        Some("lib" | "main" | "mod") => path.parent().unwrap_or(path).to_owned(),
        _ => path.with_extension(""),
    }
}

/// Drops the files that one of the others declares as a test module.
pub(crate) fn without_test_modules(files: &mut Vec<RustFile>) {
    let declaring: Vec<&RustFile> = files
        .iter()
        .filter(|file| !file.test_modules.is_empty())
        .collect();
    let is_test = |path: &&PathBuf| {
        declaring
            .iter()
            .any(|other| other.declares_test_module(path))
    };
    let tests: BTreeSet<PathBuf> = files
        .iter()
        .map(|file| &file.path)
        .filter(is_test)
        .cloned()
        .collect();
    files.retain(|file| !tests.contains(&file.path));
}
