//! Filling in what the author of a task or a reward left out.
//!
//! Invariant: a field that the author gave is kept, bar the ids.

use crate::SUBSTRATE_PROFILE;
use crate::glob::{Glob, any_matches};
use crate::identity::{REWARD, SNAPSHOT, TASK};
use crate::json::Json;
use crate::package::Subject;
use crate::plan::{PYTHON_PROFILE, RESERVED_SIGNALS, RunnerProfile, TESTS, TOOL_PLAN_VERSION};

/// Each signal's name and contract, and its weight without tests and with them.
pub(super) const SIGNALS: [(&str, &str, [f64; 2]); 4] = [
    ("citations", "residency.citations.v1", [0.3, 0.125]),
    ("finding_completeness", "residency.finding.v1", [0.1, 0.125]),
    ("patch", "residency.patch.v1", [0.6, 0.25]),
    (TESTS, "residency.tests.v1", [0.0, 0.5]),
];

/// `document`, with `key` set to `default` if it has none.
pub(super) fn or(document: Json, key: &'static str, default: impl Into<Json>) -> Json {
    if document.get(key).is_some() {
        document
    } else {
        document.with(key, default)
    }
}

pub(super) fn has_tests(task: &Json) -> bool {
    !task["test_plan"].is_null()
}

pub(super) fn reward<'a>(written: Json, mut tasks: impl Iterator<Item = &'a Json>) -> Json {
    let column = usize::from(tasks.any(has_tests));
    let signals = SIGNALS
        .iter()
        .filter(|(_, _, weights)| weights[column] > 0.0)
        .map(|(name, contract, weights)| {
            (
                *name,
                Json::object([
                    ("verifier", Json::literal(contract)),
                    ("weight", weights[column].into()),
                ]),
            )
        });
    let reward = if written.is_null() {
        Json::object([("signals", Json::object(signals))])
    } else {
        written
    };
    REWARD.seal(or(
        or(reward, "reward_spec_version", "traaviis.reward.v1"),
        "substrate_profile",
        SUBSTRATE_PROFILE,
    ))
}

fn is_test_file(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    folders
        .split('/')
        .any(|folder| matches!(folder, "test" | "tests" | "__tests__"))
        || matches!(stem, "test" | "tests" | "conftest")
        || stem.starts_with("test_")
        || ["_test", "_tests", ".test", ".spec"]
            .iter()
            .any(|end| stem.ends_with(end))
}

/// The glob that matches `path` alone.
fn literally(path: &str) -> Json {
    path.replace('[', "[[]")
        .replace('*', "[*]")
        .replace('?', "[?]")
        .into()
}

/// Adds the test files that are not yet protected. An empty list is a choice, and stays.
fn protect_tests(plan: Json, subject: &Subject) -> Json {
    let listed = match &plan["protected_paths"] {
        Json::Null => &[][..],
        Json::Array(listed) if !listed.is_empty() => listed,
        _ => return plan,
    };
    let globs: Vec<Glob> = listed
        .iter()
        .filter_map(Json::as_str)
        .map(Glob::new)
        .collect();
    let exposed = subject
        .content()
        .keys()
        .filter(|path| is_test_file(path) && !any_matches(&globs, path));
    let protected: Vec<Json> = listed
        .iter()
        .cloned()
        .chain(exposed.map(|path| literally(path)))
        .collect();
    if protected.is_empty() {
        plan
    } else {
        plan.with("protected_paths", Json::Array(protected))
    }
}

fn test_plan(mut plan: Json, subject: &Subject) -> Json {
    if plan["commands"]
        .as_array()
        .unwrap_or_default()
        .iter()
        .any(|command| command.get("tool").is_some())
    {
        plan = or(
            or(plan, "test_plan_version", TOOL_PLAN_VERSION),
            "toolchain_profile",
            PYTHON_PROFILE,
        );
    }
    if matches!(plan["run_policy"], Json::Null | Json::Object(_)) {
        let run_policy = or(
            plan["run_policy"].clone(),
            "runner_profile",
            RunnerProfile::Local.as_str(),
        );
        plan = plan.with("run_policy", run_policy);
    }
    protect_tests(plan, subject)
}

pub(super) fn task(mut task: Json, reward: &Json, subject: &Subject) -> Json {
    if task["test_plan"].as_object().is_some() {
        let plan = test_plan(task["test_plan"].clone(), subject);
        task = task.with("test_plan", plan);
    }
    let answered = SIGNALS.iter().map(|(name, ..)| *name);
    let required = answered.filter(|name| {
        reward["signals"].get(name).is_some() && (*name != TESTS || has_tests(&task))
    });
    let verifier_plan = Json::object([
        ("required", Json::array(required)),
        ("not_applicable", Json::array(RESERVED_SIGNALS)),
    ]);
    let defaults = [
        ("task_spec_version", Json::literal("traaviis.task.v1")),
        ("substrate_profile", Json::literal(SUBSTRATE_PROFILE)),
        (
            "termination",
            Json::object([("mode", Json::literal("one_shot"))]),
        ),
        ("verifier_plan", verifier_plan),
    ];
    let bound = task["subject"].clone().with(SNAPSHOT.key, subject.id());
    let task = defaults
        .into_iter()
        .fold(task, |task, (key, default)| or(task, key, default));
    TASK.seal(
        task.with("subject", bound)
            .with(REWARD.key, reward[REWARD.key].clone()),
    )
}
