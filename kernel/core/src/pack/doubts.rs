//! What a task or a reward may hold, but its author probably did not mean.

use super::defaults::{SIGNALS, has_tests};
use crate::json::{Json, Object};
use crate::plan::{PYTHON_PROFILE, PYTHON_TOOLS, Plan, TESTS};

const REWARD_KEYS: &str =
    "reward_spec_version substrate_profile signals caps aggregation reward_id";
const TASK_KEYS: &str = "task_spec_version substrate_profile subject reward_id instructions termination \
    verifier_plan agent_run_policy test_plan identity_policy task_id";
const AGENT_KEYS: &str = "policy_version command_mode shell runner_profile network environment result_path \
    patch_path timeout_seconds max_output_bytes allowed_exit_codes writable_paths";
const PLAN_KEYS: &str = "test_plan_version toolchain_profile run_policy commands protected_paths";
const RUN_KEYS: &str = "policy_version runner_profile network environment timeout_seconds";
const TOOL_KEYS: &str = "tool args cwd timeout_seconds baseline patched";
const ARGV_KEYS: &str = "argv cwd timeout_seconds";

fn keys(object: &Json) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flat_map(Object::keys)
}

/// A doubt for each key of `object`, which is at `place`, that is none of the words in `known`.
fn unread(place: &str, object: &Json, known: &str) -> Vec<String> {
    let unknown = keys(object).filter(|key| !known.split(' ').any(|word| word == *key));
    unknown
        .map(|key| format!("has a key `{place}{key}`, which nothing reads"))
        .collect()
}

pub(super) fn of_reward(reward: &Json) -> Vec<String> {
    let mut doubts = unread("", reward, REWARD_KEYS);
    let signals = &reward["signals"];
    for name in keys(signals) {
        doubts.extend(unread(
            &format!("signals.{name}."),
            &signals[name],
            "verifier weight",
        ));
    }
    for (at, cap) in reward["caps"].as_array().into_iter().flatten().enumerate() {
        doubts.extend(unread(&format!("caps[{at}]."), cap, "when reward_max"));
        doubts.extend(unread(
            &format!("caps[{at}].when."),
            &cap["when"],
            "signal state",
        ));
        let idle = cap["when"]["signal"]
            .as_str()
            .filter(|signal| signals.get(signal).is_none());
        doubts.extend(
            idle.map(|signal| format!("has a cap on `{signal}`, which is not among its `signals`")),
        );
    }
    doubts
}

/// What admission lets through, though it keeps the task from being scored.
pub(super) fn of_plan(plan: &Plan) -> Vec<String> {
    let policy = plan.policy.unsupported.iter();
    let mut doubts: Vec<String> = policy
        .map(|cause| format!("cannot be given to a local agent: {cause}"))
        .collect();
    let Some(Ok(tests)) = &plan.tests else {
        return doubts;
    };
    match tests.toolchain_profile.as_deref() {
        None => {}
        Some(PYTHON_PROFILE) => {
            let tools = tests
                .commands
                .iter()
                .map(|command| command.program.as_str());
            doubts.extend(tools.filter(|tool| !PYTHON_TOOLS.contains(tool)).map(|tool| {
                format!("cannot be scored: a `tool` is `python3` or `python`; to run `{tool}`, write every command as an `argv`")
            }));
        }
        Some(other) => doubts.push(format!(
            "cannot be scored: the toolchain profile is {PYTHON_PROFILE}, not `{other}`"
        )),
    }
    doubts
}

pub(super) fn of_task(task: &Json, reward: &Json) -> Vec<String> {
    let plan = &task["test_plan"];
    let mut doubts = [
        unread("", task, TASK_KEYS),
        unread("instructions.", &task["instructions"], "objective"),
        unread(
            "verifier_plan.",
            &task["verifier_plan"],
            "required not_applicable",
        ),
        unread("agent_run_policy.", &task["agent_run_policy"], AGENT_KEYS),
        unread("test_plan.", plan, PLAN_KEYS),
        unread("test_plan.run_policy.", &plan["run_policy"], RUN_KEYS),
    ]
    .concat();
    for (at, command) in plan["commands"]
        .as_array()
        .unwrap_or_default()
        .iter()
        .enumerate()
    {
        let place = format!("test_plan.commands[{at}].");
        doubts.extend(unread(
            &place,
            command,
            if command["tool"].is_null() {
                ARGV_KEYS
            } else {
                TOOL_KEYS
            },
        ));
        for phase in ["baseline", "patched"] {
            doubts.extend(unread(
                &format!("{place}{phase}."),
                &command[phase],
                "allowed_exit_codes",
            ));
        }
    }

    let answered = |signal: &str| {
        SIGNALS.iter().any(|(name, ..)| *name == signal) && (signal != TESTS || has_tests(task))
    };
    let unanswered = keys(&reward["signals"]).filter(|signal| !answered(signal));
    doubts.extend(
        unanswered.map(|signal| format!("cannot earn `{signal}`: no built-in verifier answers it")),
    );
    if has_tests(task) && reward["signals"].get(TESTS).is_none() {
        doubts.push(format!(
            "has a test plan, but the reward has no `{TESTS}` signal, so the tests earn nothing"
        ));
    }
    if has_tests(task) && plan["protected_paths"].is_null() {
        doubts.push("protects no test file; if its tests are in files, list them in `test_plan.protected_paths`".to_owned());
    }
    doubts
}
