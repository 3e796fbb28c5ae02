//! The text of each kind of failure.

use std::sync::Arc;
use std::time::Duration;

use insta::assert_snapshot;
use racelaw::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use racelaw::sync::{Condvar, Mutex, mpsc};
use racelaw::{Explorer, Replay, fault, note, thread};

use crate::bodies::*;

fn explained(explorer: Explorer, body: fn()) -> String {
    failure_of(explorer.run(body)).to_string()
}

#[test]
fn a_panic_shows_its_steps_and_marks_the_preemption() {
    assert_snapshot!(explained(Explorer::new(), lost_update));
}

#[test]
fn a_long_schedule_shows_only_the_steps_that_matter() {
    assert_snapshot!(explained(Explorer::new(), || {
        let log = Mutex::new(0);
        let debit = AtomicUsize::new(0);
        let credit = AtomicUsize::new(0);
        let busy_work = || (0..100).for_each(|_| *log.lock().unwrap() += 1);
        thread::scope(|scope| {
            let teller = scope.spawn(|| {
                busy_work();
                debit.store(5, SeqCst);
                credit.store(5, SeqCst);
            });
            busy_work();
            let credited = credit.load(SeqCst);
            assert!(
                credited >= debit.load(SeqCst) || credit.load(SeqCst) == 5,
                "the books balance"
            );
            teller.join().unwrap();
        });
    }));
}

#[test]
fn a_deadlock_shows_its_cycle_and_where_each_lock_was_taken() {
    assert_snapshot!(explained(Explorer::new(), opposite_lock_orders));
}

#[test]
fn a_wake_up_that_came_before_its_wait_is_named() {
    assert_snapshot!(explained(Explorer::new(), || {
        let lock = Mutex::new(());
        let ready = Condvar::new();
        thread::scope(|scope| {
            scope.spawn(|| ready.notify_one());
            drop(ready.wait(lock.lock().unwrap()));
        });
    }));
}

#[test]
fn a_livelock_says_who_is_still_running() {
    assert_snapshot!(explained(Explorer::new().max_steps(5000), || {
        let done = AtomicBool::new(false);
        while !done.load(SeqCst) {
            thread::yield_now();
        }
    }));
}

#[test]
fn a_task_left_running_is_named_with_what_it_waits_for() {
    assert_snapshot!(explained(Explorer::new(), || {
        let (jobs, queue) = mpsc::channel::<u8>();
        let worker = thread::spawn(move || queue.recv());
        std::mem::forget((jobs, worker));
    }));
}

#[test]
fn a_stack_overflow_names_the_setting_to_raise() {
    assert_snapshot!(explained(Explorer::new(), || {
        let parser = thread::spawn(|| crate::traps::recurse(usize::MAX));
        parser.join().unwrap();
    }));
}

#[test]
fn a_task_that_blocks_for_real_is_told_what_to_use() {
    assert_snapshot!(explained(
        Explorer::new().watchdog(Duration::from_millis(300)),
        || {
            let state = Arc::new(Mutex::new(0));
            let _held = state.lock().unwrap();
            let (_sender, receiver) = std::sync::mpsc::channel::<()>();
            receiver.recv().unwrap();
        }
    ));
}

#[test]
fn faults_notes_and_time_appear_in_the_trace() {
    assert_snapshot!(explained(Explorer::new().faults(1), || {
        note(|| "sends the request".into());
        let lost = fault("reply lost");
        thread::sleep(Duration::from_secs(5));
        assert!(!lost, "a reply arrives");
    }));
}

#[test]
fn a_replay_that_diverges_shows_the_step_and_advises_a_new_run() {
    let failure = failure_of(Explorer::new().run(lost_update));
    let Replay::Diverged(divergence) = Explorer::new().replay(failure.token(), atomic_increments)
    else {
        panic!()
    };
    assert_snapshot!(divergence);
}
