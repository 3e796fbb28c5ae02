use std::path::Path;

use insta::assert_snapshot;

use crate::fixture::{WORKSPACE, pin_versions, put, racelaw, run_in, suite_manifest, workspace};

#[test]
fn a_green_run_says_how_strongly_each_law_holds() {
    let ran = racelaw("B")
        .exits(0)
        .ends_with("7 passed, 0 failed, 0 skipped");
    let verdicts = [
        "B1 proved",
        "B2 proved",
        "B3 proved",
        "B4 passed",
        "B5 proved",
        "B6 proved",
        "B21 sampled",
    ];
    assert_eq!(ran.verdicts(), verdicts);
    let report = ran.report();
    assert_eq!(
        (&report["format"], &report["gate"]),
        (&1.into(), &"passed".into())
    );
    let counted = serde_json::json!([{"label": "scoring", "least": 2, "most": 2}]);
    assert_eq!(report["laws"][0]["parts"][0]["counts"], counted);
}

#[test]
fn a_filter_is_an_id_a_family_or_part_of_a_name() {
    assert_eq!(racelaw("B2").verdicts(), ["B2 proved"]);
    assert_eq!(
        racelaw("run b4 overtakes").verdicts(),
        ["B1 proved", "B4 passed"]
    );
}

#[test]
fn list_gives_each_id_and_statement_on_one_line() {
    assert_snapshot!(run_in(&WORKSPACE, "cargo racelaw list B").exits(0).stdout);
}

#[test]
fn the_report_does_not_depend_on_the_jobs() {
    let report = |jobs| {
        racelaw(&format!("B21 F1 --seed 9 --jobs {jobs}"))
            .exits(1)
            .report()
    };
    assert_eq!(report(1), report(5));
}

#[test]
fn a_race_is_told_as_expected_against_observed() {
    let ran = racelaw("F1")
        .exits(1)
        .says("law F1 failed at broken/tests/laws.rs:26, in its part \"free\"\n\n  A job is scored once.")
        .says("the scoring work was entered twice\n      expected  1\n      observed  2")
        .says("enters \"scoring\" (entry 2)")
        .ends_with("0 passed, 1 failed, 0 skipped");
    let at_the_counter = ran.commands("broken/tests/laws.rs:20");
    assert_eq!(
        at_the_counter.len(),
        2,
        "an entry is one line:\n{}",
        ran.stdout
    );
}

#[test]
fn a_law_that_crashes_or_hangs_fails_and_the_others_still_run() {
    let ran = racelaw("C --jobs 1")
        .exits(1)
        .says("about to leave")
        .says("the law hung");
    assert_eq!(
        ran.verdicts(),
        ["C1 failed", "C2 failed", "C3 failed", "C4 passed"]
    );
}

#[test]
fn the_timeout_flag_moves_the_engines_watchdog_too() {
    let root = workspace("stuck", &["saved"]);
    let ran = run_in(&root, "CODE=stuck cargo racelaw --timeout 8s --out $OUT").exits(1);
    assert_eq!(
        ran.report()["laws"][0]["parts"][0]["failure"]["kind"],
        "blocked thread"
    );
}

#[test]
fn a_law_that_was_never_put_to_the_test_is_inconclusive() {
    let ran = racelaw("V --schedules 5")
        .exits(1)
        .ends_with("0 passed, 3 failed, 0 skipped");
    assert_eq!(
        ran.verdicts(),
        ["V1 inconclusive", "V2 inconclusive", "V3 inconclusive"]
    );
    assert_snapshot!(ran.shown());
}

#[test]
fn a_skip_is_named_with_its_reason_and_is_never_a_pass() {
    racelaw("A1 A2 A3")
        .exits(0)
        .ends_with("0 passed, 0 failed, 3 skipped");
    assert_snapshot!(racelaw("A1 A2 A3 --deny-skips").exits(1).shown());
}

#[test]
fn a_failure_before_a_skip_is_still_a_failure() {
    racelaw("A4").exits(1).says("broken before the skip");
}

#[test]
fn a_doubled_missing_or_undeclared_id_fails() {
    assert_snapshot!(racelaw("D").exits(1).shown());
}

#[test]
fn a_filter_that_names_one_suite_builds_no_other() {
    let root = workspace("narrow", &["bank", "saved"]);
    let unbuildable = "#[law(S1)] fn half_written() { nonsense }\nracelaw::main!();\n";
    put(&root.join("saved/tests/laws.rs"), unbuildable);
    run_in(&root, "cargo racelaw B4 --out $OUT").exits(0);

    let ran = run_in(
        &root,
        "cargo racelaw B4 --out $OUT && cargo racelaw --out $OUT",
    )
    .exits(2);
    assert!(
        ran.stderr.contains("cannot find value `nonsense`"),
        "{}",
        ran.stderr
    );
    assert!(
        !ran.out.path().join("report.json").exists(),
        "the older, green report is gone"
    );
}

#[test]
fn a_filter_changes_no_feature_of_what_is_built() {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("unified");
    let members = "[workspace]\nresolver = '3'\nmembers = ['common', 'one', 'two']";
    put(&root.join("Cargo.toml"), members);
    put(
        &root.join("common/Cargo.toml"),
        "[package]\nname = 'common'\nedition = '2024'\n[features]\non = []",
    );
    put(
        &root.join("common/src/lib.rs"),
        "pub const ON: bool = cfg!(feature = \"on\");",
    );
    pin_versions(&root);
    for (name, id, features) in [("one", "A1", "[]"), ("two", "B1", "['on']")] {
        let manifest = suite_manifest(
            name,
            name,
            &format!("common = {{ path = '../common', features = {features} }}"),
        );
        put(&root.join(name).join("Cargo.toml"), &manifest);
        let suite = format!(
            "/// On.\n#[racelaw::law({id}, once)] fn on() {{ assert!(common::ON) }}\nracelaw::main!();"
        );
        put(&root.join(format!("{name}/tests/{name}.rs")), &suite);
    }
    run_in(&root, "cargo racelaw A1 --out $OUT").exits(0);
}

#[test]
fn help_is_as_documented() {
    let help = |command| {
        run_in(&WORKSPACE, &format!("cargo racelaw {command} --help"))
            .exits(0)
            .stdout
    };
    assert_snapshot!(
        ["", "replay", "report", "merge", "init"]
            .map(help)
            .join("\n")
    );
}
