//! What a submission becomes: its trace, facts, receipt and reply.

use std::io;
use std::sync::Arc;

use episode_client::Reply;
use episode_kernel::identity::digest;
use episode_kernel::runner::{Agent, run_agent};
use episode_kernel::{
    EpisodeKernel, EvaluationRun, Json, Options, Publisher, ResidencyKernel, RunResult,
    RunnerProfile, State,
};
use episode_ors::Surface;
use racelaw::disk::Action;
use racelaw::law;
use racelaw::seams::Real;
use racelaw::source::Source;

use crate::fixtures::*;
use crate::rig::{OUTPUT, Setup, expect_closed, stored};
use crate::web::Web;

/// Submits each frozen case in each dialect, and shows `check` the case and the output.
fn for_each_case(check: impl Fn(&Web, &Json, &Json)) {
    for surface in SURFACES {
        let web = Web::retry("test");
        for case in cases() {
            check(
                &web,
                case,
                &web.session(surface)
                    .submit(keyless(case["submission"].clone()))
                    .unwrap(),
            );
        }
    }
}

fn file(web: &Web, output: &Json, name: &str) -> Json {
    stored(&web.setup.disk, episode_id(output), name)
}

/// The correct answer, from an agent that is really run here.
fn local_episode(setup: &Setup) -> Arc<EvaluationRun> {
    let kernel: ResidencyKernel =
        ResidencyKernel::new(&setup.offer.catalog, setup.settings.scoring.clone()).unwrap();
    let id = kernel.start(FIRST).unwrap();
    let (session, answer) = (kernel.session(&id).unwrap(), submission("correct"));
    let script = r#"printf %s "$1" > finding.json; printf %s "$2" > fix.patch"#;
    let result = Json::object([("finding", answer["finding"].clone())]).canonical();
    let argv = [
        "/bin/sh",
        "-c",
        script,
        "agent",
        &result,
        answer["patch"].as_str().unwrap(),
    ];
    let agent = Agent {
        argv: argv.map(str::to_owned).into(),
        processes: Arc::new(Real),
    };
    let run = run_agent(&agent, session.task().subject(), session.policy()).unwrap();
    kernel.finalize(&id, Some(run)).unwrap()
}

/// The run result and trace of a submission say that nothing ran, and cover the whole finding.
#[law(O10, once)]
fn the_trace_covers_the_finding_alone() {
    let nothing = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    let (no_files, no_paths) = (digest(&json("{}")), digest(&json("[]")));
    let event = json(&format!(
        r#"{{"command": [], "environment_keys": [], "cwd": ".", "exit_code": null,
            "stdout_digest": "{nothing}", "stderr_digest": "{nothing}", "policy_violations_digest": "{no_paths}",
            "files_created_digest": "{no_files}", "files_modified_digest": "{no_files}",
            "files_deleted_digest": "{no_files}", "file_modes_changed_digest": "{no_files}"}}"#
    ));
    let expect_trace_of = |trace: &Json, finding: &Json| {
        let covered = if finding.is_null() {
            no_files.clone()
        } else {
            digest(finding)
        };
        assert_eq!(
            trace["events"],
            Json::array([event.clone().with("result_file_digest", covered)])
        );
    };
    for_each_case(|web, case, output| {
        let trace = file(web, output, "evidence/trace.json");
        expect_trace_of(&trace, &case["submission"]["finding"]);
        assert_eq!(trace["trace_id"], case["receipt"]["trace_id"]);
    });
    let (web, finding) = (
        Web::retry("test"),
        submission("correct")["finding"].clone().with("extra", 2.0),
    );
    for session in web.sessions() {
        let output = session
            .submit(keyless(
                submission("correct").with("finding", finding.clone()),
            ))
            .unwrap();
        expect_trace_of(&file(&web, &output, "evidence/trace.json"), &finding);
    }
    let run = RunResult::from_submission(finding.clone(), Some(" raw\r\n".to_owned()));
    assert_eq!(
        (run.result, run.patch_text.as_deref()),
        (Some(Json::object([("finding", finding)])), Some(" raw\r\n"))
    );
    assert!(
        run.exit_code.is_none() && !(run.timed_out || run.stdout_truncated || run.stderr_truncated)
    );
    assert!(run.stdout.is_empty() && run.stderr.is_empty() && run.policy_violations.is_empty());
}

