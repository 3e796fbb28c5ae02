//! The server's binary, over loopback.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::{Barrier, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use episode_kernel::bundle::{Outcome, replay};
use episode_kernel::{Json, Verifiers};
use episode_ors::{Surface, Transport, submission};
use rustix::process::Signal;

use crate::served::{RETRY, Served, cases, episode, episode_id, keyed};
use crate::shell::{Shell, repository};

const FIX: &str = "--- /dev/null\n+++ b/fixed\n@@ -0,0 +1 @@\n+yes\n";

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "never: {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

/// A package whose test, on a tree patched with [`FIX`], adds a line to `runs` and waits for `go`.
fn with_gated_tests() -> Shell {
    let shell = Shell::with("examples/leap");
    let script = r#"test -e fixed || exit 0; echo >> "$0/runs"; until test -e "$0/go" || ! test -d "$0"; do sleep 0.02; done"#;
    let argv = Json::array(["/bin/sh", "-c", script, shell.path("").to_str().unwrap()]);
    let command = Json::object([("argv", argv)]);
    let task = Json::object([
        (
            "instructions",
            Json::object([("objective", "Fix it.".into())]),
        ),
        (
            "test_plan",
            Json::object([("commands", Json::array([command]))]),
        ),
    ]);
    fs::write(shell.path("package/tasks/centuries.json"), task.pretty()).unwrap();
    let packed = shell.run("pack package", &[]);
    assert!(packed.ends_with("[0]"), "{packed}");
    shell
}

#[test]
fn each_frozen_submission_gets_its_episode_and_verifies_until_altered() {
    for surface in [Surface::V1, Surface::Standard] {
        let shell = Shell::with(RETRY);
        let served = Served::start(&shell, &[]);
        for case in cases() {
            let task_id = case["task_id"].as_str().unwrap();
            let output =
                episode(&served.client(surface), task_id, case["submission"].clone()).unwrap();
            assert_eq!(
                output["metadata"]["episode_id"],
                case["receipt"]["episode_id"]
            );
            assert_eq!(output["reward"], case["receipt"]["reward"]);
            let bundle = format!("out/{}", episode_id(&output));
            assert!(shell.run("verify", &[&bundle]).ends_with("[0]"));
            for (file, from, to) in [
                ("receipt.json", "\"valid\"", "\"invalid\""),
                ("task.json", "Find", "Hide"),
                ("reward.json", "0.6", "0.7"),
                ("subject/src/retry.py", "3", "4"),
                ("evidence/trace.json", "\".\"", "\"..\""),
                ("evidence/verifiers/patch.json", "\"patch\"", "\"other\""),
            ] {
                let file = shell.path(&bundle).join(file);
                let original = fs::read_to_string(&file).unwrap();
                assert!(original.contains(from), "{file:?} holds {original}");
                fs::write(&file, original.replace(from, to)).unwrap();
                assert!(shell.run("verify", &[&bundle]).ends_with("[1]"), "{file:?}");
                fs::write(&file, original).unwrap();
            }
        }
    }
}

#[test]
fn with_64_clients_racing_one_session_the_tests_run_once() {
    let shell = with_gated_tests();
    let served = Served::start(&shell, &["--unconfined", "--workers", "1"]);
    let session = served
        .client(Surface::V1)
        .open(&served.first_task())
        .unwrap();
    let (start, (answer, answers)) = (Barrier::new(64), mpsc::channel());
    thread::scope(|scope| {
        // Two keys with 32 clients each: one key's holders wait, and the other's are refused.
        for key in ["ada", "bob"].repeat(32) {
            let (client, answer, session, start) =
                (served.client(Surface::V1), answer.clone(), &session, &start);
            scope.spawn(move || {
                start.wait();
                answer.send(client.submit(session, &keyed(submission(Json::Null, Some(FIX)), key)))
            });
        }
        let next = || answers.recv_timeout(Duration::from_secs(60)).ok();
        let refusals: Vec<_> = (0..32).map_while(|_| next()).collect();
        let catalog_while_busy = served.first_task();
        fs::write(shell.path("go"), "").unwrap();
        let outputs: Vec<Json> = (0..32).map(|_| next().unwrap().unwrap()).collect();
        for refusal in refusals {
            assert_eq!(refusal.unwrap_err().code(), Some("ORS_SESSION_BUSY"));
        }
        assert!(outputs.iter().all(|output| *output == outputs[0]));
        assert_eq!(
            outputs[0]["metadata"]["task_id"].as_str(),
            Some(&*catalog_while_busy)
        );
    });
    assert_eq!(fs::read_to_string(shell.path("runs")).unwrap(), "\n");
}

