use crate::fixture::{WORKSPACE, racelaw, run_in};

#[test]
fn a_bad_flag_gets_one_line() {
    racelaw("--sed 3").refuses("unexpected argument '--sed' found; tip: a similar argument");
    racelaw("--seed many").refuses("invalid value 'many' for '--seed <N>'");
    racelaw("--schedules 0").refuses("'--schedules <N>'");
    racelaw("--jobs 0").refuses("'--jobs <N>'");
    racelaw("--shard 3/2").refuses("expected K/N");
    racelaw("--time 10").refuses("a number and a unit");
    racelaw("--backend miri").refuses("sim, shuttle, loom, threads");
    racelaw("replay F1 --break-at 3").refuses("--token");
}

#[test]
fn a_filter_that_matches_nothing_gets_one_line_even_beside_one_that_does() {
    racelaw("B1 B99").refuses("no law matches `B99`");
    racelaw("''").refuses("no law matches");
    racelaw("replay B99 --seed 1").refuses("no law matches `B99`");
    racelaw("replay B --seed 1").refuses("`B` is not a law id");
}

#[test]
fn a_run_with_no_verdict_leaves_no_older_report_to_stand_for_it() {
    for wrong in ["B99", "B4 --manifest-path absent/Cargo.toml"] {
        let line = format!("cargo racelaw B4 --out $OUT && cargo racelaw {wrong} --out $OUT");
        let ran = run_in(&WORKSPACE, &line).exits(2);
        assert!(!ran.out.path().join("report.json").exists(), "{wrong}");
    }
}

#[test]
fn a_mangled_token_gets_one_line() {
    let command = &racelaw("F2").commands("--token")[0];
    run_in(&WORKSPACE, &command[..command.len() - 2]).refuses("token");
    racelaw("replay F2 --token ''").refuses("token");
    racelaw("replay F1 --token fre:abc").refuses("a part `fre`, which F1 does not have");
    racelaw("replay F5 --token abc").refuses("the token does not fit F5");
}

#[test]
fn a_folder_with_no_workspace_gets_one_line() {
    run_in(&WORKSPACE, "cd $OUT && cargo racelaw").refuses("could not find `Cargo.toml`");
}
