//! The programs that a law starts end with it.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

use crate::fixture::{package, run_in, shell};

const SUITE: &str = r#"
use std::os::unix::process::CommandExt;
use std::process::{self, Command};

/// Starts one program in our process group and one in its own, and lists them and us.
fn start() {
    let sleep = |command: &mut Command| command.arg("60").spawn().unwrap().id();
    let near = sleep(&mut Command::new("sleep"));
    let far = sleep(Command::new("sleep").process_group(0));
    let file = std::env::var("OUT").unwrap() + "/pids";
    std::fs::write(file, format!("{near} {far} {}\n", process::id())).unwrap();
}

/// Hangs, and keeps standard output to itself.
#[racelaw::law(H1, once)]
fn hangs() {
    let _held = std::io::stdout().lock();
    start();
    std::thread::sleep(std::time::Duration::from_secs(60));
}

/// Crashes.
#[racelaw::law(H2, once)]
fn crashes() { start(); process::abort() }

/// Passes.
#[racelaw::law(H3, once)]
fn passes() { start() }

racelaw::main!();
"#;

static ROOT: LazyLock<PathBuf> =
    LazyLock::new(|| package("leftovers", &[("tests/laws.rs", SUITE)]));

#[track_caller]
fn within(seconds: u64, what: &str, holds: impl Fn() -> bool) {
    let end = Instant::now() + Duration::from_secs(seconds);
    while !holds() {
        assert!(Instant::now() < end, "{what}");
        thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
fn all_end(out: &Path) {
    let pids = fs::read_to_string(out.join("pids")).unwrap();
    for pid in pids.split_whitespace() {
        // A process that has ended has no program, even before it is reaped.
        let has_ended = || fs::read_link(format!("/proc/{pid}/exe")).is_err();
        within(10, &format!("{pid} of {pids} still runs"), has_ended);
    }
}

#[test]
fn a_laws_programs_end_whether_it_hangs_crashes_or_passes() {
    for (law, status) in [("H1 --timeout 2s", 1), ("H2", 1), ("H3", 0)] {
        let ran = run_in(&ROOT, &format!("cargo racelaw {law} --out $OUT")).exits(status);
        all_end(ran.out.path());
    }
}

#[test]
fn a_law_and_its_programs_end_when_the_run_is_killed() {
    let out = tempfile::tempdir().unwrap();
    let mut run = shell(&ROOT, "exec cargo-racelaw H1 --out $OUT");
    let mut run = run.env("OUT", out.path()).spawn().unwrap();
    within(600, "the law never started", || {
        fs::read_to_string(out.path().join("pids")).is_ok_and(|pids| pids.ends_with('\n'))
    });
    run.kill().unwrap();
    run.wait().unwrap();
    all_end(out.path());
}
