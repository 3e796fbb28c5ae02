//! `pack`, `eval` and `verify`.

use std::fs;
use std::process::{Command, Stdio};

use episode_fixtures::edit;
use episode_kernel::Json;
use insta::assert_snapshot;

use crate::shell::{Shell, repository};

const RETRY: &str = "fixtures/retry/package";
const EVAL: &str = "eval package --output out --split test --platform linux-x86_64 --";

fn only_bundle(shell: &Shell) -> String {
    let names: Vec<_> = fs::read_dir(shell.path("out"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    assert_eq!(names.len(), 1);
    format!("out/{}", names[0].display())
}

#[test]
fn the_manuals_task_packs_into_the_example_and_its_answer_scores_in_full() {
    let shell = Shell::with("examples/leap");
    let manual = fs::read_to_string(repository("docs/episodes.md")).unwrap();
    let task = manual
        .split("```")
        .find_map(|block| block.strip_prefix("json"))
        .unwrap();
    fs::write(shell.path("package/tasks/centuries.json"), task).unwrap();
    for sealed in ["environment.json", "reward.json", "snapshot.json"] {
        fs::remove_file(shell.path("package").join(sealed)).unwrap();
    }
    assert_snapshot!(shell.run("pack package", &[]));
    for sealed in [
        "environment.json",
        "reward.json",
        "snapshot.json",
        "tasks/centuries.json",
    ] {
        let example = fs::read(repository("examples/leap").join(sealed)).unwrap();
        assert_eq!(
            fs::read(shell.path("package").join(sealed)).unwrap(),
            example,
            "{sealed}"
        );
    }

    let answer = shell.path("package/answer/.");
    let scored = shell.run(
        "eval package --output out -- cp -R",
        &[answer.to_str().unwrap(), "."],
    );
    assert!(
        scored.ends_with("1 of 1 scored, mean reward 1.000\n[0]"),
        "{scored}"
    );
    assert!(
        shell
            .run("verify", &[&only_bundle(&shell)])
            .ends_with("[0]")
    );

    let without_python = shell
        .command("verify", &[&only_bundle(&shell)])
        .env("PATH", "")
        .output()
        .unwrap();
    assert_eq!(without_python.status.code(), Some(2));
    assert!(
        String::from_utf8(without_python.stdout)
            .unwrap()
            .contains("the tests need `python3`")
    );
}

#[test]
fn an_episode_is_explained_verified_and_not_to_be_altered() {
    let shell = Shell::with(RETRY);
    assert_snapshot!(shell.run(
        EVAL,
        &["/bin/sh", "-c", "printf '{}' > finding.json; echo hi"]
    ));
    let bundle = only_bundle(&shell);
    assert_snapshot!(shell.run("verify", &[&bundle]));
    fs::write(shell.path(&bundle).join("subject/src/retry.py"), "").unwrap();
    assert_snapshot!(shell.run("verify", &[&bundle]));
    assert_snapshot!(shell.run("verify out", &[]));
}

#[test]
fn a_failing_agent_and_a_stale_patch_are_explained() {
    let script = "printf '%s\\n' '--- a/src/retry.py' '+++ b/src/retry.py' '@@ -1 +1 @@' -x +y > fix.patch; echo no key >&2; exit 3";
    assert_snapshot!(Shell::with(RETRY).run(EVAL, &["sh", "-c", script]));
}

#[test]
fn a_task_that_cannot_run_is_recorded_and_the_rest_go_on() {
    let shell = Shell::with(RETRY);
    fs::write(shell.path("agent"), "").unwrap();
    assert_snapshot!(shell.run("eval package --output out -- ./agent", &[]));
}

#[test]
fn a_bundle_cannot_forge_the_last_line_of_its_report() {
    let shell = Shell::with(RETRY);
    shell.run(EVAL, &["true"]);
    let bundle = only_bundle(&shell);
    edit(
        &shell.path(&bundle).join("episode-bundle.json"),
        |manifest| manifest.with("episode_id", "x\nclosed: \u{1b}[2J"),
    );
    let report = shell.run("verify", &[&bundle]);
    assert!(
        report.ends_with("mismatch: x\\nclosed: \\u{1b}[2J\n[1]"),
        "{report}"
    );
}

#[test]
fn json_output_is_a_line_for_each_task() {
    let output = Shell::with(RETRY)
        .command("eval package --output out --json -- true", &[])
        .output()
        .unwrap();
    let lines: Vec<Json> = str::from_utf8(&output.stdout)
        .unwrap()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    assert_eq!(
        lines
            .iter()
            .map(|line| line["receipt"]["reward"].as_f64())
            .collect::<Vec<_>>(),
        [Some(0.0); 2]
    );
}

#[test]
fn a_wrong_call_gets_one_line_and_status_two() {
    let shell = Shell::with(RETRY);
    let calls = [
        "eval nowhere --output out -- true",
        "eval package --output out --split train -- true",
        "eval package --output package/reward.json/out -- true",
        "eval package --output out --toolchain package/subject/docs/retry.md -- true",
        "pack package/subject",
    ];
    assert_snapshot!(calls.map(|call| shell.run(call, &[])).join("\n"));
    assert!(!shell.path("out").exists());
}

#[test]
fn an_interrupt_ends_the_agent_and_removes_its_copy() {
    let shell = Shell::with(RETRY);
    let pipe = shell.path("started");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let mut eval = shell.command(
        EVAL,
        &[
            "sh",
            "-c",
            "pwd > \"$0\"; sleep 100",
            pipe.to_str().unwrap(),
        ],
    );
    let mut eval = eval.stderr(Stdio::null()).spawn().unwrap();
    let copy = fs::read_to_string(&pipe).unwrap();
    Command::new("sh")
        .args(["-c", "kill -INT $0", &eval.id().to_string()])
        .status()
        .unwrap();
    assert_eq!(eval.wait().unwrap().code(), Some(130));
    assert!(!fs::exists(copy.trim()).unwrap());
}
