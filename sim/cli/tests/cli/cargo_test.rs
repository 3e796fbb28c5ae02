use crate::fixture::{WORKSPACE, put, run_in, workspace};

#[test]
fn cargo_test_runs_each_law_as_a_test() {
    run_in(&WORKSPACE, "cargo test -p bank --test laws")
        .exits(0)
        .says("7 passed; 0 failed");
    let skipped = run_in(&WORKSPACE, "cargo test -p broken --test laws A1").exits(0);
    skipped
        .says("ignored (no-such-program is not on PATH)")
        .says("0 passed; 0 failed; 1 ignored");
}

#[test]
fn a_skip_fails_under_nextest_which_would_show_it_as_a_pass() {
    let with = |variables: &str| {
        let line = format!("{variables} cargo test -p broken --test laws A1");
        run_in(&WORKSPACE, &line)
    };
    for variables in ["NEXTEST=1", "RACELAW_SKIPS=deny"] {
        with(variables)
            .exits(101)
            .says("law A1 was skipped: no-such-program is not on PATH");
    }
    with("NEXTEST=1 RACELAW_SKIPS=allow").exits(0);
}

#[test]
fn its_failures_replay_with_cargo_alone() {
    let found = run_in(&WORKSPACE, "cargo test -p broken --test laws F1").exits(101);
    let commands = found.commands("cargo test -p broken");
    assert_eq!(commands.len(), 2, "{}", found.stdout);
    for command in commands {
        assert_eq!(
            run_in(&WORKSPACE, &command).exits(101).failure(),
            found.failure()
        );
    }
}

#[test]
fn it_lists_its_laws_as_nextest_asks() {
    let list = "cargo test -q -p bank --test laws -- --list --format terse";
    run_in(&WORKSPACE, list)
        .exits(0)
        .says("B1::the_second_caller_overtakes: test\n");
}

#[test]
fn a_suite_left_on_the_standard_harness_does_not_pass_with_no_law_run() {
    let root = workspace("harnessed", &["saved"]);
    let manifest = root.join("saved/Cargo.toml");
    put(
        &manifest,
        &std::fs::read_to_string(&manifest)
            .unwrap()
            .replace("harness = false", ""),
    );
    run_in(&root, "cargo test")
        .exits(101)
        .says("set `harness = false`");
    run_in(&root, "cargo racelaw --out $OUT").refuses("`harness = false`");
}