/// The submission profile is a separate entry that moves no existing id.
#[law(O11, once)]
fn each_profile_keeps_its_own_facts() {
    let source = Source::read("kernel/core/src").unwrap();
    source
        .variants("RunnerProfile")
        .unwrap()
        .assert_exactly(["Local", "Submission"]);
    let local = local_episode(&Setup::of(offer("test")));
    let facts = &local.receipt.document()["execution_facts"];
    assert_eq!(
        facts["sandbox"],
        json(r#"{"filesystem": "observed", "network": "unrestricted"}"#)
    );
    assert_eq!(
        facts["agent_process"]["termination"].as_str(),
        Some("exited")
    );
    for_each_case(|web, case, output| {
        assert_eq!(file(web, output, "receipt.json"), case["receipt"])
    });
}

/// The facts say `not_executed`, and the agent policy is not enforced.
#[law(O12, once)]
fn no_agent_runs_so_no_policy_applies() {
    let offline = first_task_with("agent_run_policy", "network", "disabled".into());
    let web = Web::serve(Setup::of(offline.clone()));
    let facts = json(
        r#"{"execution_facts_version": "residency.execution-facts.v1", "runner": {"profile": "traaviis.ors-submission.v1"},
            "agent_process": {"termination": "not_executed", "exit_code": null, "stdout_truncated": false, "stderr_truncated": false},
            "sandbox": {"filesystem": "not_applicable", "network": "not_applicable"},
            "platform": {"os": "linux", "arch": "x86_64"}, "toolchain": {"profile": null, "resolved": {}}}"#,
    );
    for session in web.sessions() {
        assert_eq!(
            file(&web, &session.submit(winning()).unwrap(), "receipt.json")["execution_facts"],
            facts
        );
    }
    let options = Options {
        profile: RunnerProfile::Local,
        ..Options::default()
    };
    let local: ResidencyKernel = ResidencyKernel::new(&offline.catalog, options).unwrap();
    assert_eq!(
        local.start(web.setup.first_task()).unwrap_err().code(),
        "POLICY_UNSUPPORTED"
    );
}

/// A null exit code is no run failure, live or in replay.
#[law(O13, once)]
fn a_null_exit_code_scores_in_full() {
    let web = Web::retry("test");
    for session in web.sessions() {
        let output = session.submit(winning()).unwrap();
        assert_eq!(output["reward"], Json::Float(1.0));
        expect_closed(&web.setup.disk, episode_id(&output));
    }
}

/// The tool output has exactly its four keys, and its metadata exactly five.
#[law(O14, once)]
fn the_output_has_exactly_its_keys() {
    let web = Web::retry("test");
    let [plain, streamed] = web.sessions();
    for session in [
        &web.setup.direct(web.adapter.clone(), Surface::V1),
        &plain,
        &streamed,
    ] {
        let output = session.submit(winning()).unwrap();
        assert_eq!(keys(&output), ["blocks", "finished", "metadata", "reward"]);
        assert_eq!(
            keys(&output["metadata"]),
            [
                "episode_id",
                "evidence_member",
                "status",
                "task_id",
                "validity"
            ]
        );
        let Some([block]) = output["blocks"].as_array() else {
            panic!("the blocks are {}", output["blocks"])
        };
        assert_eq!(keys(block), ["text", "type"]);
        assert!(
            block["text"]
                .as_str()
                .unwrap()
                .contains(episode_id(&output))
        );
    }
    // A refusal names the unknown key, which makes a result as long and as blank as we like.
    let key = " ".repeat(9000) + "µ😀";
    let call = keyless(submission("correct").with(key.clone(), 1.0));
    let reply = web
        .client(Surface::Standard)
        .call(&streamed.id, &call)
        .unwrap();
    assert!(reply.body.is_ascii() && reply.events().all(|(_, piece)| piece.len() <= 4096));
    assert!(
        reply.event("chunk").is_some() && reply.value().unwrap_err().to_string().contains(&key)
    );
}

