use std::fs;

use crate::fixture::{WORKSPACE, pin_versions, put, repository, run_in};

#[test]
fn init_gives_a_crate_a_suite_that_runs_and_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let manifest = "# Mine.\r\n[package]\r\nname = \"mine\"\r\nedition = \"2021\"\r\n";
    put(&root.join("Cargo.toml"), manifest);
    put(&root.join("src/lib.rs"), "");
    pin_versions(root);
    run_in(root, "cargo racelaw").refuses("`init` adds one");

    let init = format!(
        "cargo racelaw init --path {}/sim/racelaw",
        repository().display()
    );
    run_in(root, &init).exits(0).says("wrote tests/laws.rs");
    assert!(
        fs::read_to_string(root.join("Cargo.toml"))
            .unwrap()
            .starts_with(manifest)
    );
    run_in(root, "cargo racelaw --out $OUT")
        .exits(0)
        .ends_with("1 passed, 0 failed, 0 skipped");

    // The suites in the manual replace the first one, which a second `init` must leave alone.
    let manual = fs::read_to_string(repository().join("docs/laws.md")).unwrap();
    let suites = manual
        .split("```rust\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap());
    for suite in suites {
        put(&root.join("tests/laws.rs"), suite);
        run_in(root, &init).refuses("tests/laws.rs already exists");
        assert_eq!(
            fs::read_to_string(root.join("tests/laws.rs")).unwrap(),
            suite
        );
        run_in(root, "cargo racelaw --out $OUT")
            .exits(0)
            .says(" proved ");
    }
}

#[test]
fn completions_know_the_flags() {
    run_in(&WORKSPACE, "cargo racelaw completions bash")
        .exits(0)
        .says("--deny-skips");
}

#[test]
fn init_turns_on_laws_for_a_crate_that_has_racelaw_only_as_it_ships() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let manifest = format!(
        "[package]\nname = \"shipped\"\nedition = \"2021\"\n\n[dependencies]\n\
         racelaw = {{ path = \"{}/sim/racelaw\", default-features = false }}\n",
        repository().display()
    );
    put(&root.join("Cargo.toml"), &manifest);
    put(&root.join("src/lib.rs"), "");
    pin_versions(root);
    run_in(root, "cargo racelaw init").exits(0);
    run_in(root, "cargo racelaw --out $OUT")
        .exits(0)
        .ends_with("1 passed, 0 failed, 0 skipped");
}
