//! The three verifiers that need nothing but the answer and the content.
//!
//! Invariant: whatever the answer holds, each says `pass` or `fail`.

use std::collections::BTreeMap;

use super::{Case, Evidence, Verifier, VerifierError};
use crate::json::Json;
use crate::plan::State;
use crate::text::is_blank;

struct Builtin {
    version: &'static str,
    judge: fn(&Case) -> Evidence,
}

impl Verifier for Builtin {
    fn version(&self) -> &str {
        self.version
    }

    fn verify(&self, case: &Case<'_>) -> Result<Evidence, VerifierError> {
        Ok((self.judge)(case))
    }
}

pub(super) fn always_wired(signal: &str) -> Option<&'static dyn Verifier> {
    match signal {
        "citations" => Some(&Builtin {
            version: "traaviis.citations-impl.v1",
            judge: citations,
        }),
        "finding_completeness" => Some(&Builtin {
            version: "traaviis.finding-completeness-impl.v1",
            judge: completeness,
        }),
        "patch" => Some(&Builtin {
            version: "traaviis.patch-impl.v1",
            judge: patch,
        }),
        _ => None,
    }
}

fn passes_if(holds: bool) -> Evidence {
    Evidence::of(if holds { State::Pass } else { State::Fail })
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

struct Citation<'a> {
    path: &'a str,
    quote: &'a str,
    lines: [LineNumber<'a>; 2],
}

impl<'a> Citation<'a> {
    fn well_formed(citation: &'a Json) -> Option<Self> {
        let lines = [
            LineNumber::read(&citation["start_line"])?,
            LineNumber::read(&citation["end_line"])?,
        ];
        let (path, quote) = (citation["path"].as_str()?, citation["quote"].as_str()?);
        lines.is_sorted().then_some(Self { path, quote, lines })
    }
}

/// Whether there are citations, and each is well formed and `sound`.
fn all_citations<'a>(case: &Case<'a>, mut sound: impl FnMut(Citation<'a>) -> bool) -> bool {
    let citations = case.finding.citations();
    !citations.is_empty()
        && citations
            .iter()
            .all(|citation| Citation::well_formed(citation).is_some_and(&mut sound))
}

/// Where each line of `text` ends.
fn line_ends(text: &str) -> Vec<usize> {
    let unterminated = (!text.ends_with('\n')).then_some(text.len());
    text.match_indices('\n')
        .map(|(at, _)| at)
        .chain(unterminated)
        .collect()
}

fn citations(case: &Case) -> Evidence {
    // A file is split once, however often it is cited.
    let mut indexed = BTreeMap::new();
    let mut cited_text = |citation: &Citation| {
        let [LineNumber::Small(first), LineNumber::Small(last)] = citation.lines else {
            return None;
        };
        let (path, body) = case.task.subject().content().get_key_value(citation.path)?;
        let text = body.text()?;
        let ends = indexed.entry(path).or_insert_with(|| line_ends(text));
        let end = *ends.get(last - 1)?;
        Some(&text[first.checked_sub(2).map_or(0, |before| ends[before] + 1)..end])
    };
    passes_if(all_citations(case, |citation| {
        cited_text(&citation) == Some(citation.quote)
    }))
}

fn completeness(case: &Case) -> Evidence {
    let stated = case
        .finding
        .statement()
        .as_str()
        .is_some_and(|summary| !is_blank(summary));
    passes_if(stated && all_citations(case, |citation| !citation.path.is_empty()))
}

fn patch(case: &Case) -> Evidence {
    match case.patch {
        Some(_) => passes_if(case.patched.is_some()),
        None => Evidence {
            state: State::Fail,
            detail: Json::object([("reason", Json::literal("no patch"))]),
        },
    }
}
