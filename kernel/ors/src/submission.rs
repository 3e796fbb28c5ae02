//! What a client may send.
//!
//! Invariant: the finding and the patch are the only client input that reaches
//! the kernel. What is inside them is scored, never validated.

use episode_kernel::identity::digest;
use episode_kernel::{Json, RunResult};

use crate::{Code, Key, Refusal, TOOL_NAME};

/// The version of the submission format.
pub const SUBMISSION_VERSION: &str = "traaviis.remote-submission.v1";

pub(crate) const ALLOWED: [&str; 3] = ["submission_version", "finding", "patch"];

/// These only earn a clearer message. The rule is [`ALLOWED`].
const SERVER_OWNED: [&str; 13] = [
    "episode_id",
    "execution_facts",
    "exit_code",
    "policy_violations",
    "reward",
    "run_result",
    "status",
    "timed_out",
    "trace",
    "trace_id",
    "validity",
    "verification",
    "verifier_versions",
];

/// The submission of a finding, which may be null, and a patch.
pub fn submission(finding: Json, patch: Option<&str>) -> Json {
    Json::object([
        ("submission_version", Json::literal(SUBMISSION_VERSION)),
        ("finding", finding),
        ("patch", patch.into()),
    ])
}

/// A call of a tool, as it arrived.
#[derive(Clone, Debug)]
pub struct Call {
    /// The tool's name. It is null if absent.
    pub tool: Json,
    /// The submission. It is null if absent.
    pub submission: Json,
    /// What makes a later call a repeat of this one.
    pub key: Key,
}

impl Call {
    /// A call of the one tool that there is.
    pub fn new(submission: Json, key: Key) -> Self {
        Self {
            tool: Json::literal(TOOL_NAME),
            submission,
            key,
        }
    }
}

/// A submission that has passed every check.
pub(crate) struct Candidate {
    pub fingerprint: String,
    finding: Json,
    patch: Option<String>,
}

impl Candidate {
    pub fn read(submission: Json) -> Result<Self, Refusal> {
        if submission.as_object().is_none() {
            return Err(Code::SubmissionMalformed.because("a submission is a JSON object"));
        }
        require_version(&submission["submission_version"])?;
        require_keys(&submission)?;
        let fingerprint = digest(&submission);
        let (finding, patch) = halves(submission);
        if !matches!(finding, Json::Null | Json::Object(_)) {
            return Err(mistyped("finding", "an object"));
        }
        let patch = match patch {
            Json::Null => None,
            Json::Text(text) => Some(text.into_owned()),
            _ => return Err(mistyped("patch", "a string")),
        };
        Ok(Self {
            fingerprint,
            finding,
            patch,
        })
    }

    pub fn into_run_result(self) -> RunResult {
        RunResult::from_submission(self.finding, self.patch)
    }
}

fn halves(mut submission: Json) -> (Json, Json) {
    let mut take = |key| match &mut submission {
        Json::Object(members) => members.remove(key).unwrap_or_default(),
        _ => Json::Null,
    };
    (take("finding"), take("patch"))
}

fn require_version(got: &Json) -> Result<(), Refusal> {
    if got.as_str() == Some(SUBMISSION_VERSION) {
        return Ok(());
    }
    let message = format!("`submission_version` must be \"{SUBMISSION_VERSION}\"");
    let refusal = Code::SubmissionVersion.because(message);
    Err(refusal
        .with("expected", SUBMISSION_VERSION)
        .with("got", got.clone()))
}

fn require_keys(submission: &Json) -> Result<(), Refusal> {
    let keys = submission
        .as_object()
        .into_iter()
        .flat_map(|all| all.keys());
    let (forbidden, unknown): (Vec<&str>, Vec<&str>) = keys
        .filter(|key| !ALLOWED.contains(key))
        .partition(|key| SERVER_OWNED.contains(key));
    let mut missing = vec!["finding", "patch"];
    missing.retain(|key| submission.get(key).is_none());
    require_none("forbidden", forbidden, "only the server may set")?;
    require_none("unknown", unknown, "a submission has no place for")?;
    require_none("missing", missing, "a submission needs, if only as null,")
}

fn require_none(fault: &'static str, keys: Vec<&str>, complaint: &str) -> Result<(), Refusal> {
    if keys.is_empty() {
        return Ok(());
    }
    let keys = Json::array(keys);
    let refusal = Code::SubmissionField.because(format_args!("{complaint} {keys}"));
    Err(refusal
        .with(fault, keys)
        .with("allowed", Json::array(ALLOWED)))
}

fn mistyped(field: &'static str, wanted: &str) -> Refusal {
    let message = format!("`{field}` must be {wanted} or null");
    Code::SubmissionType.because(message).with("field", field)
}
