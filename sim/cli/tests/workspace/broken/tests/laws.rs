//! Laws that do not hold, each in its own way.

use std::sync::Arc;
use std::time::Duration;

use racelaw::seams::{Join, Lock, Runtime};
use racelaw::{Counter, Gate, expect_eq, law};

/// A job is scored once.
#[law(F1, once)]
fn a_job_is_scored_once() {}

#[law(F1, part = "free")]
fn two_workers_race_for_a_job<R: Runtime>() {
    let (done, scoring) = (Arc::new(R::lock("done", false)), Counter::<R>::new("scoring"));
    let workers = ["ada", "bob"].map(|name| {
        let (done, scoring) = (done.clone(), scoring.clone());
        R::spawn_named(name, move || {
            if !*done.lock() {
                scoring.enter();
                *done.lock() = true;
            }
        })
    });
    workers.into_iter().for_each(Join::join);
    scoring.expect_entries(1);
}

/// Transfers in opposite directions both finish.
#[law(F2, timeout = 20)]
fn opposite_transfers_finish<R: Runtime>() {
    let accounts = Arc::new([R::lock("savings", ()), R::lock("checking", ())]);
    let back = R::spawn_named("refund", {
        let accounts = accounts.clone();
        move || drop((accounts[1].lock(), accounts[0].lock()))
    });
    drop((accounts[0].lock(), accounts[1].lock()));
    back.join();
}

/// A payment is charged once, even if its reply is lost.
#[law(F3, faults = 1)]
fn a_retry_charges_once<R: Runtime>() {
    let charge = Counter::<R>::new("charge");
    loop {
        charge.enter();
        if !racelaw::fault("the reply is lost") {
            break;
        }
        R::sleep(Duration::from_secs(30));
    }
    charge.expect_entries(1);
}

/// A thread that nobody joins may not panic.
#[law(F4)]
fn a_detached_thread_panics<R: Runtime>() {
    drop(R::spawn(|| panic!("nobody is watching")));
}

/// This <b>statement</b> | stays `text`.
#[law(F5, once)]
fn markup_stays_text() {
    println!("::error::printed by the law");
    panic!("</pre><script>alert(1)</script> ``` ]]> \u{1b}[2J\n::warning::from the law");
}

/// A law does not end its process.
#[law(C1, once)]
fn exits_with_success() {
    println!("about to leave");
    std::process::exit(0);
}

/// A law does not abort.
#[law(C2)]
fn aborts() {
    std::process::abort();
}

/// A law ends.
#[law(C3, once, timeout = 1)]
fn hangs() {
    loop {
        std::thread::park();
    }
}

/// The law after those still runs.
#[law(C4, once)]
fn survives_its_neighbours() {}

/// A gate holds someone.
#[law(V1)]
fn a_gate_is_never_reached<R: Runtime>() {
    Gate::<R>::holding_first("scoring").open();
}

/// A declared situation happens.
#[law(V2, once)]
fn a_situation_never_happens() {
    racelaw::sometimes("the second caller arrived mid-flight", false);
}

/// A proof that is asked for is given.
#[law(V3, prove, strategy = Random, schedules = 5)]
fn a_proof_is_out_of_reach<R: Runtime>() {
    let work = Counter::<R>::new("work");
    let workers = [(); 5].map(|()| {
        let work = work.clone();
        R::spawn(move || work.enter())
    });
    expect_eq!(workers.map(Join::join).iter().sum::<usize>(), 15);
}

/// A law that lacks a program is skipped.
#[law(A1, once)]
fn a_program_is_absent() {
    racelaw::require_program("no-such-program");
}

/// A skip leaves no leak behind.
#[law(A2)]
fn skips_with_a_task_held<R: Runtime>() {
    let gate = Gate::<R>::holding_first("work");
    let held = gate.clone();
    drop(R::spawn(move || held.enter()));
    gate.wait_until_held();
    racelaw::skip("the rest needs a database");
}

/// A skip that is caught is still a skip.
#[law(A3, once)]
fn a_skip_is_swallowed() {
    let _ = std::panic::catch_unwind(|| racelaw::skip("caught"));
}

/// A skip in one schedule does not hide a failure in another.
#[law(A4)]
fn fails_before_it_would_skip() {
    assert!(racelaw::choose(8) != 5, "broken before the skip");
    racelaw::skip("the rest needs a database");
}

/// An id names one law.
#[law(D1, once)]
fn first_of_two() {}

/// An id names one law, again.
#[law(D1, once)]
fn second_of_two() {}

#[law(D3, part = "stray", once)]
fn a_part_with_no_law() {}

/// A law is declared.
#[law(D9, once)]
fn outside_the_ranges() {}

racelaw::main!(F1..=F5, C1..=C4, V1..=V3, A1..=A4, D1..=D3);
