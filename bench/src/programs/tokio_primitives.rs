//! One program for each of tokio's primitives. A size of 10 gives it ten times the turns.

use std::sync::Arc;

use super::task::block_on;
use super::tokio::sync::{Mutex, Notify, RwLock, Semaphore, mpsc, oneshot, watch};
use super::tokio::{self, task::JoinSet};
use crate::programs::SizedProgram;

const TURNS: usize = 20;

/// Every primitive that shuttle has a stand-in for.
pub const ALL: &[SizedProgram] = &[
    ("`Mutex`", |size| block_on(mutex(TURNS * size))),
    ("`RwLock`", |size| block_on(rwlock(TURNS * size))),
    ("`Semaphore`", |size| block_on(semaphore(TURNS * size))),
    ("`Notify`", |size| block_on(notify(TURNS * size))),
    ("`mpsc`", |size| block_on(fan_in(TURNS * size))),
    ("`oneshot`, `select!`", |size| block_on(first(TURNS * size))),
    ("`watch`", |size| block_on(latest(TURNS * size))),
    ("`JoinSet`", |size| block_on(join_set(TURNS * size))),
];

/// Runs `work(shared, 0)` to `work(shared, count - 1)` as a task each, and waits for them all.
async fn together<S, F>(count: usize, shared: S, work: impl Fn(Arc<S>, usize) -> F) -> Arc<S>
where
    F: Future<Output = ()> + Send + 'static,
{
    let shared = Arc::new(shared);
    let start = |index| tokio::spawn(work(shared.clone(), index));
    for task in (0..count).map(start).collect::<Vec<_>>() {
        task.await.unwrap();
    }
    shared
}

async fn mutex(turns: usize) {
    let total = together(3, Mutex::new(0), |total, _| async move {
        for _ in 0..turns {
            *total.lock().await += 1;
        }
    });
    assert_eq!(*total.await.lock().await, 3 * turns);
}

async fn rwlock(turns: usize) {
    together(4, RwLock::new((0, 0)), |pair, task| async move {
        for turn in 0..turns {
            if task == 0 {
                *pair.write().await = (turn, turn);
            } else {
                let (left, right) = *pair.read().await;
                assert_eq!(left, right);
            }
        }
    })
    .await;
}

async fn semaphore(turns: usize) {
    let permits = together(4, Semaphore::new(2), |permits, _| async move {
        for _ in 0..turns {
            drop(permits.acquire().await.unwrap());
        }
    });
    assert_eq!(permits.await.available_permits(), 2);
}

async fn notify(turns: usize) {
    let bells = [Notify::new(), Notify::new()];
    bells[0].notify_one();
    together(2, bells, |bells, own| async move {
        for _ in 0..turns {
            bells[own].notified().await;
            bells[1 - own].notify_one();
        }
    })
    .await;
}

async fn fan_in(turns: usize) {
    let (sender, mut receiver) = mpsc::channel(4);
    let counter = tokio::spawn(async move {
        let mut count = 0;
        while receiver.recv().await.is_some() {
            count += 1;
        }
        count
    });
    together(3, sender, |sender, _| async move {
        for turn in 0..turns {
            sender.send(turn).await.unwrap();
        }
    })
    .await;
    assert_eq!(counter.await.unwrap(), 3 * turns);
}

async fn first(turns: usize) {
    let (senders, receivers): (Vec<_>, Vec<_>) = (0..turns).map(|_| oneshot::channel()).unzip();
    let (_keep, mut never) = oneshot::channel::<()>();
    let replier = tokio::spawn(async move {
        for (turn, sender) in senders.into_iter().enumerate() {
            sender.send(turn).unwrap();
        }
    });
    for (turn, receiver) in receivers.into_iter().enumerate() {
        tokio::select! {
            reply = receiver => assert_eq!(reply.unwrap(), turn),
            _ = &mut never => unreachable!(),
        }
    }
    replier.await.unwrap();
}

async fn latest(turns: usize) {
    together(3, watch::channel(0), |ends, task| async move {
        let (sender, mut receiver) = (&ends.0, ends.1.clone());
        if task == 0 {
            return (1..=turns).for_each(|turn| sender.send(turn).unwrap());
        }
        while *receiver.borrow_and_update() < turns {
            receiver.changed().await.unwrap();
        }
    })
    .await;
}

async fn join_set(count: usize) {
    let (mut set, mut total) = (JoinSet::new(), 0);
    (0..count).for_each(|_| _ = set.spawn(async { 1 }));
    while let Some(result) = set.join_next().await {
        total += result.unwrap();
    }
    assert_eq!(total, count);
}
