use crate::fixture::{WORKSPACE, racelaw, run_in};

#[test]
fn a_bad_flag_gets_one_line() {
    racelaw("--sed 3").is_refused("unexpected argument '--sed' found; tip: a similar argument");
    racelaw("--seed many").is_refused("invalid value 'many' for '--seed <N>'");
    racelaw("--schedules 0").is_refused("'--schedules <N>'");
    racelaw("--jobs 0").is_refused("'--jobs <N>'");
    racelaw("--shard 3/2").is_refused("expected K/N");
    racelaw("--time 10").is_refused("a number and a unit");
    racelaw("--backend miri").is_refused("sim, shuttle, loom, threads");
    racelaw("replay F1 --break-at 3").is_refused("--token");
}

#[test]
fn a_filter_that_matches_nothing_gets_one_line_even_beside_one_that_does() {
    racelaw("B1 B99").is_refused("no law matches `B99`");
    racelaw("''").is_refused("no law matches");
    racelaw("replay B99 --seed 1").is_refused("no law matches `B99`");
    racelaw("replay B --seed 1").is_refused("`B` is not a law id");
}

#[test]
fn a_mangled_token_gets_one_line() {
    let command = &racelaw("F2").commands("--token")[0];
    run_in(&WORKSPACE, &command[..command.len() - 2]).is_refused("token");
    racelaw("replay F2 --token ''").is_refused("token");
    racelaw("replay F1 --token fre:abc").is_refused("a part `fre`, which F1 does not have");
    racelaw("replay F5 --token abc").is_refused("the token does not fit F5");
}

#[test]
fn a_folder_with_no_workspace_gets_one_line() {
    run_in(&WORKSPACE, "cd $OUT && cargo racelaw").is_refused("could not find `Cargo.toml`");
}
