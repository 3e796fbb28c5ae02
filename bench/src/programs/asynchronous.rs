//! Programs on async tasks.

use std::sync::Arc;

use futures_channel::oneshot;

use super::sync::Mutex;
use super::task;
use crate::programs::Program;

/// Every async program.
pub const ALL: &[Program] = &[
    ("yields, 4 tasks × 25 turns", || counter(4, 25, false)),
    ("a lock between awaits, 4 tasks × 15 turns", || {
        counter(4, 15, true)
    }),
    ("a lock between awaits, 100 tasks × 2 turns", || {
        counter(100, 2, true)
    }),
    ("a tree of 31 tasks", || {
        assert_eq!(task::block_on(leaves(4)), 16)
    }),
    ("a relay over `futures` channels, 16 tasks", relay),
];

/// Each task yields `turns` times, and if `locking` adds to one total before each yield.
pub fn counter(tasks: usize, turns: usize, locking: bool) {
    let total = Arc::new(Mutex::new(0));
    let start = |total: Arc<Mutex<usize>>| {
        task::spawn(async move {
            for _ in 0..turns {
                if locking {
                    *total.lock().unwrap() += 1;
                }
                task::yield_now().await;
            }
        })
    };
    task::block_on(async {
        let handles: Vec<_> = std::iter::repeat_n(total.clone(), tasks)
            .map(start)
            .collect();
        for handle in handles {
            handle.await.unwrap();
        }
    });
    assert_eq!(*total.lock().unwrap(), tasks * turns * usize::from(locking));
}

fn leaves(depth: u32) -> std::pin::Pin<Box<dyn Future<Output = u32> + Send>> {
    Box::pin(async move {
        if depth == 0 {
            return 1;
        }
        let [left, right] = [(); 2].map(|()| task::spawn(leaves(depth - 1)));
        left.await.unwrap() + right.await.unwrap()
    })
}

fn relay() {
    task::block_on(async {
        let (first, mut last) = oneshot::channel();
        let mut handles = Vec::new();
        for _ in 0..16 {
            let (output, next) = oneshot::channel();
            let input = std::mem::replace(&mut last, next);
            handles.push(task::spawn(async move {
                output.send(input.await.unwrap() + 1).unwrap()
            }));
        }
        first.send(0).unwrap();
        assert_eq!(last.await, Ok(16));
        for handle in handles {
            handle.await.unwrap();
        }
    });
}
