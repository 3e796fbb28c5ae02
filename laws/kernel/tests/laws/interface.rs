//! What a kernel offers, and what it refuses to be built from.

use episode_kernel::{Catalog, EpisodeKernel, Json, OPERATIONS, Refusal};
use racelaw::{expect_eq, law};

use crate::fixtures::{RETRY, TASK_ID, answer, first_task, json, kernel, refusal, source, subject};

pub const SEVEN: [&str; 7] = [
    "list_tasks",
    "start",
    "observe",
    "step",
    "reset",
    "finalize",
    "close",
];
const DESCRIBING: [&str; 3] = ["describe", "substrate_profile", "supported"];

/// What `observe`, `step` and `reset` answer.
fn interactive(kernel: &dyn EpisodeKernel, session: &str) -> [Option<Refusal>; 3] {
    [
        kernel.observe(session),
        kernel.step(session, &json("{}")),
        kernel.reset(session),
    ]
    .map(Result::err)
}

#[track_caller]
fn expect_unsupported(answer: Option<Refusal>, operation: &str, rest_of_detail: &str) {
    let refusal = answer.unwrap_or_else(|| panic!("`{operation}` was not refused"));
    expect_eq!(
        refusal.code(),
        "KERNEL_OPERATION_UNSUPPORTED",
        "the code of `{operation}`"
    );
    expect_eq!(
        refusal.detail().canonical(),
        json(rest_of_detail)
            .with("operation", operation)
            .canonical(),
        "the detail"
    );
}

/// The interface is the seven operations, each refusing by default.
#[law(K1, once)]
fn an_empty_kernel_refuses_all_seven_operations() {
    struct Empty;
    impl EpisodeKernel for Empty {}

    expect_eq!(OPERATIONS, SEVEN, "the operations");
    let [observe, step, reset] = interactive(&Empty, "any");
    let finalize = Some(refusal(&Empty.finalize("any", answer())).clone());
    let answers = [
        Empty.list_tasks().err(),
        Empty.start(TASK_ID).err(),
        observe,
        step,
        reset,
        finalize,
        Empty.close("any").err(),
    ];
    for (answer, operation) in answers.into_iter().zip(SEVEN) {
        expect_unsupported(
            answer,
            operation,
            r#"{"substrate_profile": null, "supported": []}"#,
        );
    }
    expect_eq!(
        Empty.describe()["operations"],
        Json::object(SEVEN.map(|name| (name, false.into()))),
        "the description"
    );
}

#[law(K1, part = "source", once)]
fn the_trait_has_no_other_operation() {
    source()
        .methods("EpisodeKernel")
        .unwrap()
        .assert_exactly(SEVEN.into_iter().chain(DESCRIBING));
}

/// The residency kernel supports exactly `list_tasks`, `start`, `finalize`, `close`.
#[law(K2, once)]
fn the_residency_kernel_describes_four_operations() {
    let expected = json(
        r#"{
            "kernel_version": "traaviis.episode-kernel.v1",
            "substrate_profile": "residency.repository.v1",
            "operations": {
                "list_tasks": true, "start": true, "finalize": true, "close": true,
                "observe": false, "step": false, "reset": false
            },
            "tasks": [
                "task-b047ec847bf1af74676b8c99d845392b4df931eda74c92296f3011785a36b905",
                "task-e4028869e43b55cbfaa0523c7444671229e39a7fdbec6854c543f8acad7e5307"
            ],
            "open_sessions": 0
        }"#,
    );
    expect_eq!(
        kernel().describe().canonical(),
        expected.canonical(),
        "the description"
    );
}

/// `observe`, `step` and `reset` refuse, and never pass as no-ops.
#[law(K3, once)]
fn interactive_operations_are_refused_on_any_session() {
    let kernel = kernel();
    let live = kernel.start(TASK_ID).unwrap();
    let detail = r#"{"substrate_profile": "residency.repository.v1", "supported": ["list_tasks", "start", "finalize", "close"]}"#;
    for session in [&*live, "session-made-up"] {
        for (answer, operation) in interactive(&kernel, session)
            .into_iter()
            .zip(["observe", "step", "reset"])
        {
            expect_unsupported(answer, operation, detail);
        }
    }
    kernel
        .finalize(&live, answer())
        .expect("the refusals cost nothing");
}

#[law(K3, part = "source", once)]
fn interactive_operations_are_not_overridden() {
    let overridden = source()
        .methods("EpisodeKernel for ResidencyKernel")
        .unwrap();
    overridden.assert_exactly(
        ["list_tasks", "start", "finalize", "close"]
            .into_iter()
            .chain(DESCRIBING),
    );
}

/// A kernel is never half built.
#[law(K17, once)]
fn documents_that_do_not_fit_give_no_kernel() {
    let (task, reward) = (first_task().document(), first_task().reward());
    let build = |manifest: &Json, tasks| {
        Catalog::from_documents(manifest, tasks, vec![reward.clone()], subject())
    };
    let told = |built: Result<Catalog, Refusal>| {
        built
            .err()
            .map(|refusal| format!("{} {}", refusal.code(), refusal.detail()))
    };
    expect_eq!(
        told(build(RETRY.manifest(), vec![task.clone()])),
        None,
        "documents that fit"
    );

    let foreign = RETRY
        .manifest()
        .clone()
        .with("substrate_profile", "trvm.world.v1");
    expect_eq!(
        told(build(&foreign, vec![task.clone()])).as_deref(),
        Some(r#"KERNEL_SUBSTRATE_UNSUPPORTED {"substrate_profile":"trvm.world.v1"}"#),
        "another substrate"
    );
    let dangling = task
        .clone()
        .with("task_id", "task-dangling")
        .with("reward_id", "rew-absent");
    expect_eq!(
        told(build(RETRY.manifest(), vec![task.clone(), dangling])).as_deref(),
        Some(r#"KERNEL_REWARD_UNRESOLVED {"reward_id":"rew-absent","task_id":"task-dangling"}"#),
        "a task without its reward"
    );
    expect_eq!(
        told(Catalog::of_one_task(json("[]"), reward.clone(), subject())).as_deref(),
        Some(r#"KERNEL_TASK_UNIDENTIFIED {"error":"the task is not a JSON object"}"#),
        "a task with no id"
    );
}
