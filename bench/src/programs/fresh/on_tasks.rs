//! The fresh programs that use async tasks.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_channel::{mpsc, oneshot};

use super::super::sync::Mutex;
use super::super::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use super::super::task;

/// Runs `work(0)` to `work(count - 1)` as a task each, and adds up what they return.
async fn total_of<F>(count: usize, work: impl Fn(usize) -> F) -> usize
where
    F: Future<Output = usize> + Send + 'static,
{
    let handles: Vec<_> = (0..count).map(|index| task::spawn(work(index))).collect();
    let mut total = 0;
    for handle in handles {
        total += handle.await.unwrap();
    }
    total
}

/// Each request asks three backends at once, under a gauge of the calls in flight.
pub fn fan_out(size: usize) {
    let requests = 4 * size;
    let in_flight = Arc::new(AtomicUsize::new(0));
    let total = task::block_on(total_of(requests, |_| {
        let in_flight = in_flight.clone();
        total_of(3, move |backend| {
            let in_flight = in_flight.clone();
            async move {
                in_flight.fetch_add(1, SeqCst);
                for _ in 0..=backend {
                    task::yield_now().await;
                }
                in_flight.fetch_sub(1, SeqCst);
                backend + 1
            }
        })
    }));
    assert_eq!((total, in_flight.load(SeqCst)), (6 * requests, 0));
}

/// One task owns a counter, and answers each call through the channel that came with it.
pub fn actor(size: usize) {
    let calls = 10 * size;
    task::block_on(async {
        let (address, mut mailbox) = mpsc::unbounded::<oneshot::Sender<usize>>();
        let actor = task::spawn(async move {
            let mut issued = 0;
            while let Ok(reply) = mailbox.recv().await {
                issued += 1;
                reply.send(issued).unwrap();
            }
            issued
        });
        let clients = total_of(3, move |_| {
            let address = address.clone();
            async move {
                let mut total = 0;
                for _ in 0..calls {
                    let (reply, ticket) = oneshot::channel();
                    address.unbounded_send(reply).unwrap();
                    total += ticket.await.unwrap();
                }
                total
            }
        });
        assert_eq!(clients.await, (1..=3 * calls).sum::<usize>());
        assert_eq!(actor.await.unwrap(), 3 * calls);
    });
}

/// Callers that want a key which is being fetched wait for that fetch, and start no other.
pub fn single_flight(size: usize) {
    type Flights = Mutex<BTreeMap<usize, Vec<oneshot::Sender<usize>>>>;
    async fn fetch(flights: &Flights, key: usize) -> usize {
        let (reply, value) = oneshot::channel();
        let leads = {
            let mut flights = flights.lock().unwrap();
            let waiting = flights.entry(key).or_default();
            waiting.push(reply);
            waiting.len() == 1
        };
        if leads {
            task::yield_now().await;
            let waiting = flights.lock().unwrap().remove(&key).unwrap();
            for reply in waiting {
                reply.send(key + 1).unwrap();
            }
        }
        value.await.unwrap()
    }
    let callers = 6 * size;
    let flights = Arc::new(Flights::default());
    let total = task::block_on(total_of(callers, |_| {
        let flights = flights.clone();
        async move { fetch(&flights, 0).await + fetch(&flights, 1).await + fetch(&flights, 2).await }
    }));
    assert_eq!(total, 6 * callers);
    assert!(flights.lock().unwrap().is_empty());
}

/// Producers fill a buffer, and hand each full batch to a writer that appends it to a log.
pub fn batcher(size: usize) {
    const BATCH: usize = 4;
    let records = 12 * size;
    task::block_on(async {
        let (flush, mut batches) = mpsc::unbounded::<Vec<usize>>();
        let writer = task::spawn(async move {
            let mut log = Vec::new();
            while let Ok(batch) = batches.recv().await {
                task::yield_now().await;
                log.extend(batch);
            }
            log
        });
        let buffer = Arc::new(Mutex::new(Vec::new()));
        let producers = total_of(3, move |producer| {
            let (buffer, flush) = (buffer.clone(), flush.clone());
            async move {
                for record in 0..records {
                    let full = {
                        let mut buffer = buffer.lock().unwrap();
                        buffer.push(producer * records + record);
                        (buffer.len() == BATCH).then(|| std::mem::take(&mut *buffer))
                    };
                    if let Some(batch) = full {
                        flush.unbounded_send(batch).unwrap();
                    }
                    task::yield_now().await;
                }
                records
            }
        });
        let written = producers.await;
        let mut log = writer.await.unwrap();
        log.sort_unstable();
        assert!(log.into_iter().eq(0..written));
    });
}
