//! `cargo laws` in this repository, all in the dev profile.

use bench::table::{at_least, at_most, heading, row, span};
use xshell::{Cmd, Result, Shell, cmd};

use crate::cost::{Cost, best, once};
use crate::put;

/// What the command itself asks of Cargo before it runs a law of the kernel.
const BUILD: &str = "test --no-run -p kernel-laws -p plane-laws -p server-laws --test kernel-laws";
const EDITED: &str = "kernel/core/src/lifecycle/table.rs";
const LINE: &str = "SessionState::Finalizing;";

pub fn measure(shell: &Shell) -> Result<()> {
    let cargo = |arguments: &str| shell.cmd("cargo").args(arguments.split(' '));
    let warm = |name: &str, arguments: &str| show(name, || Ok(cargo(arguments)));
    once(cargo("laws list"));
    once(cargo(BUILD));

    heading(
        "`cargo laws` in this repository",
        &["Command", "Wall time", "CPU time"],
    );
    let alias = warm(
        "`cargo laws --help`: Cargo's check of the command itself",
        "laws --help",
    )?;
    let build = warm("`cargo test --no-run`: Cargo's check of the suite", BUILD)?;
    let one_law = warm("`cargo laws K21`", "laws K21 --out target/bench/reports")?;
    let one_job = warm(
        "Every law, one job",
        "laws --jobs 1 --out target/bench/reports",
    )?;
    let two_jobs = warm(
        "Every law, two jobs",
        "laws --jobs 2 --out target/bench/reports",
    )?;
    let [rebuild, verdict] = edit_to_verdict(shell)?;

    at_most(
        "One law over Cargo's two checks",
        one_law.cpu / (alias.cpu + build.cpu),
        2.0,
    );
    at_least(
        "Two jobs against one, over these suites",
        one_job.wall / two_jobs.wall,
        1.8,
    );
    at_most(
        "From an edit to a verdict, over the rebuild alone",
        verdict.cpu / rebuild.cpu,
        1.25,
    );
    Ok(())
}

fn edit_to_verdict(checkout: &Shell) -> Result<[Cost; 2]> {
    let (root, copy) = (checkout.current_dir(), copy_of(checkout)?);
    // Cargo names a member's artifacts after its wrapper, so the copy shares only third parties.
    copy.set_var("RUSTC_WORKSPACE_WRAPPER", "env");
    copy.set_var("CARGO_BUILD_BUILD_DIR", root.join("target"));

    let original = copy.read_file(EDITED)?;
    assert!(original.contains(LINE), "{EDITED} no longer has `{LINE}`");
    let mut edits = 0;
    let mut edit = || {
        edits += 1;
        let line = format!("{LINE} std::hint::black_box({edits});");
        copy.write_file(EDITED, original.replacen(LINE, &line, 1))
    };
    let build = || copy.cmd("cargo").args(BUILD.split(' '));
    let racelaw = root.join("target/debug/cargo-racelaw");
    edit()?;
    once(build());
    Ok([
        show("An edit of one kernel line, then the rebuild alone", || {
            edit().map(|()| build())
        })?,
        show("The same edit, then K21's verdict", || {
            edit().map(|()| cmd!(copy, "{racelaw} K21"))
        })?,
    ])
}

/// A shell in an up-to-date copy. Files that are already right keep their times.
fn copy_of(checkout: &Shell) -> Result<Shell> {
    const LIST: &str = "copied-files";
    let copy = checkout.clone();
    copy.change_dir(checkout.create_dir("target/bench/copy")?);
    let exists = |file: &&str| checkout.current_dir().join(file).is_file();
    let before = copy.read_file(LIST).unwrap_or_default();
    for gone in before.lines().filter(|file| !exists(file)) {
        copy.remove_path(gone)?;
    }
    let files = cmd!(
        checkout,
        "git ls-files --cached --others --exclude-standard"
    )
    .read()?;
    copy.write_file(LIST, &files)?;
    for file in files.lines().filter(exists) {
        put(&copy, file, checkout.read_binary_file(file)?)?;
    }
    Ok(copy)
}

fn show<'a>(name: &str, prepare: impl FnMut() -> Result<Cmd<'a>>) -> Result<Cost> {
    let cost = best(prepare)?;
    row(&[name, &span(cost.wall), &span(cost.cpu)]);
    Ok(cost)
}
