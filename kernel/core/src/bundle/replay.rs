//! Replaying a bundle: scoring its answer again, with no kernel and no agent.
//!
//! Invariant: nothing is executed until the bundle has agreed with itself, and
//! no stored state is trusted: `closed` means that the verifiers said it again.

use std::path::Path;

use racelaw_seams::{Disk, Real};

use super::stored::{Stored, read_manifest};
use super::{Check, Fault};
use crate::json::{Json, Object};
use crate::plan::TESTS;
use crate::scoring::gather_evidence;
use crate::verifiers::{Evidence, Verifiers};

/// What a replay concluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The bundle gives its own receipt again.
    Closed,
    /// It does not.
    Mismatch,
    /// It cannot be judged here.
    Unavailable,
}

impl Outcome {
    /// The name that reports use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Closed => "closed",
            Self::Mismatch => "mismatch",
            Self::Unavailable => "unavailable",
        }
    }
}

/// The report of a replay.
#[derive(Clone, Debug)]
pub struct Replay {
    /// The conclusion.
    pub outcome: Outcome,
    /// The id that the manifest claims, if it could be read.
    pub episode_id: Option<String>,
    /// The checks that were reached, listed in their order. Each is `{ok, detail}`,
    /// but `signals`, which holds `{ok, replayed, receipt, evidence_match}` by signal.
    pub checks: Object,
}

impl Replay {
    /// `{ok, outcome, episode_id, checks}`.
    pub fn to_json(&self) -> Json {
        Json::object([
            ("ok", (self.outcome == Outcome::Closed).into()),
            ("outcome", Json::literal(self.outcome.as_str())),
            ("episode_id", self.episode_id.as_ref().into()),
            ("checks", Json::Object(self.checks.clone())),
        ])
    }

    /// Records a check, which failed if there is a `fault`.
    fn record(&mut self, name: &'static str, fault: Option<String>) {
        if fault.is_some() {
            self.outcome = Outcome::Mismatch;
        }
        self.checks.insert(
            name,
            Json::object([
                ("ok", fault.is_none().into()),
                ("detail", fault.unwrap_or_default().into()),
            ]),
        );
    }

    fn unavailable(&mut self, name: &'static str, cause: String) {
        self.record(name, Some(cause));
        self.outcome = Outcome::Unavailable;
    }

    fn inspect<D: Disk>(&mut self, disk: &D, bundle: &Path) -> Option<Stored> {
        let stored = read_manifest(disk, bundle).and_then(|manifest| {
            self.episode_id = manifest["episode_id"].as_str().map(str::to_owned);
            Stored::read(disk, bundle, &manifest)
        });
        let failed = stored.as_ref().err().map(|fault| fault.check);
        for check in [Check::Tree, Check::Closure, Check::Artifacts] {
            if failed.is_none_or(|failed| check < failed) {
                self.record(check.name(), None);
            }
        }
        let note = |Fault { check, detail }| match check {
            Check::Readable => self.unavailable(check.name(), detail),
            _ => self.record(check.name(), Some(detail)),
        };
        stored.map_err(note).ok()
    }

    /// Scores the answer again, leaving the new evidence in `stored`.
    fn rescore(&mut self, stored: &mut Stored, verifiers: &Verifiers) -> Result<(), String> {
        require_verifiers(stored, verifiers)?;
        let in_use = |signal: &str| stored.sealed_version(signal).is_some();
        let replayed = gather_evidence(
            verifiers,
            &stored.task,
            &stored.plan,
            stored.profile,
            &stored.artifacts,
            in_use,
        );
        let replayed = replayed.map_err(|error| error.to_string())?;
        self.record("verifier_versions", None);

        let mut signals = Vec::new();
        for ((signal, saved), replayed) in stored
            .artifacts
            .evidence
            .iter_mut()
            .zip(replayed.into_values())
        {
            let sealed = &stored.receipt["verification"][signal.as_str()];
            let same = |view: fn(&Evidence) -> Json| {
                saved.state == replayed.state
                    && view(saved).canonical() == view(&replayed).canonical()
            };
            let exact = same(|evidence| evidence.detail.clone());
            let evidence_match = exact
                || (signal == TESTS && same(|evidence| without_output_digests(&evidence.detail)));
            let ok = evidence_match && sealed.as_str() == Some(replayed.state.as_str());
            let entry = [
                ("ok", ok.into()),
                ("replayed", Json::literal(replayed.state.as_str())),
                ("receipt", sealed.clone()),
                ("evidence_match", evidence_match.into()),
            ];
            let noisy = (evidence_match && !exact).then_some(("output_match", false.into()));
            signals.push((signal.clone(), Json::object(entry.into_iter().chain(noisy))));
            if !evidence_match {
                *saved = replayed;
            }
            if !ok {
                self.outcome = Outcome::Mismatch;
            }
        }
        self.checks.insert("signals", Json::object(signals));
        Ok(())
    }

