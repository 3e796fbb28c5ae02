//! Follows docs/tutorial.md in an empty folder, with racelaw from a git URL.
//!
//! A `sh` block is run, and must fail if it is marked `fails`. A `rust` block is written to the
//! file that its first line names. A `text` block is lines that the last commands must have printed,
//! unless it is marked `abridged`.

use std::env;
use std::path::{Path, PathBuf};

use xshell::{Shell, cmd};

use crate::fences::fences;

/// Commits the harness as it stands in the checkout to a repository of its own.
fn publish(shell: &Shell, checkout: &Path, repository: &Path) {
    shell.remove_path(repository).unwrap();
    shell.change_dir(checkout);
    let files = cmd!(
        shell,
        "git ls-files -z --cached --others --exclude-standard"
    );
    for file in files
        .read()
        .unwrap()
        .split('\0')
        .filter(|file| checkout.join(file).is_file())
    {
        let copy = repository.join(file);
        shell.create_dir(copy.parent().unwrap()).unwrap();
        shell.copy_file(file, copy).unwrap();
    }
    shell.change_dir(repository);
    let script = "git init -q && git add -A && git -c user.name=racelaw -c user.email=racelaw@localhost -c commit.gpgsign=false commit -qm Snapshot";
    cmd!(shell, "sh -c {script}").quiet().run().unwrap();
}

#[test]
fn the_tutorial_works_as_written() {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial");
    let (shell, scratch) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
    publish(&shell, &checkout, &kept.join("racelaw"));

    let path = env::var_os("PATH").unwrap();
    let path = [scratch.path().join("bin")]
        .into_iter()
        .chain(env::split_paths(&path));
    shell.set_var("PATH", env::join_paths(path).unwrap());
    shell.set_var(
        "RACELAW",
        format!("file://{}", kept.join("racelaw").display()),
    );
    shell.set_var("CARGO_INSTALL_ROOT", scratch.path());
    // The same commands, without the minutes that an optimised build takes.
    shell.set_var("CARGO_TARGET_DIR", kept.join("target"));
    shell.set_var("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    shell.set_var("CARGO_PROFILE_DEV_DEBUG", "false");
    shell.set_var("CARGO_TERM_COLOR", "never");
    shell.change_dir(shell.create_dir(scratch.path().join("empty")).unwrap());

    let mut printed = String::new();
    for (info, code) in fences(&shell.read_file(checkout.join("docs/tutorial.md")).unwrap()) {
        match &*info {
            "sh" | "sh fails" => {
                let script = format!("exec 2>&1\n{code}\npwd");
                let output = cmd!(shell, "sh -ec {script}")
                    .ignore_status()
                    .output()
                    .unwrap();
                printed = String::from_utf8(output.stdout).unwrap();
                assert_eq!(output.status.success(), info == "sh", "{code}\n{printed}");
                if output.status.success() {
                    shell.change_dir(PathBuf::from(printed.lines().last().unwrap()));
                }
            }
            "rust" => {
                let file = code.lines().next().unwrap().strip_prefix("// ").unwrap();
                shell.write_file(file, &code).unwrap();
            }
            "text" => {
                for line in code.lines().map(str::trim) {
                    assert!(printed.contains(line), "{line:?} is not in:\n{printed}");
                }
            }
            "text abridged" => {}
            other => panic!("the tutorial has a block of {other:?}, which this test cannot follow"),
        }
    }

    // The crate ships with std alone: no engine is built, and the types are std's own.
    let shipped = cmd!(shell, "cargo tree --edges normal").read().unwrap();
    assert!(
        shipped.contains("racelaw") && !shipped.contains("engine"),
        "{shipped}"
    );
    let program = r#"
        const _: () = assert!(!racelaw::is_simulated() && !racelaw::fault("crash"));
        fn main() {
            let _: std::sync::Arc<std::sync::Mutex<()>> = racelaw::sync::Arc::new(racelaw::sync::Mutex::new(()));
            let _: std::thread::JoinHandle<std::time::Instant> = racelaw::thread::spawn(racelaw::time::Instant::now);
            let _: std::collections::HashSet<()> = racelaw::collections::HashSet::new();
            racelaw::note(|| unreachable!());
        }"#;
    shell.write_file("src/main.rs", program).unwrap();
    cmd!(shell, "cargo run --quiet").run().unwrap();
}
