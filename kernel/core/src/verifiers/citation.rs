//! Checking citations against the subject.
//!
//! Invariant: the reasons are for people. Only whether there is one enters an id.

use std::collections::BTreeMap;

use crate::answer::Finding;
use crate::json::Json;
use crate::package::Subject;
use crate::text::excerpt;

/// Why a finding does not earn `citations`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum CitationError {
    #[error("the finding cites nothing")]
    Uncited,
    #[error("a citation needs {0}")]
    Lacks(&'static str),
    #[error("the cited {0:?} is not the path of a file of the subject")]
    NoFile(String),
    #[error("the cited {0:?} is sealed as binary")]
    Binary(String),
    #[error("a citation of {0:?} runs past its last line, which is {1}")]
    PastTheEnd(String, usize),
    #[error("a quote is not exactly lines {first} to {last} of {path:?}, which are {found:?}")]
    Misquoted {
        path: String,
        first: usize,
        last: usize,
        found: String,
    },
}

/// A line number. Past `i64` it is ordered by its digits, and names no line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum LineNumber<'a> {
    Small(usize),
    Huge { length: usize, digits: &'a str },
}

impl<'a> LineNumber<'a> {
    fn read(value: &'a Json) -> Option<Self> {
        match value {
            Json::Bool(true) => Some(Self::Small(1)),
            Json::Int(number @ 1..) => usize::try_from(*number).ok().map(Self::Small),
            Json::BigInt(digits) if !digits.starts_with('-') => Some(Self::Huge {
                length: digits.len(),
                digits,
            }),
            _ => None,
        }
    }
}

/// A citation that is well formed.
pub(super) struct Citation<'a> {
    pub path: &'a str,
    quote: &'a str,
    lines: [LineNumber<'a>; 2],
}

impl<'a> Citation<'a> {
    pub fn read(citation: &'a Json) -> Result<Self, CitationError> {
        use CitationError::Lacks;
        let text = |key| citation[key].as_str();
        let line = |key| LineNumber::read(&citation[key]);
        let path = text("path").ok_or(Lacks("a string as its `path`"))?;
        let quote = text("quote").ok_or(Lacks("a string as its `quote`"))?;
        let lines = [
            line("start_line").ok_or(Lacks("a `start_line` from 1, with no quotes or point"))?,
            line("end_line").ok_or(Lacks("an `end_line` from 1, with no quotes or point"))?,
        ];
        match lines.is_sorted() {
            true => Ok(Self { path, quote, lines }),
            false => Err(Lacks("an `end_line` that is not before its `start_line`")),
        }
    }
}

/// Where each line of `text` ends.
fn line_ends(text: &str) -> Vec<usize> {
    let unterminated = (!text.ends_with('\n')).then_some(text.len());
    text.match_indices('\n')
        .map(|(at, _)| at)
        .chain(unterminated)
        .collect()
}

/// Requires one or more citations, each of which quotes its lines of `subject` exactly.
pub fn check_citations(finding: &Finding, subject: &Subject) -> Result<(), CitationError> {
    if finding.citations().is_empty() {
        return Err(CitationError::Uncited);
    }
    // A file is split once, however often it is cited.
    let mut indexed = BTreeMap::new();
    for citation in finding.citations() {
        let Citation { path, quote, lines } = Citation::read(citation)?;
        let body = subject.content().get(path);
        let body = body.ok_or_else(|| CitationError::NoFile(excerpt(path)))?;
        let text = body
            .text()
            .ok_or_else(|| CitationError::Binary(path.to_owned()))?;
        let ends = indexed.entry(path).or_insert_with(|| line_ends(text));
        let (first, last) = match lines {
            [LineNumber::Small(first), LineNumber::Small(last)] if last <= ends.len() => {
                (first, last)
            }
            _ => return Err(CitationError::PastTheEnd(path.to_owned(), ends.len())),
        };
        let start = first.checked_sub(2).map_or(0, |before| ends[before] + 1);
        let found = &text[start..ends[last - 1]];
        if found != quote {
            return Err(CitationError::Misquoted {
                path: path.to_owned(),
                first,
                last,
                found: excerpt(found),
            });
        }
    }
    Ok(())
}