    fn compare_receipts(&mut self, stored: &Stored) {
        let rebuilt = stored.rebuild();
        let (old, new) = (&stored.receipt, rebuilt.document());
        let keys = |receipt: &Json| {
            Json::array(
                receipt["verification"]
                    .as_object()
                    .into_iter()
                    .flat_map(Object::keys),
            )
        };
        let differing = |old: &Json, new: &Json| {
            (old.canonical() != new.canonical())
                .then(|| format!("sealed as {old}, replayed as {new}"))
        };
        self.record("signal_keys", differing(&keys(old), &keys(new)));
        self.record("reward", differing(&old["reward"], &new["reward"]));
        self.record(
            "receipt",
            stored
                .require_receipt(&rebuilt)
                .err()
                .map(|fault| fault.detail),
        );
        self.record(
            "episode_id",
            differing(&old["episode_id"], &new["episode_id"]),
        );
    }
}

/// Requires this host to have what the receipt says was used.
fn require_verifiers(stored: &Stored, verifiers: &Verifiers) -> Result<(), String> {
    for signal in &stored.plan.evidence_signals {
        let Some(sealed) = stored.sealed_version(signal) else {
            continue;
        };
        if verifiers
            .wired(signal, &stored.task)
            .map(|verifier| verifier.version())
            != Some(sealed)
        {
            return Err(format!(
                "`{signal}` was judged by {sealed}, which is not here"
            ));
        }
        if signal == TESTS {
            verifiers
                .require_confinement(&stored.task)
                .map_err(|refusal| refusal.to_string())?;
            if let Some(tool) = verifiers.missing_tool(&stored.task, &stored.plan) {
                return Err(format!("the tests need `{tool}`, which is not here"));
            }
        }
    }
    Ok(())
}

/// Test suites print times and temporary paths, so only their exit codes must repeat.
fn without_output_digests(detail: &Json) -> Json {
    match detail {
        Json::Array(items) => Json::array(items.iter().map(without_output_digests)),
        Json::Object(object) => {
            let kept = object
                .iter()
                .filter(|(key, _)| !matches!(*key, "stdout_digest" | "stderr_digest"));
            Json::object(kept.map(|(key, value)| (key.to_owned(), without_output_digests(value))))
        }
        scalar => scalar.clone(),
    }
}

/// Checks the bundle in the folder `bundle`, and scores its answer again.
pub fn replay(bundle: &Path, verifiers: &Verifiers) -> Replay {
    replay_on(&Real, bundle, verifiers)
}

/// As [`replay`], on any disk.
pub fn replay_on<D: Disk>(disk: &D, bundle: &Path, verifiers: &Verifiers) -> Replay {
    let mut report = Replay {
        outcome: Outcome::Closed,
        episode_id: None,
        checks: Object::default(),
    };
    let Some(mut stored) = report.inspect(disk, bundle) else {
        return report;
    };
    match report.rescore(&mut stored, verifiers) {
        Ok(()) => report.compare_receipts(&stored),
        Err(cause) => {
            report.unavailable("verifier_versions", cause);
            // A receipt that its own evidence contradicts is forged, whichever verifiers it names.
            if let Err(fault) = stored.require_receipt(&stored.rebuild()) {
                report.record(fault.check.name(), Some(fault.detail));
            }
        }
    }
    report
}
