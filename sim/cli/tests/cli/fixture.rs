//! A scratch copy of the fixture workspace, and a way to run commands in it.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

const CLI: &str = env!("CARGO_BIN_EXE_cargo-racelaw");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

/// The workspace that most tests share. None of them changes its source.
pub static WORKSPACE: LazyLock<PathBuf> =
    LazyLock::new(|| workspace("shared", &["bank", "broken"]));

/// A workspace of the named packages under `tests/workspace`.
pub fn workspace(name: &str, packages: &[&str]) -> PathBuf {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&root).unwrap();
    // nextest runs each test in a process of its own.
    let lock = File::create(root.join("setup.lock")).unwrap();
    lock.lock().unwrap();
    put(
        &root.join("Cargo.toml"),
        &format!("[workspace]\nresolver = \"3\"\nmembers = {packages:?}\n"),
    );
    pin_versions(&root);
    for package in packages {
        let manifest = suite_manifest(package, "laws", "");
        put(&root.join(package).join("Cargo.toml"), &manifest);
        let tests = repository()
            .join("sim/cli/tests/workspace")
            .join(package)
            .join("tests");
        for file in fs::read_dir(tests).unwrap().map(Result::unwrap) {
            let copy = root.join(package).join("tests").join(file.file_name());
            put(&copy, &fs::read_to_string(file.path()).unwrap());
        }
    }
    root
}

/// A workspace of the one package `name`, which has a suite called `laws` and these files.
pub fn package(name: &str, files: &[(&str, &str)]) -> PathBuf {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let manifest = suite_manifest(name, "laws", "[features]\nextra = []\n[workspace]");
    put(&root.join("Cargo.toml"), &manifest);
    pin_versions(&root);
    for (file, text) in files {
        put(&root.join(file), text);
    }
    root
}

/// A package with one suite, and `dependencies` beside racelaw.
pub fn suite_manifest(package: &str, suite: &str, dependencies: &str) -> String {
    let racelaw = repository().join("sim/racelaw");
    format!(
        "[package]\nname = \"{package}\"\nedition = \"2024\"\n\
         [dev-dependencies]\nracelaw = {{ path = {racelaw:?} }}\n{dependencies}\n\
         [[test]]\nname = \"{suite}\"\nharness = false\n"
    )
}

/// Starts a workspace from this repository's lock file.
pub fn pin_versions(root: &Path) {
    if !root.join("Cargo.lock").exists() {
        fs::copy(repository().join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
    }
}

/// Writes a file unless it is already so, which spares a rebuild.
pub fn put(file: &Path, text: &str) {
    if fs::read_to_string(file).ok().as_deref() != Some(text) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
}

/// A shell line to run in `folder`, where `cargo racelaw` is the program under test.
pub fn shell(folder: &Path, line: &str) -> Command {
    let own = Path::new(CLI).parent().unwrap().to_owned();
    let path = env::var_os("PATH").unwrap();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", line])
        .current_dir(folder)
        .stdin(Stdio::null());
    shell.env(
        "PATH",
        env::join_paths([own].into_iter().chain(env::split_paths(&path))).unwrap(),
    );
    shell.env(
        "CARGO_TARGET_DIR",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("target"),
    );
    shell
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("RUST_BACKTRACE", "0");
    shell.env_remove("GITHUB_ACTIONS").env_remove("NEXTEST");
    shell
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    /// The folder that `$OUT` named.
    pub out: TempDir,
}

/// Runs a shell line in `folder`, with `$OUT` naming a new empty folder.
pub fn run_in(folder: &Path, line: &str) -> Ran {
    let out = tempfile::tempdir().unwrap();
    let output = shell(folder, line).env("OUT", out.path()).output().unwrap();
    let text = |bytes| {
        String::from_utf8(bytes)
            .unwrap()
            .replace(out.path().to_str().unwrap(), "$OUT")
    };
    // How long a build takes decides whether its progress is logged.
    let is_progress = |line: &&str| {
        line.starts_with("building")
            || line.starts_with("waiting for another run")
            || line.contains(" laws done")
    };
    let stderr = text(output.stderr);
    let stderr = stderr
        .lines()
        .filter(|line| !is_progress(line))
        .collect::<Vec<_>>()
        .join("\n");
    Ran {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr,
        out,
    }
}

/// Runs `cargo racelaw ARGUMENTS --out $OUT` in the shared workspace.
pub fn racelaw(arguments: &str) -> Ran {
    run_in(&WORKSPACE, &format!("cargo racelaw {arguments} --out $OUT"))
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn ends_with(self, line: &str) -> Self {
        assert_eq!(
            self.stdout.lines().last(),
            Some(line),
            "{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Checks for status 2 and one line that holds `why`.
    #[track_caller]
    pub fn refuses(self, why: &str) {
        let Self { stdout, stderr, .. } = self.exits(2);
        assert!(
            stderr.starts_with("error: ") && stderr.contains(why),
            "{stderr}"
        );
        assert_eq!(
            (stderr.lines().count(), stdout.as_str()),
            (1, ""),
            "{stderr}"
        );
    }

    /// The output without the line that names the commit.
    pub fn shown(&self) -> String {
        let lines = self
            .stdout
            .lines()
            .filter(|line| !line.starts_with("run: "));
        lines.collect::<Vec<_>>().join("\n")
    }

    pub fn folder(&self) -> String {
        self.out.path().display().to_string()
    }

    pub fn file(&self, name: &str) -> String {
        fs::read_to_string(self.out.path().join(name)).unwrap()
    }

    /// `report.json` without its timings.
    pub fn report(&self) -> Value {
        let text = self.file("report.json");
        let timeless: String = text
            .lines()
            .filter(|line| !line.contains("\"millis\": "))
            .collect();
        serde_json::from_str(&timeless).unwrap()
    }

    /// `ID verdict` for each law.
    pub fn verdicts(&self) -> Vec<String> {
        let line = |law: &Value| format!("{} {}", law["id"], law["verdict"]).replace('"', "");
        self.report()["laws"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }

    /// The printed commands that hold `word`.
    pub fn commands(&self, word: &str) -> Vec<String> {
        let lines = self.stdout.lines().filter(|line| line.contains(word));
        lines.map(|line| line.trim().to_owned()).collect()
    }

    /// The first failure, up to its replay commands.
    pub fn failure(&self) -> &str {
        let start = self.stdout.find("\nlaw ").expect(&self.stdout);
        self.stdout[start..]
            .split("repeat the search:")
            .next()
            .unwrap()
    }
}
