//! `episode`, beside standard tools that read, hash and copy the same files.

use std::fs;

use bench::package::lay_out;
use bench::table::whole;
use tempfile::TempDir;

use crate::job::{Costs, Job, Ratios, built};

const HASH: &str = "find package -type f -exec sha256sum {} +";
/// An episode copies the subject twice: for the agent, and durably into its bundle.
const COPY: &str = r#"copy=$(mktemp -d); cp -R package/subject "$copy"; rm -r "$copy"
    cp -R package/subject "$(mktemp -d -p out)"; sync -f out"#;
const EMPTY: &str = "rm -rf out; mkdir out; sync -f out";
const EVAL: &str = "episode eval package --output out -- true";

fn packed(files: u64, tasks: u64, fields: &str) -> TempDir {
    let folder = tempfile::tempdir_in("target").unwrap();
    lay_out(&folder.path().join("package"), files, tasks, fields);
    let mut pack = built("release", "episode");
    pack.args(["pack", "package"]).current_dir(&folder);
    assert!(pack.output().unwrap().status.success());
    folder
}

fn measure(name: String, folder: &TempDir, [reset, floor, command]: [&str; 3]) -> Costs {
    let folder = folder.path();
    Job {
        name,
        folder,
        reset,
        floor,
        command,
    }
    .measure()
}

pub fn compare() -> Vec<Ratios> {
    let subjects = [500, 5_000].map(|files| (files, packed(files, files / 25, "")));
    let by_files = |name: &str, scripts: &dyn Fn(&TempDir) -> [String; 3]| {
        Ratios::of(subjects.each_ref().map(|(files, folder)| {
            let name = format!("{name}, {} files", whole(*files));
            measure(name, folder, scripts(folder).each_ref().map(String::as_str))
        }))
    };
    let fixed = |scripts: [&'static str; 3]| move |_: &TempDir| scripts.map(str::to_owned);
    let unpack = "rm -f package/environment.json package/snapshot.json; sync -f package";
    let one_task = "episode eval package --output out --split one -- true";
    let mut all = vec![
        by_files("`pack`", &fixed([unpack, HASH, "episode pack package"])),
        by_files(
            "`serve` until it listens",
            &fixed(["", HASH, "episode serve package --output out --port 0"]),
        ),
        by_files("`eval`", &fixed([EMPTY, COPY, one_task])),
        by_files("`verify`", &|folder| {
            let mut bundles = fs::read_dir(folder.path().join("out")).unwrap();
            let bundle = bundles.next().unwrap().unwrap().file_name();
            let verify = format!("episode verify out/{}", bundle.display());
            [String::new(), HASH.replace("package", "out"), verify]
        }),
    ];
    all.push(Ratios::of([10, 100].map(|tasks| {
        let floor = format!("for task in $(seq {tasks}); do {COPY}; done");
        measure(
            format!("`eval`, {tasks} tasks"),
            &packed(10, tasks, ""),
            [EMPTY, &floor, EVAL],
        )
    })));
    all.push(Ratios::of([20, 200].map(|tests| {
        let commands = vec![r#"{"argv": ["true"]}"#; tests].join(",");
        let plan = format!(r#""test_plan": {{"commands": [{commands}]}},"#);
        // With no patch, each test runs once.
        let floor = format!("{COPY}; for test in $(seq {tests}); do /bin/true; done");
        let name = format!("`eval`, {tests} confined tests");
        measure(name, &packed(10, 1, &plan), [EMPTY, &floor, EVAL])
    })));
    all
}
