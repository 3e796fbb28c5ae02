//! The execution facts that a receipt seals.
//!
//! Invariant: the platform is a label that was given. Nothing is detected, so
//! a receipt is the same on every host.

use crate::json::Json;
use crate::plan::{AgentPolicy, RunnerProfile};
use crate::verifiers::Toolchain;

/// How an agent's process ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ending {
    /// Its exit code, or minus the signal that killed it. A timeout has none.
    pub exit_code: Option<i64>,
    /// Whether output was dropped.
    pub stdout_truncated: bool,
    /// Whether error output was dropped.
    pub stderr_truncated: bool,
}

impl RunnerProfile {
    /// A submission has no process, so nothing that it says of one counts.
    pub(crate) fn ending_of(self, reported: Ending) -> Ending {
        match self {
            Self::Local => reported,
            Self::Submission => Ending::default(),
        }
    }

    /// Whether the run ended so badly that every signal is an error.
    pub(crate) fn spoils(self, ending: &Ending, policy: &AgentPolicy) -> bool {
        let allowed = ending
            .exit_code
            .is_some_and(|code| policy.allowed_exit_codes.contains(&code));
        self == Self::Local && (!allowed || ending.stdout_truncated || ending.stderr_truncated)
    }
}

/// An operating system and an architecture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Platform {
    pub(crate) os: String,
    pub(crate) arch: String,
}

impl Platform {
    /// Reads a label such as `linux-x86_64`.
    pub fn new(label: &str) -> Self {
        let label = label.to_lowercase();
        let (os, arch) = label.split_once('-').unwrap_or((&label, "unknown"));
        let os = match os {
            "macos" => "darwin",
            "win32" => "windows",
            other => other,
        };
        let arch = match arch {
            "amd64" => "x86_64",
            "aarch64" => "arm64",
            other => other,
        };
        Self {
            os: os.to_owned(),
            arch: arch.to_owned(),
        }
    }
}

impl Default for Platform {
    fn default() -> Self {
        Self::new("unknown")
    }
}

/// The facts that are given, not derived from the run.
pub(crate) struct Facts<'a> {
    pub profile: RunnerProfile,
    pub platform: &'a Platform,
    pub toolchain: &'a Toolchain,
}

impl Facts<'_> {
    pub fn to_json(&self, ending: &Ending) -> Json {
        let [termination, filesystem, network] = match (self.profile, ending.exit_code) {
            (RunnerProfile::Local, Some(_)) => ["exited", "observed", "unrestricted"],
            (RunnerProfile::Local, None) => ["timed_out", "observed", "unrestricted"],
            (RunnerProfile::Submission, _) => ["not_executed", "not_applicable", "not_applicable"],
        }
        .map(Json::literal);
        let (Platform { os, arch }, Toolchain { profile, resolved }) =
            (self.platform, self.toolchain);
        let process = Json::object([
            ("exit_code", ending.exit_code.into()),
            ("stderr_truncated", ending.stderr_truncated.into()),
            ("stdout_truncated", ending.stdout_truncated.into()),
            ("termination", termination),
        ]);
        Json::object([
            ("agent_process", process),
            (
                "execution_facts_version",
                Json::literal("residency.execution-facts.v1"),
            ),
            (
                "platform",
                Json::object([("arch", arch.into()), ("os", os.into())]),
            ),
            (
                "runner",
                Json::object([("profile", Json::literal(self.profile.as_str()))]),
            ),
            (
                "sandbox",
                Json::object([("filesystem", filesystem), ("network", network)]),
            ),
            (
                "toolchain",
                Json::object([
                    ("profile", profile.as_ref().into()),
                    ("resolved", resolved.clone()),
                ]),
            ),
        ])
    }
}
