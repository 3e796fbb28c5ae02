use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::fixture::{WORKSPACE, package, racelaw, run_in, shell};

#[test]
fn merged_shards_give_the_report_of_one_whole_run() {
    let [one, two] = [1, 2].map(|index| racelaw(&format!("B F1 A1 --shard {index}/2")));
    assert_eq!((one.verdicts().len(), two.verdicts().len()), (5, 4));
    let merged = racelaw(&format!(
        "merge {} {}/report.json",
        two.folder(),
        one.folder()
    ));
    assert_eq!(merged.exits(1).report(), racelaw("B F1 A1").report());
}

#[test]
fn merge_refuses_what_is_not_one_whole_run() {
    let shard = |flags: &str| racelaw(&format!("B4 {flags}")).exits(0);
    let (one, two) = (shard("--shard 1/2"), shard("--shard 2/2"));
    let with_one = |other: &str| racelaw(&format!("merge {} {other}", one.folder()));
    with_one("").refuses("shard 2/2 is missing");
    with_one(&one.folder()).refuses("both shard 1");
    with_one(&shard("").folder()).refuses("was not run with --shard");
    with_one(&shard("--shard 2/2 --seed 1").folder()).refuses("differ in their seed");
    with_one(&two.folder())
        .exits(0)
        .ends_with("1 passed, 0 failed, 0 skipped");

    let mut elsewhere = two.report();
    elsewhere["commit"] = "0123abcd".into();
    fs::write(two.out.path().join("report.json"), elsewhere.to_string()).unwrap();
    with_one(&two.folder()).refuses("differ in their commit");
}

#[test]
fn merge_refuses_shards_that_ran_different_code() {
    let shard = |body: &str, flags: &str| {
        let suite =
            format!("/// Holds.\n#[racelaw::law(E1, once)] fn a() {{ {body} }}\nracelaw::main!();");
        let root = package("edited", &[("tests/laws.rs", &suite)]);
        run_in(&root, &format!("cargo racelaw {flags} --out $OUT")).exits(0)
    };
    let one = shard("", "--shard 1/2");
    for (two, what) in [
        (shard("", "--shard 2/2 --features extra"), "--features"),
        (shard("panic!()", "--shard 2/2"), "differ in their source"),
    ] {
        racelaw(&format!("merge {} {}", one.folder(), two.folder())).refuses(what);
    }
}

#[test]
fn a_soak_goes_on_to_seeds_that_find_what_the_first_missed() {
    let misses = |seed: &u32| racelaw(&format!("F2 --schedules 1 --seed {seed}")).status == 0;
    let first = (0..50).find(misses).unwrap();
    let soak = racelaw(&format!("F2 B4 --schedules 1 --seed {first} --time 10m")).exits(1);
    let soak = soak
        .says(&format!("from seed {first}"))
        .says("no law is left");
    let replay = &soak.commands("replay F2 --seed")[0];
    assert!(!replay.contains(&format!("--seed {first} ")), "{replay}");
    assert_eq!(
        racelaw(&replay["cargo racelaw".len()..]).exits(1).failure(),
        soak.failure()
    );
}

#[test]
fn the_shards_of_a_soak_share_out_seeds() {
    let [one, two] =
        [1, 2].map(|index| racelaw(&format!("B21 --time 1s --seed 5 --shard {index}/2")));
    let merged = racelaw(&format!("merge {} {}", one.folder(), two.folder()))
        .exits(0)
        .report();
    assert_eq!(
        [&merged["soak"][0]["first"], &merged["soak"][1]["first"]],
        [5, 5 + (1_u64 << 32)]
    );
    let schedules = |report: &serde_json::Value| report["laws"][0]["schedules"].as_u64().unwrap();
    assert_eq!(
        schedules(&merged),
        schedules(&one.report()) + schedules(&two.report())
    );
}

#[test]
fn an_interrupted_run_keeps_what_it_found_and_passes_nothing_unfinished() {
    let out = tempfile::tempdir().unwrap();
    let line = "exec cargo-racelaw A4 C3 --timeout 10m --time 1h --out $OUT";
    let mut run = shell(&WORKSPACE, line)
        .env("OUT", out.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(run.stdout.take().unwrap())
        .lines()
        .map(Result::unwrap);
    lines.find(|line| line.starts_with("A4")).unwrap();
    Command::new("sh")
        .args(["-c", &format!("kill -INT {}", run.id())])
        .status()
        .unwrap();

    assert_eq!(lines.last().unwrap(), "0 passed, 2 failed, 0 skipped");
    assert_eq!(run.wait().unwrap().code(), Some(1));
    let stored = racelaw(&format!("report {}", out.path().display()));
    assert_eq!(stored.verdicts(), ["A4 failed", "C3 inconclusive"]);
}
