//! What an attempt produced, and its trace.
//!
//! Invariant: a trace holds digests and portable names only: no path of this
//! host, no time and no value of an environment variable.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::Ending;
use crate::identity::{digest, hash, portable_argv, trace_id};
use crate::json::Json;

// Most of a trace is the digests of things that are empty.
static NO_BYTES: LazyLock<String> = LazyLock::new(|| hash(b""));
static NO_MEMBERS: LazyLock<String> = LazyLock::new(|| digest(&Json::empty_object()));
static NO_ITEMS: LazyLock<String> = LazyLock::new(|| digest(&Json::Array(Vec::new())));

/// What an agent, or a remote client, produced.
#[derive(Clone, Debug)]
pub struct RunResult {
    /// The exit code, or minus the signal that killed the agent.
    pub exit_code: Option<i64>,
    /// Whether the agent was killed at its deadline.
    pub timed_out: bool,
    /// The output, as far as it was kept.
    pub stdout: Vec<u8>,
    /// The error output, as far as it was kept.
    pub stderr: Vec<u8>,
    /// Whether output was dropped.
    pub stdout_truncated: bool,
    /// Whether error output was dropped.
    pub stderr_truncated: bool,
    /// The result document, which should be `{"finding": …}`.
    pub result: Option<Json>,
    /// The diff.
    pub patch_text: Option<String>,
    /// The paths that were changed against the policy, sorted.
    pub policy_violations: Vec<String>,
    /// The trace document.
    pub trace: Json,
    /// For people: why an output file counts as none. No id or bundle holds these.
    pub remarks: Vec<String>,
}

impl RunResult {
    /// The result of a submitted answer. `finding` may be null.
    pub fn from_submission(finding: Json, patch: Option<String>) -> Self {
        let (result_file_digest, result) = match finding {
            Json::Null => (NO_MEMBERS.clone(), Json::empty_object()),
            finding => (digest(&finding), Json::object([("finding", finding)])),
        };
        let event = TraceEvent {
            result_file_digest,
            ..TraceEvent::default()
        };
        Self {
            exit_code: None,
            timed_out: false,
            stdout: Vec::new(),
            stderr: Vec::new(),
            stdout_truncated: false,
            stderr_truncated: false,
            result: Some(result),
            patch_text: patch,
            policy_violations: Vec::new(),
            trace: event.into_trace("traaviis.submission-trace.v1"),
            remarks: Vec::new(),
        }
    }

    pub(crate) fn ending(&self) -> Ending {
        Ending {
            exit_code: self.exit_code.filter(|_| !self.timed_out),
            stdout_truncated: self.stdout_truncated,
            stderr_truncated: self.stderr_truncated,
        }
    }
}

/// The one event of a trace. The default is that nothing ran.
#[derive(Default)]
pub(crate) struct TraceEvent<'a> {
    pub argv: &'a [String],
    pub environment_keys: Vec<&'a str>,
    pub exit_code: Option<i64>,
    pub stdout: &'a [u8],
    pub stderr: &'a [u8],
    pub created: BTreeMap<&'a str, &'a str>,
    pub modified: BTreeMap<&'a str, &'a str>,
    pub deleted: BTreeMap<&'a str, &'a str>,
    pub modes_changed: BTreeMap<&'a str, &'a str>,
    pub result_file_digest: String,
    pub policy_violations: &'a [String],
}

impl TraceEvent<'_> {
    pub fn into_trace(self, version: &'static str) -> Json {
        let by_path = |files: BTreeMap<&str, &str>| {
            if files.is_empty() {
                return Json::literal(&NO_MEMBERS);
            }
            let members = (files.into_iter()).map(|(path, fact)| (path.to_owned(), fact.into()));
            digest(&Json::object(members)).into()
        };
        let stream = |bytes: &[u8]| match bytes {
            [] => Json::literal(&NO_BYTES),
            bytes => hash(bytes).into(),
        };
        let violations = match self.policy_violations {
            [] => Json::literal(&NO_ITEMS),
            paths => digest(&Json::array(paths)).into(),
        };
        let event = Json::object([
            ("command", portable_argv(self.argv)),
            ("cwd", Json::literal(".")),
            ("environment_keys", Json::array(self.environment_keys)),
            ("exit_code", self.exit_code.into()),
            ("file_modes_changed_digest", by_path(self.modes_changed)),
            ("files_created_digest", by_path(self.created)),
            ("files_deleted_digest", by_path(self.deleted)),
            ("files_modified_digest", by_path(self.modified)),
            ("policy_violations_digest", violations),
            ("result_file_digest", self.result_file_digest.into()),
            ("stderr_digest", stream(self.stderr)),
            ("stdout_digest", stream(self.stdout)),
        ]);
        let trace = Json::object([
            ("events", Json::Array(vec![event])),
            ("trace_version", Json::literal(version)),
        ]);
        let id = trace_id(&trace);
        trace.with("trace_id", id)
    }
}