#[test]
fn a_signal_lets_the_work_in_flight_finish_and_reply() {
    let shell = with_gated_tests();
    let mut served = Served::start(&shell, &["--unconfined"]);
    let (client, task_id) = (served.client(Surface::Standard), served.first_task());
    let _idle = TcpStream::connect(served.address).unwrap();
    let call = thread::spawn(move || episode(&client, &task_id, submission(Json::Null, Some(FIX))));
    eventually("the tests start", || shell.path("runs").exists());
    served.signal(Signal::TERM);
    eventually("it stops accepting", || {
        served
            .client(Surface::V1)
            .request("GET /health", &[], "")
            .is_err()
    });
    fs::write(shell.path("go"), "").unwrap();
    let output = call.join().unwrap().unwrap();
    assert_eq!(served.wait().code(), Some(0));
    assert_eq!(names(&shell.path("out")), [episode_id(&output)]);
}

#[test]
fn after_kill_9_under_load_every_acknowledged_episode_verifies() {
    let shell = Shell::with(RETRY);
    let mut served = Served::start(&shell, &[]);
    let (task_id, (acknowledge, acknowledged)) = (served.first_task(), mpsc::channel());
    let distinct = |text: String| submission(Json::object([("summary", text.into())]), None);
    let mut outputs: Vec<Json> = thread::scope(|scope| {
        for name in 0..8 {
            let (client, acknowledge, task_id) =
                (served.client(Surface::V1), acknowledge.clone(), &task_id);
            scope.spawn(move || {
                let each = (0..)
                    .map(|number| episode(&client, task_id, distinct(format!("{name} {number}"))));
                each.map_while(Result::ok)
                    .try_for_each(|output| acknowledge.send(output))
            });
        }
        drop(acknowledge);
        let before = acknowledged.iter().take(60).collect();
        served.signal(Signal::KILL);
        before
    });
    outputs.extend(acknowledged);
    assert!(outputs.len() >= 60);
    served.wait();

    let restarted = Served::start(&shell, &[]);
    let bundles = names(&shell.path("out"));
    for bundle in &bundles {
        assert!(bundle.starts_with("episode-"), "{bundle} was left");
        assert_eq!(
            replay(&shell.path("out").join(bundle), &Verifiers::default()).outcome,
            Outcome::Closed
        );
    }
    assert!(
        outputs
            .iter()
            .all(|output| bundles.iter().any(|name| name == episode_id(output)))
    );
    episode(
        &restarted.client(Surface::V1),
        &task_id,
        distinct("0 0".into()),
    )
    .unwrap();
}

#[test]
fn a_bad_start_gives_its_own_code_although_the_port_is_taken() {
    let (shell, taken) = (
        Shell::with(RETRY),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let port = taken.local_addr().unwrap().port().to_string();
    let expect = |words: &str, told: &str| {
        let output = shell.command(words, &["--port", &port]).output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(stderr.contains(told), "{words}: {stderr}");
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    };
    expect(
        "serve absent --output out --host 0.0.0.0",
        "ORS_REMOTE_BIND_REFUSED",
    );
    expect("serve absent --output out", "ENV_MISSING");
    expect("serve package --output out --split train", "SPLIT_UNKNOWN");
    expect("serve package", "ORS_OUTPUT_REQUIRED");
    expect("serve package --output=", "ORS_OUTPUT_REQUIRED");
    expect(
        "serve package --output package/reward.json/out",
        "ORS_OUTPUT_UNWRITABLE",
    );
    expect("serve package --output out --workers 0", "--workers");
    expect("serve package --output out", "cannot listen on 127.0.0.1");
    fs::write(shell.path("package/subject/src/retry.py"), "altered").unwrap();
    expect("serve package --output out", "REOPEN_SUBJECT_BYTES");
}

#[test]
#[ignore = "needs the official client, which `cargo xtask test` installs"]
fn interop_the_official_python_client_gets_its_reward() {
    let python = repository("target/peers/python/bin/python");
    assert!(
        python.exists(),
        "{python:?} is missing: run `cargo xtask test`"
    );
    let (shell, case) = (Shell::with(RETRY), &cases()[0]);
    let served = Served::start(&shell, &["--split", "test"]);
    let output = Command::new(python)
        .arg(repository("fixtures/peers/python/submit.py"))
        .args([
            format!("http://{}", served.address),
            case["submission"].canonical(),
        ])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let seen = Json::parse(&output.stdout).unwrap();
    assert_eq!(seen["tasks"], Json::array([case["task_id"].clone()]));
    assert_eq!(seen["tools"], Json::array(["submit_candidate"]));
    assert!(
        seen["prompt"]
            .as_str()
            .unwrap()
            .contains("cite the rule and fix it")
    );
    assert!(
        seen["refusal"]
            .as_str()
            .unwrap()
            .contains("ORS_SUBMISSION_FIELD")
    );
    assert_eq!(
        (&seen["reward"], &seen["finished"]),
        (&Json::Float(1.0), &Json::Bool(true))
    );
    assert_eq!(seen["episode_id"], case["receipt"]["episode_id"]);
}
