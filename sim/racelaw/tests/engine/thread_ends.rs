//! What has happened by the time that a thread is seen to be over.

use std::cell::RefCell;
use std::sync::Arc;

use racelaw::sync::atomic::{AtomicBool, Ordering::SeqCst};
use racelaw::{Explorer, thread};

use crate::bodies::*;

struct FlushOnDrop(Arc<AtomicBool>);

impl Drop for FlushOnDrop {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

racelaw::thread_local!(static BUFFER: RefCell<Option<FlushOnDrop>> = RefCell::new(None));

/// Whether a thread's buffer has been flushed once `run` has run it.
fn flushed_after(run: fn(Box<dyn FnOnce() + Send>)) -> Vec<bool> {
    results(Explorer::new(), move || {
        let flushed = Arc::new(AtomicBool::new(false));
        let buffer = FlushOnDrop(flushed.clone());
        run(Box::new(|| {
            BUFFER.with(|slot| *slot.borrow_mut() = Some(buffer))
        }));
        flushed.load(SeqCst)
    })
}

#[test]
fn a_join_waits_for_thread_locals_to_be_dropped() {
    assert_eq!(
        flushed_after(|work| thread::spawn(work).join().unwrap()),
        [true]
    );
    assert_eq!(
        flushed_after(|work| thread::scope(|scope| scope.spawn(work).join().unwrap())),
        [true]
    );
}

#[test]
fn a_scope_and_is_finished_do_not_wait_for_them() {
    assert_eq!(
        flushed_after(|work| thread::scope(|scope| _ = scope.spawn(work))),
        [false, true]
    );
    let poll = |work| {
        let thread = thread::spawn(work);
        while !thread.is_finished() {}
    };
    assert_eq!(flushed_after(poll), [false, true]);
}
