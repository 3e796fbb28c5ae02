//! Real threads, inside a simulation and beside one.

use std::panic::resume_unwind;

use racelaw::Explorer;
use racelaw::sync::Mutex;
use racelaw::sync::atomic::{AtomicU8, Ordering::SeqCst};

use crate::bodies::*;

fn on_a_real_thread(work: fn()) {
    let result = std::thread::spawn(work).join();
    result.unwrap_or_else(|panic| resume_unwind(panic));
}

#[test]
fn a_real_thread_that_a_body_starts_is_told_what_to_use_and_no_other_is() {
    let uses: [fn(); 2] = [
        || drop(Mutex::new(0).lock()),
        || AtomicU8::new(0).store(1, SeqCst),
    ];
    for work in uses {
        let failure = failure_of(Explorer::new().run(move || on_a_real_thread(work)));
        assert!(failure.message().contains("`racelaw::thread`"), "{failure}");
        on_a_real_thread(work);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_real_thread_whose_panic_is_ignored_leaves_its_own_search_inconclusive_and_no_other() {
    let outcome = Explorer::new().run(|| {
        atomic_increments();
        let _ = std::thread::spawn(|| AtomicU8::new(0).store(1, SeqCst)).join();
    });
    assert_verdict(&outcome, racelaw::Verdict::Inconclusive);
    assert!(
        outcome.reason().unwrap().contains("`racelaw::thread`"),
        "{outcome}"
    );
    assert_verdict(
        &Explorer::new().run(atomic_increments),
        racelaw::Verdict::Proved,
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_real_thread_is_noticed_whichever_primitive_it_uses() {
    use racelaw::sync::{Arc, Barrier, Condvar, Once, OnceLock, mpsc};
    use racelaw::thread;

    fn on_a_stray<T: Send>(made_inside: T, work: fn(T)) {
        std::thread::scope(|scope| _ = scope.spawn(move || work(made_inside)).join());
    }
    let bodies: [fn(); 10] = [
        || on_a_stray(mpsc::channel().0, |sender| _ = sender.send(())),
        || on_a_stray(&mpsc::channel::<()>().0, |sender| _ = sender.clone()),
        || on_a_stray(mpsc::channel::<()>().0, drop),
        || on_a_stray(Condvar::new(), |condvar| condvar.notify_all()),
        || on_a_stray(Barrier::new(1), |barrier| _ = barrier.wait()),
        || on_a_stray(Once::new(), |once| once.call_once(|| ())),
        || on_a_stray(OnceLock::new(), |cell| _ = cell.set(())),
        || on_a_stray(Arc::new(String::new()), drop),
        || on_a_stray(thread::spawn(|| ()), |thread| _ = thread.join()),
        || {
            (
                on_a_stray(thread::current(), |main| main.unpark()),
                thread::park(),
            )
                .1
        },
    ];
    let verdicts = bodies.map(|body| exhaustive().run(body).verdict());
    assert_eq!(verdicts, [racelaw::Verdict::Inconclusive; 10]);
}
