//! `Once`, `OnceLock`, `LazyLock` and thread-locals.

use std::cell::{Cell, RefCell};
use std::panic::catch_unwind;

use racelaw::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use racelaw::sync::{LazyLock, Mutex, Once, OnceLock};
use racelaw::{Explorer, FailureKind, Strategy, Verdict, thread};

use crate::bodies::*;

#[test]
fn a_static_lazy_lock_around_a_mutex_is_proved_whatever_was_done_outside() {
    static TOTAL: LazyLock<Mutex<Vec<usize>>> = LazyLock::new(Mutex::default);
    TOTAL.lock().unwrap().push(9);
    let body = || {
        in_parallel(2, |index| TOTAL.lock().unwrap().push(index));
        TOTAL.lock().unwrap().clone()
    };
    assert_eq!(results(Explorer::new(), body), [[0, 1], [1, 0]]);
    let outcome = Explorer::new()
        .jobs(3)
        .run(move || assert_eq!(body().len(), 2));
    assert_verdict(&outcome, Verdict::Proved);
    assert_eq!(*TOTAL.lock().unwrap(), [9]);
}

#[test]
fn a_static_once_runs_once_in_each_schedule_and_holds_latecomers() {
    static ONCE: Once = Once::new();
    let winners = results(Explorer::new(), || {
        let winner = AtomicUsize::new(0);
        in_parallel(2, |index| {
            ONCE.call_once(|| assert_eq!(winner.swap(index + 1, SeqCst), 0));
            assert_ne!(winner.load(SeqCst), 0);
        });
        assert!(ONCE.is_completed());
        winner.into_inner()
    });
    assert_eq!(winners, [1, 2]);
    assert!(!ONCE.is_completed());
}

#[test]
fn a_reference_that_escapes_its_schedule_keeps_its_value() {
    static NAME: OnceLock<String> = OnceLock::new();
    let escaped = results(Explorer::new(), || {
        in_parallel(3, |index| _ = NAME.set(index.to_string()));
        NAME.get().unwrap().as_str()
    });
    assert_eq!(escaped, ["0", "1", "2"]);
}

#[test]
fn a_reader_sees_a_cell_empty_or_set_and_a_waiter_sees_it_set() {
    let seen = results(Explorer::new(), || {
        let mut cell = OnceLock::new();
        let early = thread::scope(|scope| {
            scope.spawn(|| cell.set(7).unwrap());
            let early = cell.get().copied();
            assert_eq!(*cell.wait(), 7);
            early
        });
        assert_eq!((cell.take(), cell.get()), (Some(7), None));
        assert_eq!((cell.set(8), cell.into_inner()), (Ok(()), Some(8)));
        early
    });
    assert_eq!(seen, [None, Some(7)]);
}

#[test]
fn an_initialiser_that_needs_its_own_cell_is_a_deadlock() {
    static LOOP: LazyLock<u8> = LazyLock::new(|| *LOOP);
    let failure = failure_of(Explorer::new().run(|| _ = *LOOP));
    assert_eq!(failure.kind(), FailureKind::Deadlock);
}

#[test]
fn a_panic_poisons_a_once_and_a_lazy_lock_but_not_a_once_lock() {
    let body = || {
        let (once, cell) = (Once::new(), OnceLock::new());
        let lazy = LazyLock::<u8>::new(|| panic!("first"));
        assert!(catch_unwind(|| once.call_once(|| panic!("first"))).is_err());
        assert!(catch_unwind(|| once.call_once(|| ())).is_err());
        assert!(catch_unwind(|| once.wait()).is_err());
        once.call_once_force(|state| assert!(state.is_poisoned()));
        assert!(once.is_completed());
        assert!(catch_unwind(|| cell.get_or_init(|| panic!("first"))).is_err());
        assert_eq!(*cell.get_or_init(|| 1), 1);
        let messages = [(); 2].map(|()| {
            *catch_unwind(|| *lazy)
                .unwrap_err()
                .downcast::<&str>()
                .unwrap()
        });
        assert_eq!(
            messages,
            ["first", "LazyLock instance has previously been poisoned"]
        );
    };
    body();
    racelaw::check(body);
}

#[test]
fn a_closure_is_called_once_and_cannot_serve_a_second_schedule() {
    let text = String::from("moved");
    let lazy = LazyLock::new(move || text);
    let outcome = Explorer::new().run(move || assert_eq!(*lazy, "moved"));
    assert_verdict(&outcome, Verdict::Inconclusive);
}

#[test]
fn each_task_has_its_own_thread_local_in_each_schedule() {
    racelaw::thread_local! {
        static CALLS: Cell<usize> = const { Cell::new(0) };
        /// Set before it is read.
        pub static NAMES: RefCell<Vec<usize>> = panic!("never initialised");
    }
    let body = || {
        in_parallel(2, |index| {
            NAMES.set(vec![index]);
            assert_eq!(CALLS.replace(index + 1), 0);
            thread::yield_now();
            assert_eq!((CALLS.get(), NAMES.take()), (index + 1, vec![index]));
        });
    };
    body();
    assert_verdict(&Explorer::new().run(body), Verdict::Proved);
}

#[test]
fn a_thread_local_is_dropped_before_its_thread_is_joined_and_is_not_made_again() {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    struct Counted;
    impl Drop for Counted {
        fn drop(&mut self) {
            assert!(LOCAL.try_with(|_| ()).is_err());
            DROPS.fetch_add(1, SeqCst);
        }
    }
    racelaw::thread_local!(static LOCAL: Counted = Counted);
    Explorer::new().strategy(Strategy::Exhaustive).check(|| {
        thread::spawn(|| LOCAL.with(|_| ())).join().unwrap();
        assert_eq!(DROPS.load(SeqCst), 1);
    });
}
