//! The matrix, and runs with a mutant, in a small workspace.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::fixture::{Ran, package, pin_versions, put, repository, run_in};

const MUTANTS: &str = include_str!("../workspace/till/mutants.toml");
const LIBRARY: &str = include_str!("../workspace/till/src/lib.rs");
const LAWS: &str = include_str!("../workspace/till/tests/laws.rs");

static SHOP: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("mutated");
    let racelaw = repository().join("sim/racelaw");
    let manifest = format!(
        "[package]\nname = \"till\"\nedition = \"2024\"\n\
         [dependencies]\nracelaw = {{ path = {racelaw:?}, features = [\"proptest\", \"source\"] }}\n\
         [[test]]\nname = \"laws\"\nharness = false\n\
         [[test]]\nname = \"manual\"\nharness = false\n"
    );
    put(
        &root.join("Cargo.toml"),
        "[workspace]\nresolver = \"3\"\nmembers = [\"till\"]\n",
    );
    put(&root.join("till/Cargo.toml"), &manifest);
    put(&root.join("till/src/lib.rs"), LIBRARY);
    put(&root.join("till/tests/laws.rs"), LAWS);
    put(&root.join("mutants/till.toml"), MUTANTS);
    let manual = std::fs::read_to_string(repository().join("docs/linearizability.md")).unwrap();
    let example = manual
        .split("```")
        .nth(1)
        .unwrap()
        .trim_start_matches("rust");
    put(&root.join("till/tests/manual.rs"), example);
    pin_versions(&root);
    root
});

fn racelaw(arguments: &str) -> Ran {
    run_in(&SHOP, &format!("cargo racelaw {arguments}"))
}

#[test]
fn the_matrix_shows_which_killed_which_and_reports_remember() {
    racelaw("mutants T")
        .exits(0)
        .says("killed    lost-update   T1   assertion `left == right` failed")
        .says("killed    second-lock   T2   the calls of `lock`: expected 1, found 2")
        .says("killed    higher-start  T1")
        .ends_with("3 killed, 0 survived, 0 broken, 0 laws with no kill");
    let report = racelaw("run T1 --out $OUT").exits(0).report();
    let first = &report["laws"][0]["mutants"][0];
    assert_eq!(
        (first["name"].as_str(), first["killed"].as_bool()),
        (Some("lost-update"), Some(true))
    );
}

#[test]
fn nothing_but_a_new_failure_is_a_kill() {
    racelaw("mutants U excuses")
        .exits(1)
        .says("U1 does not kill `harmless`: proved in")
        .says("mutant `ill-typed` does not compile")
        .says("mutant `outdated` does not fit the source")
        .says("U2 does not kill `excuses`: the law does not hold even without the mutant")
        .says("U3 does not kill `excuses`: skipped: odd")
        .says("U9 does not kill `excuses`: there is no such law")
        .says("U1, U2, U3 kill no mutant")
        .ends_with("0 killed, 2 survived, 2 broken, 3 laws with no kill");
}

#[test]
fn a_law_that_trips_over_its_own_files_kills_nothing() {
    let suite = r#"
        use std::{env, fs, thread, time::Duration};
        fn with_file(name: &str, work: impl Fn()) {
            let file = env::var("OUT").unwrap() + name;
            fs::File::create_new(&file).unwrap();
            work();
            fs::remove_file(file).unwrap();
        }
        /// Cannot run beside itself.
        #[racelaw::law(W1, once)]
        fn slow() { with_file("/slow", || thread::sleep(Duration::from_secs(1))) }
        /// Leaves its file behind when it fails.
        #[racelaw::law(W2, once)]
        fn untidy() { with_file("/untidy", || assert_eq!(tripping::one(), 1)) }
        racelaw::main!();"#;
    let mutant = |name: &str, law: &str, body: &str| {
        format!("[{name}]\nlaws = ['{law}']\nin = 'one'\nbody = '{body}'\n")
    };
    let mutants = [
        "format = 1\nsource = 'src'\n".to_owned(),
        mutant("same", "W1", "1 + 0"),
        mutant("alike", "W1", "0 + 1"),
        mutant("wrong", "W2", "2"),
        mutant("harmless", "W2", "2 - 1"),
    ];
    let files = [
        ("src/lib.rs", "pub fn one() -> u32 { 1 }"),
        ("tests/laws.rs", suite),
        ("mutants/all.toml", &mutants.concat()),
    ];
    let root = package("tripping", &files);
    for (filter, why) in [
        ("W1 --jobs 2", "the law passed"),
        ("W2 --jobs 1", "does not hold even without the mutant"),
    ] {
        run_in(&root, &format!("cargo racelaw mutants {filter}"))
            .ends_with("0 killed, 2 survived, 0 broken, 1 law with no kill")
            .says(why);
    }
}

#[test]
fn all_pairs_finds_kills_that_no_mutant_names() {
    racelaw("mutants lost --all")
        .exits(0)
        .says("killed    lost-update  T2");
}

#[test]
fn a_failure_under_a_mutant_names_the_real_lines_and_replays() {
    let ran = racelaw("run T1 --mutant lost-update --out $OUT")
        .exits(1)
        .says(" till/tests/laws.rs:8")
        .says(" till/src/lib.rs:7");
    let commands = ran.commands("replay T1");
    assert_eq!(commands.len(), 2);
    for command in commands {
        assert_eq!(
            run_in(&SHOP, &format!("{command} --out $OUT"))
                .exits(1)
                .failure(),
            ran.failure()
        );
    }
}

#[test]
fn a_mutant_that_cannot_be_run_is_a_wrong_call() {
    racelaw("run T1 --mutant absent --out $OUT").refuses("no mutant matches `absent`");
    racelaw("mutants absent").refuses("no mutant matches `absent`");
    racelaw("run U1 --mutant outdated --out $OUT").refuses("does not fit");
    assert!(
        racelaw("run U1 --mutant ill-typed --out $OUT")
            .exits(2)
            .stderr
            .contains("mismatched types")
    );
}

#[test]
fn the_manuals_law_with_generated_inputs_is_sampled_and_its_failure_replays() {
    assert_eq!(
        racelaw("run S1 --schedules 300 --out $OUT")
            .exits(0)
            .verdicts(),
        ["S1 sampled"]
    );
    let ran = racelaw("run S1 --mutant pops-the-oldest --out $OUT")
        .exits(1)
        .says("no order of the calls explains why Pop")
        .says("the input is [[");
    let by_token = &ran.commands("--token")[0];
    assert_eq!(
        run_in(&SHOP, &format!("{by_token} --out $OUT"))
            .exits(1)
            .failure(),
        ran.failure()
    );
}

#[test]
fn a_check_says_how_each_mutant_is_built() {
    racelaw("mutants --check")
        .exits(1)
        .says("alone     higher-start: it edits code outside the body of a function")
        .ends_with("6 in the shared build, 1 built alone, 1 broken");
}
