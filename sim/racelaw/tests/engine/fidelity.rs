//! What std's and tokio's own primitives may do, and a proof must therefore try.

use std::time::Duration;

use racelaw::sync::{Condvar, Mutex, mpsc};
use racelaw::{Explorer, task, thread};

use crate::bodies::*;

#[test]
fn a_wait_may_end_spuriously_if_there_is_a_fault_to_spend() {
    let one_wait = || {
        let (ready, changed) = (Mutex::new(false), Condvar::new());
        thread::scope(|scope| {
            let guard = ready.lock().unwrap();
            scope.spawn(|| {
                *ready.lock().unwrap() = true;
                changed.notify_one();
            });
            *changed.wait(guard).unwrap()
        })
    };
    assert_eq!(results(Explorer::new(), one_wait), [true]);
    assert_eq!(results(Explorer::new().faults(1), one_wait), [false, true]);
}

#[test]
fn a_park_may_end_spuriously_if_there_is_a_fault_to_spend() {
    let parked = || {
        let start = racelaw::time::Instant::now();
        thread::park_timeout(Duration::from_secs(5));
        start.elapsed().as_secs()
    };
    assert_eq!(results(Explorer::new(), parked), [5]);
    assert_eq!(results(Explorer::new().faults(1), parked), [0, 5]);
}

/// The handle of work that returns a sender is dropped. Says whether the sender was gone by then.
fn is_dropped_with_its_handle<H>(start: fn(mpsc::Sender<()>, mpsc::Sender<()>) -> H) -> bool {
    let ((result, watcher), (done, finishing)) = (mpsc::channel(), mpsc::channel());
    let handle = start(result, done);
    _ = finishing.recv();
    drop(handle);
    watcher.try_recv() == Err(mpsc::TryRecvError::Disconnected)
}

#[test]
fn a_result_that_nobody_joins_is_dropped_by_its_task_or_by_its_handle() {
    let by_thread =
        || is_dropped_with_its_handle(|result, done| thread::spawn(move || (drop(done), result).1));
    let by_task =
        || is_dropped_with_its_handle(|result, done| task::spawn(async { (drop(done), result).1 }));
    for body in [by_thread, by_task] {
        assert_eq!(results(Explorer::new(), body), [false, true]);
    }
}

#[test]
fn a_scope_waits_for_threads_that_an_inner_scope_spawned_into_it() {
    let totals = results(Explorer::new(), || {
        let total = Mutex::new(0);
        thread::scope(|outer| in_parallel(3, |_| _ = outer.spawn(|| *total.lock().unwrap() += 1)));
        total.into_inner().unwrap()
    });
    assert_eq!(totals, [3]);
}

/// What `next` gives just after room is made for a sender that has long waited, and whether that sends.
fn after_making_room(
    next: fn(&mpsc::SyncSender<u8>, &mpsc::Receiver<u8>) -> bool,
) -> Vec<(bool, bool)> {
    results(Explorer::new(), move || {
        let (sender, receiver) = mpsc::sync_channel(1);
        sender.send(1).unwrap();
        thread::scope(|scope| {
            let waiting = scope.spawn(|| sender.send(2).is_ok());
            thread::sleep(Duration::from_secs(1));
            receiver.recv().unwrap();
            let next = next(&sender, &receiver);
            drop(receiver);
            (next, waiting.join().unwrap())
        })
    })
}

#[test]
fn room_in_a_channel_is_not_kept_for_the_sender_that_it_wakes() {
    let received = after_making_room(|_, receiver| receiver.try_recv().is_ok());
    assert_eq!(received, [(false, false), (false, true), (true, true)]);
    let overtook = after_making_room(|sender, _| sender.try_send(3).is_ok());
    assert_eq!(overtook, [(false, true), (true, false)]);
    let waited = after_making_room(|_, receiver| receiver.recv() == Ok(2));
    assert_eq!(waited, [(true, true)]);
}
