//! What the server says of itself and of its tasks.

use episode_kernel::{Catalog, Json, Subject};
use episode_ors::{Offer, Surface, Transport};
use racelaw::law;

use crate::fixtures::*;
use crate::rig::Setup;
use crate::web::{Web, expect_refusal};

/// The description names its versions and exactly one tool, with a closed schema.
#[law(O1, once)]
fn the_description_has_one_closed_tool() {
    let web = Web::retry("all");
    let described = web.read("GET /ors/v1/describe");
    let versions = json(
        r#"{"ors_profile_version": "traaviis.ors-profile.v1", "kernel_version": "traaviis.episode-kernel.v1",
            "substrate_profile": "residency.repository.v1", "runner_profile": "traaviis.ors-submission.v1",
            "submission_version": "traaviis.remote-submission.v1"}"#,
    );
    let rest = ["tools", "operations", "interactive", "tasks"];
    assert_eq!(
        rest.into_iter().fold(described.clone(), without),
        versions.with("env_id", RETRY.id())
    );
    let Some([tool]) = described["tools"].as_array() else {
        panic!("the tools are {}", described["tools"])
    };
    let expected = json(
        r#"{"name": "submit_candidate", "input_schema": {"type": "object", "additionalProperties": false,
            "required": ["submission_version", "finding", "patch"],
            "properties": {"submission_version": {"const": "traaviis.remote-submission.v1"},
                "finding": {"type": ["object", "null"]}, "patch": {"type": ["string", "null"]}}}}"#,
    );
    assert_eq!(without(tool.clone(), "description"), expected);
    assert_eq!(
        web.read("GET /Residency/tools")["tools"],
        described["tools"]
    );
    for line in [
        "GET /ors/v1",
        "GET /ors/v1/",
        "GET /ors/v1/describe?ignored",
    ] {
        assert_eq!(web.read(line), described);
    }
}

/// All seven kernel operations are reported, the three interactive ones as false.
#[law(O2, once)]
fn every_operation_is_reported() {
    let described = Web::retry("all").read("GET /ors/v1/describe");
    let expected = r#"{"list_tasks": true, "start": true, "finalize": true, "close": true,
        "observe": false, "step": false, "reset": false}"#;
    assert_eq!(described["operations"], json(expected));
    assert_eq!(described["interactive"], Json::Bool(false));
}

/// `observe`, `step` and `reset` give the kernel's 501, and an absent path gives 404.
#[law(O3, once)]
fn interaction_is_refused_by_the_kernel() {
    let web = Web::retry("all");
    let session = web.session(Surface::V1);
    for id in [&*session.id, "session-never-opened"] {
        let post = |operation| {
            web.send(
                &format!("POST /ors/v1/sessions/{id}/{operation}"),
                &[],
                "ignored",
            )
        };
        for operation in ["observe", "step", "reset"] {
            let detail = expect_refusal(post(operation), 501, "KERNEL_OPERATION_UNSUPPORTED");
            assert_eq!(detail["operation"].as_str(), Some(operation));
        }
        expect_refusal(post("rewind"), 404, "ORS_NOT_FOUND");
    }
    expect_refusal(
        web.send("GET /elsewhere/tools", &[], ""),
        404,
        "ORS_NOT_FOUND",
    );
    let misused = web.send("PUT /ors/v1/sessions", &[], "{}");
    assert_eq!(misused.header("allow"), Some("POST"));
    expect_refusal(misused, 405, "ORS_METHOD_NOT_ALLOWED");
    session.submit(winning()).unwrap();
}

/// The catalog is exactly the split.
#[law(O27, once)]
fn a_task_outside_the_split_does_not_exist() {
    let web = Web::retry("test");
    assert_eq!(web.read("GET /ors/v1/tasks")["tasks"], Json::array([FIRST]));
    assert_eq!(
        web.read("GET /ors/v1/describe")["tasks"],
        Json::array([FIRST])
    );
    assert_eq!(
        web.read("GET /residency/splits"),
        json(r#"[{"name": "test", "type": "test"}]"#)
    );
    let count = |body: &str| web.send("POST /residency/num_tasks", &[], body);
    assert_eq!(
        count(r#"{"split": "test"}"#).value(),
        Ok(json(r#"{"num_tasks": 1}"#))
    );
    expect_refusal(count(r#"{"split": "all"}"#), 400, "ORS_BAD_REQUEST");
    let described = web.send(&format!("GET /ors/v1/tasks/{SECOND}"), &[], "");
    expect_refusal(described, 404, "KERNEL_TASK_UNKNOWN");
    for surface in SURFACES {
        refused(web.client(surface).open(SECOND), "KERNEL_TASK_UNKNOWN");
    }
}

/// Prompts are static and complete, and tasks are sorted.
#[law(O28, once)]
fn prompts_depend_on_the_task_alone() {
    let tasks = [SECOND, FIRST].map(|id| RETRY.catalog().task(id).unwrap());
    let subject = tasks[0].subject();
    let copy = Subject::new(subject.snapshot().clone(), subject.content().clone());
    let reversed = tasks.map(|task| task.document().clone()).into();
    let catalog = Catalog::from_documents(
        RETRY.manifest(),
        reversed,
        vec![tasks[0].reward().clone()],
        copy,
    )
    .unwrap();
    let web = Web::serve(Setup::of(Offer {
        catalog,
        ..offer("all")
    }));
    assert_eq!(
        web.read("GET /ors/v1/tasks")["tasks"],
        Json::array([FIRST, SECOND])
    );
    let last = web.send(
        "POST /residency/task",
        &[],
        r#"{"split": "all", "index": -1}"#,
    );
    assert_eq!(
        last.value().unwrap()["task"]["task_id"].as_str(),
        Some(SECOND)
    );

    let describe = || web.read(&format!("GET /ors/v1/tasks/{FIRST}"));
    let before = describe();
    let (prompt, example) = (
        before["prompt"].as_str().unwrap(),
        &before["submission_schema"],
    );
    let objective = "Find where the code breaks docs/retry.md, cite the rule and fix it.";
    let signals = "citations, finding_completeness, patch";
    for part in [
        FIRST,
        RETRY.id(),
        subject.id(),
        objective,
        "one_shot",
        signals,
        "submit_candidate",
        "one submission",
        &example.pretty(),
    ] {
        assert!(prompt.contains(part), "the prompt lacks {part:?}");
    }
    let citation = &example["finding"]["citations"].as_array().unwrap()[0];
    assert_eq!(keys(citation), ["end_line", "path", "quote", "start_line"]);
    let sessions = web.sessions();
    for session in &sessions {
        session
            .submit(keyless(example.clone()))
            .expect("the example is valid");
    }
    assert_eq!(describe(), before);
    let blocks = web.send(
        "GET /residency/prompt",
        &[("X-Session-ID", &sessions[1].id)],
        "",
    );
    let block = json(r#"{"type": "text", "detail": null}"#).with("text", prompt);
    assert_eq!(blocks.value(), Ok(Json::array([block])));
}

/// The same for signals that a task lists out of order.
#[law(O28, part = "signals", once)]
fn required_signals_are_sorted() {
    let adapter = Setup::doing(|| ()).admit::<racelaw::seams::Real>();
    let sorted = Json::array(["citations", "finding_completeness", "patch", "probe"]);
    assert_eq!(adapter.briefs()[0].summary()["required_signals"], sorted);
}
