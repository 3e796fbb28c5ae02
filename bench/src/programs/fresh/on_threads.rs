//! The fresh programs that use threads.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::super::crew::together;
use super::super::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use super::super::sync::{Barrier, Condvar, Mutex, Once, RwLock, mpsc};
use super::super::thread;

/// Workers share one receiver of boxed jobs, and stop when it closes.
pub fn worker_pool(size: usize) {
    type Job = Box<dyn FnOnce() -> usize + Send>;
    let jobs = 16 * size;
    let (submit, queue) = mpsc::channel::<Job>();
    let (report, results) = mpsc::channel();
    let queue = Arc::new(Mutex::new(queue));
    let start = |report: mpsc::Sender<usize>| {
        let queue = queue.clone();
        thread::spawn(move || {
            loop {
                let Ok(job) = queue.lock().unwrap().recv() else {
                    break;
                };
                report.send(job()).unwrap();
            }
        })
    };
    let workers: Vec<_> = std::iter::repeat_n(report, 3).map(start).collect();
    for job in 0..jobs {
        submit.send(Box::new(move || 2 * job + 1)).unwrap();
    }
    drop(submit);
    assert_eq!(results.iter().sum::<usize>(), jobs * jobs);
    for worker in workers {
        worker.join().unwrap();
    }
}

/// A miss looks again under the write lock, so each key is loaded once.
pub fn cache(size: usize) {
    const KEYS: usize = 6;
    let shared = (RwLock::new(BTreeMap::new()), AtomicUsize::new(0));
    let shared = together(4, shared, move |(entries, loads), task| {
        for lookup in 0..12 * size {
            let key = (task + lookup) % KEYS;
            let hit = entries.read().unwrap().get(&key).copied();
            let value = hit.unwrap_or_else(|| {
                *entries.write().unwrap().entry(key).or_insert_with(|| {
                    loads.fetch_add(1, SeqCst);
                    key * key
                })
            });
            assert_eq!(value, key * key);
        }
    });
    assert_eq!(shared.1.load(SeqCst), KEYS);
}

/// In each phase a worker reads its neighbour's cell, and only then writes its own.
pub fn stencil(size: usize) {
    const CELLS: usize = 4;
    let phases = 6 * size;
    let cells: [_; CELLS] = std::array::from_fn(AtomicUsize::new);
    let shared = (cells, Barrier::new(CELLS));
    let shared = together(CELLS, shared, move |(cells, barrier), own| {
        for _ in 0..phases {
            let neighbour = cells[(own + 1) % CELLS].load(SeqCst);
            barrier.wait();
            cells[own].store(neighbour, SeqCst);
            barrier.wait();
        }
    });
    for (index, cell) in shared.0.iter().enumerate() {
        assert_eq!(cell.load(SeqCst), (index + phases) % CELLS);
    }
}

/// The first client fills the pool. Each borrows a connection, waiting on a condvar if none is idle.
pub fn connection_pool(size: usize) {
    struct Pool {
        opened: Once,
        idle: Mutex<Vec<usize>>,
        returned: Condvar,
    }
    let (clients, queries) = (6 * size, 3);
    let pool = Pool {
        opened: Once::new(),
        idle: Mutex::new(Vec::new()),
        returned: Condvar::new(),
    };
    let pool = together(clients, pool, move |pool, _| {
        pool.opened
            .call_once(|| pool.idle.lock().unwrap().extend([0, 0]));
        for _ in 0..queries {
            let idle = pool.idle.lock().unwrap();
            let mut idle = pool.returned.wait_while(idle, |idle| idle.is_empty());
            let uses = idle.as_mut().unwrap().pop().unwrap();
            drop(idle);
            pool.idle.lock().unwrap().push(uses + 1);
            pool.returned.notify_one();
        }
    });
    let idle = pool.idle.lock().unwrap();
    assert_eq!((idle.len(), idle.iter().sum()), (2, clients * queries));
}

/// Two publishers number their events under the lock, so every subscriber sees one order.
pub fn pub_sub(size: usize) {
    let events = 6 * size;
    let subscribe = |_| {
        let (sender, receiver) = mpsc::sync_channel(4);
        let subscriber = thread::spawn(move || assert!(receiver.iter().eq(0..2 * events)));
        (sender, subscriber)
    };
    let (senders, subscribers): (Vec<_>, Vec<_>) = (0..3).map(subscribe).unzip();
    together(2, Mutex::new((0, senders)), move |topic, _| {
        for _ in 0..events {
            let (next, senders) = &mut *topic.lock().unwrap();
            for sender in senders {
                sender.send(*next).unwrap();
            }
            *next += 1;
        }
    });
    for subscriber in subscribers {
        subscriber.join().unwrap();
    }
}

/// Scoped workers claim chunks through an atomic cursor, and add to sharded totals.
pub fn map_reduce(size: usize) {
    let workers = 4 * size;
    let input: Vec<usize> = (0..workers * 20).collect();
    let (cursor, shards) = (AtomicUsize::new(0), [0; 3].map(Mutex::new));
    let work = || {
        let mut chunks = 0;
        while let Some(chunk) = input.chunks(4).nth(cursor.fetch_add(1, SeqCst)) {
            *shards[chunk[0] % 3].lock().unwrap() += chunk.iter().sum::<usize>();
            chunks += 1;
        }
        chunks
    };
    let chunks: usize = thread::scope(|scope| {
        let handles: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        handles.into_iter().map(|one| one.join().unwrap()).sum()
    });
    let total: usize = shards.iter().map(|shard| *shard.lock().unwrap()).sum();
    assert_eq!((chunks, total), (input.len() / 4, input.iter().sum()));
}
