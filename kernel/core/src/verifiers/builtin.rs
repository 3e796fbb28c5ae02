//! The three verifiers that need nothing but the answer and the content.
//!
//! Invariant: whatever the answer holds, each says `pass` or `fail`.

use super::citation::{Citation, check_citations};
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

fn citations(case: &Case) -> Evidence {
    passes_if(check_citations(case.finding, case.task.subject()).is_ok())
}

fn completeness(case: &Case) -> Evidence {
    let stated = case
        .finding
        .statement()
        .as_str()
        .is_some_and(|summary| !is_blank(summary));
    let citations = case.finding.citations();
    let complete = |citation| Citation::read(citation).is_ok_and(|read| !read.path.is_empty());
    passes_if(stated && !citations.is_empty() && citations.iter().all(complete))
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
