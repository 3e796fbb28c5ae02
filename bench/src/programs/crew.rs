//! Starting threads and waiting for them.

use std::sync::Arc;

use super::thread;

/// Runs `work(&shared, 0)` to `work(&shared, count - 1)` on a thread each, and waits for them all.
pub fn together<S: Send + Sync + 'static>(
    count: usize,
    shared: S,
    work: impl Fn(&S, usize) + Copy + Send + 'static,
) -> Arc<S> {
    let shared = Arc::new(shared);
    let start = |index| {
        let shared = shared.clone();
        thread::spawn(move || work(&shared, index))
    };
    let threads: Vec<_> = (0..count).map(start).collect();
    for thread in threads {
        thread.join().unwrap();
    }
    shared
}
