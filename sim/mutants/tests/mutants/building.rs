use std::process::Command;

use racelaw_mutants::{Build, Error, Placement, Scratch};

use crate::*;

const MANIFEST: &str = r#"
[package]
name = "shop"
edition = "2024"
[dependencies]
outside = { path = "../outside" }
[workspace]
"#;

const PROGRAM: &str = include_str!("shop/main.rs");
const MUTANTS: &str = include_str!("shop/mutants.toml");

fn shop() -> (tempfile::TempDir, std::path::PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "outside/Cargo.toml",
        "[package]\nname = 'outside'\nedition = '2024'",
    );
    write(
        folder.path(),
        "outside/src/lib.rs",
        "pub fn one() -> u32 { 1 }",
    );
    let root = folder.path().join("my shop");
    write(&root, "Cargo.toml", MANIFEST);
    write(&root, "src/main.rs", &PROGRAM.replace('\n', "\r\n"));
    write(&root, "mutants/all.toml", MUTANTS);
    (folder, root)
}

fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.arg("build");
    cargo
}

fn run(build: &Build, active: Vec<(&str, std::ffi::OsString)>) -> String {
    let program = build
        .artifacts
        .iter()
        .find_map(|artifact| artifact.executable.clone())
        .unwrap();
    let output = Command::new(program)
        .envs(build.environment.clone())
        .envs(active)
        .output()
        .unwrap();
    String::from_utf8([output.stdout, output.stderr].concat())
        .unwrap()
        .trim()
        .to_owned()
}

#[test]
fn one_build_holds_many_mutants_and_each_acts_as_it_would_alone() {
    let (_folder, root) = shop();
    let real = cargo()
        .arg("-q")
        .current_dir(&root)
        .env_remove("CARGO_TARGET_DIR")
        .status();
    assert!(real.unwrap().success());
    let real_program = fs::read(root.join("target/debug/shop")).unwrap();
    let scratch = Scratch::open(&workspace(&root), || panic!("nobody else has it")).unwrap();
    let mut plan = plan(&root);
    let shared = scratch.build_shared(&mut plan, &cargo).unwrap();
    assert_eq!(run(&shared, Vec::new()), "114 4 1 2");

    let expected = [
        (true, Ok("214 4 1 2")),
        (true, Ok("64 4 1 2")),
        (true, Ok("118 4 1 2")),
        (true, Ok("1002 4 1 2")),
        (true, Ok("114 7 1 2")),
        (true, Ok("114 21 1 2")),
        (true, Ok("114 4 9 2")),
        (false, Ok("115 4 1 2")),
        (false, Ok("114 4 1 3")),
        (false, Err("src/main.rs:17")),
        (false, Err("src/main.rs:13")),
    ];
    for (index, (rides, expected)) in expected.into_iter().enumerate() {
        let name = &plan.mutants()[index].name;
        assert_eq!(
            plan.placement(index) == Some(Placement::Shared),
            rides,
            "{name}"
        );
        let active = scratch.activate(&plan, index).unwrap();
        match (scratch.build_alone(&plan, index, &cargo), expected) {
            (Ok(alone), Ok(output)) => assert_eq!(run(&alone, active.clone()), output, "{name}"),
            (Err(error @ Error::MutantBuild { .. }), Err(place)) => {
                assert!(error.to_string().contains(place), "{error}")
            }
            (built, _) => panic!("{name}: {:?}", built.err()),
        }
        if rides {
            assert_eq!(Ok(run(&shared, active).as_str()), expected, "{name}");
        }
    }

    let again = scratch
        .build_shared(&mut crate::plan(&root), &cargo)
        .unwrap();
    assert!(
        again.artifacts.iter().all(|artifact| artifact.fresh),
        "a second run compiles nothing"
    );
    assert_eq!(
        fs::read_to_string(root.join("src/main.rs")).unwrap(),
        PROGRAM.replace('\n', "\r\n")
    );
    assert_eq!(
        fs::read_to_string(root.join("Cargo.toml")).unwrap(),
        MANIFEST
    );
    assert!(fs::read(root.join("target/debug/shop")).unwrap() == real_program);
}

#[test]
fn a_workspace_that_is_itself_broken_blames_no_mutant() {
    let (_folder, root) = shop();
    write(
        &root,
        "src/main.rs",
        "fn weight() {} fn main() { missing() }",
    );
    write(
        &root,
        "mutants/all.toml",
        "format = 1\n[m]\nlaws = ['B1']\nsource = 'src'\nin = 'weight'\nbody = 'main()'",
    );
    let scratch = Scratch::open(&workspace(&root), || ()).unwrap();
    let error = scratch
        .build_shared(&mut plan(&root), &cargo)
        .err()
        .unwrap();
    assert!(
        matches!(&error, Error::WorkspaceBuild { errors } if errors.contains("missing")),
        "{error}"
    );
}

#[test]
fn a_second_run_waits_for_the_first() {
    let (_folder, root) = shop();
    let mut first = Some(Scratch::open(&workspace(&root), || ()).unwrap());
    Scratch::open(&workspace(&root), || first = None).unwrap();
    assert!(first.is_none());
}
