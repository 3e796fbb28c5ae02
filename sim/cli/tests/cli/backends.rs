use crate::fixture::{WORKSPACE, racelaw, run_in};

/// What every other backend must say of the fixture's laws.
fn gives_a_second_opinion(backend: &str, many_threads: &str) {
    let ran = racelaw(&format!("B F3 F4 V1 A2 --schedules 50 --backend {backend}"));
    let verdicts = [
        "A2 skipped",
        "B1 sampled",
        "B2 sampled",
        "B3 skipped",
        "B4 passed",
        "B5 skipped",
        "B6 skipped",
        many_threads,
        "F3 skipped",
        "F4 failed",
        "V1 inconclusive",
    ];
    assert_eq!(ran.verdicts(), verdicts, "{}", ran.stdout);
    ran.says(&format!("the {backend} backend has no virtual clock"))
        .says("nobody is watching");

    let race = racelaw(&format!("F1 --schedules 100000 --backend {backend}")).exits(1);
    for command in race.says("entered twice").commands("cargo racelaw replay") {
        assert!(command.ends_with(&format!("--seed 0 --schedules 100000 --backend {backend}")));
        run_in(&WORKSPACE, &format!("{command} --out $OUT"))
            .exits(1)
            .says("entered twice");
    }
}

#[test]
fn shuttle_gives_a_second_opinion() {
    gives_a_second_opinion("shuttle", "B21 sampled");
    racelaw("F2 V1 B4 --backend shuttle")
        .exits(1)
        .says("deadlock");
}

#[test]
fn loom_gives_a_second_opinion() {
    gives_a_second_opinion("loom", "B21 skipped");
    racelaw("F2 V1 B4 --backend loom").exits(1).says("deadlock");
}

#[test]
fn real_threads_give_a_second_opinion() {
    gives_a_second_opinion("threads", "B21 sampled");
}
