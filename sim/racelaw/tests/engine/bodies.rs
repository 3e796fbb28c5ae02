//! Small bodies and helpers that several tests share.

use std::collections::BTreeSet;
use std::sync::Arc;

use racelaw::sync::Mutex;
use racelaw::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use racelaw::{Explorer, Failure, Outcome, Strategy, Verdict, thread};

pub fn exhaustive() -> Explorer {
    Explorer::new().strategy(Strategy::Exhaustive)
}

/// Runs `work(0)` to `work(count - 1)` at once, and waits for them.
pub fn in_parallel(count: usize, work: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        for index in 0..count {
            let work = &work;
            scope.spawn(move || work(index));
        }
    });
}

#[track_caller]
pub fn failure_of(outcome: Outcome) -> Failure {
    assert_eq!(outcome.verdict(), Verdict::Failed, "{outcome}");
    outcome.failure().unwrap().clone()
}

#[track_caller]
pub fn assert_verdict(outcome: &Outcome, verdict: Verdict) {
    assert_eq!(outcome.verdict(), verdict, "{outcome}");
}

/// Proves `body`, and gives every value that it returned.
#[track_caller]
pub fn results<T: Ord + Send + 'static>(
    explorer: Explorer,
    body: impl Fn() -> T + Send + Sync + 'static,
) -> Vec<T> {
    let seen = Arc::new(std::sync::Mutex::new(BTreeSet::new()));
    let sink = seen.clone();
    let outcome = explorer.strategy(Strategy::Exhaustive).run(move || {
        let result = body();
        sink.lock().unwrap().insert(result);
    });
    assert_verdict(&outcome, Verdict::Proved);
    std::mem::take(&mut *seen.lock().unwrap())
        .into_iter()
        .collect()
}

pub fn lost_update() {
    increments(|counter| counter.store(counter.load(SeqCst) + 1, SeqCst));
}

pub fn atomic_increments() {
    increments(|counter| _ = counter.fetch_add(1, SeqCst));
}

fn increments(increment: fn(&AtomicUsize)) {
    let counter = AtomicUsize::new(0);
    in_parallel(2, |_| increment(&counter));
    assert_eq!(counter.load(SeqCst), 2, "both increments land");
}

pub fn take_turns(tasks: usize, turns: usize) {
    let total = Mutex::new(0);
    in_parallel(tasks, |_| {
        (0..turns).for_each(|_| *total.lock().unwrap() += 1)
    });
    assert_eq!(total.into_inner().unwrap(), tasks * turns);
}

pub fn opposite_lock_orders() {
    let left = Arc::new(Mutex::new(()));
    let right = Arc::new(Mutex::new(()));
    let (near, far) = (right.clone(), left.clone());
    let other = thread::spawn(move || {
        let _near = near.lock().unwrap();
        let _far = far.lock().unwrap();
    });
    {
        let _left = left.lock().unwrap();
        let _right = right.lock().unwrap();
    }
    other.join().unwrap();
}
