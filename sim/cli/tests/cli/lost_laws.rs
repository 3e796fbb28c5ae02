//! A law that is written, and that the compiler never enters in a suite.

use crate::fixture::{package, run_in};

fn law(id: &str, attribute: &str) -> String {
    format!("/// Holds.\n{attribute}\n#[racelaw::law({id}, once)]\nfn holds_{id}() {{}}\n")
}

#[test]
fn a_law_that_its_suite_leaves_out_by_mistake_fails() {
    let root = [
        "racelaw::main!();\nmod kept;\n// mod forgotten;\n",
        "#[cfg(feature = \"extra\")]\npub mod optional;\n",
        &law("M1", ""),
        &law("M2", "#[test]"),
        &law("M3", "#[cfg(feature = \"extra\")]"),
    ];
    let stray_part = "mod inner { #[test] #[racelaw::law(M4, part = \"b\")] fn b() {} }";
    let root = package(
        "unlisted",
        &[
            ("tests/laws/main.rs", &root.concat()),
            ("tests/laws/kept.rs", &(law("M4", "") + stray_part)),
            ("tests/laws/forgotten.rs", &law("M5", "")),
            ("tests/laws/optional.rs", &law("M6", "")),
            ("tests/laws/samples/data.rs", &law("M7", "")),
            ("tests/laws/outer/mod.rs", "mod deep;"),
            ("tests/laws/outer/deep.rs", &law("M8", "")),
        ],
    );
    let ran = run_in(&root, "cargo racelaw --out $OUT")
        .exits(1)
        .says("law M2 failed at tests/laws/main.rs:12")
        .says("M2 is under a #[test]")
        .says("M5 is in a file that no `mod forgotten;` brings into its suite");
    assert_eq!(
        ran.verdicts(),
        [
            "M1 passed",
            "M2 failed",
            "M4 failed",
            "M5 failed",
            "M8 failed"
        ]
    );
}

#[test]
fn a_test_target_with_a_law_and_no_main_is_not_passed_over() {
    let root = package(
        "mainless",
        &[
            ("tests/laws.rs", &(law("M1", "") + "racelaw::main!();")),
            ("tests/more.rs", &law("M2", "")),
        ],
    );
    let ran = run_in(&root, "cargo racelaw --out $OUT").exits(2);
    assert!(
        ran.stderr.contains("must_call_racelaw_main"),
        "{}",
        ran.stderr
    );
}
