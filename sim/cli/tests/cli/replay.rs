use crate::fixture::{WORKSPACE, racelaw, run_in};

#[test]
fn both_printed_commands_show_the_same_failure_again() {
    for law in ["F1", "F2", "F3"] {
        let found = racelaw(&format!("{law} --seed 41 --schedules 500")).exits(1);
        let commands = found.commands("cargo racelaw replay");
        assert_eq!(
            commands[0],
            format!("cargo racelaw replay {law} --seed 41 --schedules 500")
        );
        let token = found.report()["laws"][0]["token"]
            .as_str()
            .unwrap()
            .to_owned();
        assert_eq!(
            commands[1],
            format!("cargo racelaw replay {law} --token {token}")
        );
        for command in commands {
            let again = run_in(&WORKSPACE, &format!("{command} --out $OUT")).exits(1);
            assert_eq!(again.failure(), found.failure());
        }
    }
}

#[test]
fn a_failure_with_no_schedule_replays_too() {
    let command = &racelaw("C1").commands("--token")[0];
    run_in(&WORKSPACE, &format!("{command} --out $OUT"))
        .exits(1)
        .says("about to leave");
}

#[test]
fn a_law_with_a_wrong_id_still_fails_by_its_token() {
    for law in ["D1", "D2", "D3", "D9"] {
        racelaw(&format!("replay {law} --token rerun")).exits(1);
    }
}

#[test]
fn commands_use_the_name_that_was_called() {
    let by_alias = "cargo-racelaw --called-as 'cargo laws' F1 --out $OUT";
    run_in(&WORKSPACE, by_alias).says("\n  cargo laws replay F1 --seed 0\n");
    run_in(&WORKSPACE, "cargo-racelaw F1 --out $OUT")
        .says("\n  cargo-racelaw replay F1 --seed 0\n");
}

#[test]
fn a_debugger_is_handed_one_process_that_replays_the_schedule() {
    let command = &racelaw("F1").commands("--token")[0];
    run_in(&WORKSPACE, &format!("{command} --debugger env"))
        .exits(1)
        .says("entered twice");
}

#[test]
#[ignore = "needs gdb on PATH"]
fn a_replay_stops_in_the_task_that_takes_the_step() {
    let command = &racelaw("F1").commands("--token")[0];
    let gdb = "gdb -batch -ex run -ex backtrace --args";
    run_in(
        &WORKSPACE,
        &format!("{command} --break-at 5 --debugger '{gdb}'"),
    )
    .says("SIGTRAP")
    .says("two_workers_race_for_a_job");
}
