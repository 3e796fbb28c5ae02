//! Files as people save and type them.

use std::fs;

use insta::assert_snapshot;

use crate::shell::Shell;

const LEAP: &str = "examples/leap";

fn rewrite(shell: &Shell, path: &str, change: impl Fn(String) -> String) {
    let file = shell.path("package").join(path);
    fs::write(&file, change(fs::read_to_string(&file).unwrap())).unwrap();
}

fn eval(shell: &Shell) -> String {
    let answer = shell.path("package/answer/.");
    shell.run(
        "eval package --output out -- cp -R",
        &[answer.to_str().unwrap(), "."],
    )
}

#[test]
fn files_saved_on_windows_give_the_same_package_and_reward() {
    let shell = Shell::with(LEAP);
    let packed = shell.run("pack package", &[]);
    for path in [
        "tasks/centuries.json",
        "reward.json",
        "answer/candidate.patch",
    ] {
        rewrite(&shell, path, |text| format!("\u{feff}{text}\n"));
        rewrite(&shell, path, |text| text.replace('\n', "\r\n"));
    }
    for path in ["subject/README.md", "subject/leap.py", "answer/result.json"] {
        rewrite(&shell, path, |text| text.replace('\n', "\r\n"));
    }
    assert_eq!(shell.run("pack package", &[]), packed);
    assert!(eval(&shell).ends_with("mean reward 1.000\n[0]"));
}

#[test]
fn a_slip_that_costs_reward_is_named() {
    let slips = [
        ("answer/result.json", "{", "\u{feff}{"),
        ("answer/result.json", "_line\": 4", "_line\": \"4\""),
        ("answer/result.json", "\"end_line\": 4", "\"end_line\": 3"),
        ("answer/result.json", "\"end_line\": 4", "\"end_line\": 5"),
        ("answer/result.json", "README", "Readme"),
        ("subject/README.md", "400 divides", "400\u{a0}divides"),
        ("subject/leap.py", "def", "\u{feff}def"),
        ("answer/candidate.patch", "-1,2", "-3,2"),
        ("answer/candidate.patch", "== 0)\n", "== 0)\n```\n"),
        ("answer/candidate.patch", "% 400", "% 300"),
    ];
    let notes = slips.map(|(path, right, wrong)| {
        let shell = Shell::with(LEAP);
        rewrite(&shell, path, |text| text.replacen(right, wrong, 1));
        shell.run("pack package", &[]);
        let report = eval(&shell);
        let notes = report
            .lines()
            .filter_map(|line| line.strip_prefix("  note"));
        let notes: Vec<&str> = notes.map(str::trim_start).collect();
        format!("{path}, {wrong:?}\n  {}", notes.join("\n  "))
    });
    assert_snapshot!(notes.join("\n"));
}

#[test]
fn a_misspelled_key_of_a_toolchain_is_pointed_out() {
    let shell = Shell::with("fixtures/retry/package");
    fs::write(shell.path("tools.json"), r#"{"Profile": "mine"}"#).unwrap();
    let report = shell.run(
        "eval package --output out --toolchain tools.json -- true",
        &[],
    );
    let warning = "warning: tools.json has a key \"Profile\", which nothing reads\n";
    assert!(report.starts_with(warning), "{report}");
}
