use std::fs;

use crate::fixture::{run_in, workspace};

#[test]
fn a_saved_failure_is_tried_first_until_it_no_longer_fits() {
    let root = workspace("saving", &["saved"]);
    let file = root.join("saved/racelaw-regressions.txt");
    let _ = fs::remove_file(&file);
    let run = |line: &str| run_in(&root, &format!("{line} --out $OUT"));
    let misses =
        |seed: &u32| run(&format!("cargo racelaw --schedules 1 --seed {seed}")).status == 0;
    let too_short = format!(
        "cargo racelaw --schedules 1 --seed {}",
        (0..50).find(misses).unwrap()
    );

    let found = run("cargo racelaw --save")
        .exits(1)
        .says("saved in saved/racelaw-regressions.txt");
    run(&format!("{too_short} --save")).exits(1);
    let saved = fs::read_to_string(&file).unwrap();
    assert_eq!(saved.matches("S1 ").count(), 1, "{saved}");

    let replay = &found.commands("--token")[0];
    run(&format!("CODE=fixed {replay}"))
        .exits(0)
        .says("S1 no longer fails");
    run("CODE=fixed cargo racelaw --deny-stale").exits(0);

    let diverged = run(&format!("CODE=rewritten {replay}")).exits(2);
    assert!(diverged.stderr.contains("diverged"), "{}", diverged.stderr);
    run("CODE=rewritten cargo racelaw")
        .exits(0)
        .says("stale: S1 ");
    run("CODE=rewritten cargo racelaw --deny-stale")
        .exits(1)
        .says("1 stale regression");

    fs::write(&file, "S7 abc\nS1 mangled\n").unwrap();
    run("CODE=fixed cargo racelaw")
        .says("stale: S7 abc: its law")
        .says("stale: S1 mangled: ");
    fs::write(&file, "S1\n").unwrap();
    run("cargo racelaw").refuses("racelaw-regressions.txt:1: expected");
}

#[test]
fn an_entry_that_no_search_would_try_is_stale() {
    let root = workspace("misplaced", &["bank", "saved"]);
    fs::write(
        root.join("bank/racelaw-regressions.txt"),
        "B4 abc\nS1 abc\n",
    )
    .unwrap();
    run_in(&root, "CODE=fixed cargo racelaw B4 S1 --out $OUT")
        .says("stale: B4 abc: only racelaw's own engine")
        .says("stale: S1 abc: its law or part is gone");
}