/// No reply holds a server path.
#[law(O15, once)]
fn no_reply_names_a_server_path() {
    let failing = Setup::of(offer("test")).intercepting(|operation| match operation.action {
        Action::Write => Err(io::Error::other(format!(
            "cannot write {}",
            operation.path.display()
        ))),
        _ => Ok(()),
    });
    let mut replies: Vec<Reply> = Vec::new();
    for (web, expected) in [
        (Web::retry("test"), "evidence_member"),
        (Web::serve(failing), "ORS_PUBLISH_FAILED"),
    ] {
        for session in web.sessions() {
            let client = web.client(session.surface);
            replies
                .extend([winning(), rival()].map(|call| client.call(&session.id, &call).unwrap()));
            assert!(replies[replies.len() - 2].body.contains(expected));
        }
        let reads = [
            "GET /ors/v1",
            "GET /ors/v1/tasks/absent",
            "GET /absent",
            &format!("GET /ors/v1/tasks/{FIRST}"),
        ];
        replies.extend(reads.map(|line| web.send(line, &[], "")));
    }
    for reply in replies {
        assert!(
            !reply.body.contains(OUTPUT) && !reply.body.contains("fixtures/retry"),
            "{}",
            reply.body
        );
    }
}

/// Scored fields are copies of the receipt's.
#[law(O16, once)]
fn scored_fields_are_the_receipts() {
    let expect_copied = |output: &Json, receipt: &Json| {
        assert_eq!(output["reward"], receipt["reward"]);
        for key in ["episode_id", "status", "validity", "task_id"] {
            assert_eq!(output["metadata"][key], receipt[key], "{key}");
        }
        assert_eq!(output["metadata"]["evidence_member"], receipt["episode_id"]);
        assert_eq!(output["finished"], Json::Bool(true));
    };
    for_each_case(|web, case, output| {
        expect_copied(output, &case["receipt"]);
        expect_copied(output, &file(web, output, "receipt.json"));
    });
    let web = Web::serve(Setup::judging(|| Ok(State::Error)));
    for session in web.sessions() {
        let output = session.submit(winning()).unwrap();
        assert_eq!(
            (output.get("reward"), output["metadata"]["status"].as_str()),
            (Some(&Json::Null), Some("error"))
        );
        expect_copied(&output, &file(&web, &output, "receipt.json"));
    }
}

/// A submitted and a locally run episode of one candidate differ, and both close.
#[law(O29, once)]
fn submitted_and_local_episodes_differ() {
    let web = Web::retry("test");
    let [plain, streamed] = web
        .sessions()
        .map(|session| session.submit(winning()).unwrap());
    assert_eq!(plain, streamed);
    let (local, disk) = (local_episode(&web.setup), &web.setup.disk);
    Publisher::<Real, _>::new(disk.clone(), OUTPUT)
        .publish(&local)
        .unwrap();
    let ids = [episode_id(&plain), local.receipt.episode_id()];
    let [submitted, run] = ids.map(|id| stored(disk, id, "receipt.json"));
    assert_eq!(
        (&submitted["outputs"], &submitted["reward"]),
        (&run["outputs"], &run["reward"])
    );
    assert_ne!(
        submitted["execution_facts"]["runner"],
        run["execution_facts"]["runner"]
    );
    let [one, other] =
        ids.map(|id| stored(disk, id, "evidence/trace.json")["trace_version"].clone());
    assert_ne!(one, other);
    ids.into_iter().for_each(|id| expect_closed(disk, id));
}
