//! tokio's primitives: a proof sees every outcome that sampling sees, and no other.
//!
//! Polls are told not to conflict, so only the primitives' own steps can order the tasks.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use racelaw::tokio::sync::{
    Barrier, CancellationToken, Mutex, MutexGuard, Notify, OnceCell, RwLock, Semaphore, broadcast,
    mpsc, oneshot, watch,
};
use racelaw::tokio::{self, time::timeout};
use racelaw::{Explorer, Strategy, Verdict, task};

use crate::bodies::*;

const A_WHILE: Duration = Duration::from_millis(20);

/// The outcomes of a proof, which sampling and a real runtime must both stay within.
#[track_caller]
pub fn outcomes<T, F>(body: fn() -> F) -> Vec<T>
where
    T: Ord + Debug + Send + 'static,
    F: Future<Output = T> + 'static,
{
    let proved = results(Explorer::new().seams_only(true), move || {
        task::block_on(body())
    });
    let seen = Arc::new(std::sync::Mutex::new(BTreeSet::new()));
    let sink = seen.clone();
    let sampler = Explorer::new().strategy(Strategy::Random).schedules(2_000);
    sampler.check(move || {
        let result = task::block_on(body());
        sink.lock().unwrap().insert(result);
    });
    for sampled in seen.lock().unwrap().iter() {
        assert!(proved.contains(sampled), "the proof missed {sampled:?}");
    }
    let real = tokio::block_on(body());
    assert!(
        proved.contains(&real),
        "the proof missed the real runtime's {real:?}"
    );
    proved
}

#[test]
fn a_check_then_act_between_two_lock_sections_is_seen() {
    let totals = outcomes(|| async {
        let total = Arc::new(Mutex::new(0));
        let add = |total: Arc<Mutex<u8>>| async move {
            let before = *total.lock().await;
            *MutexGuard::map(total.lock().await, |total| total) = before + 1;
        };
        let other = tokio::spawn(add(total.clone()));
        add(total.clone()).await;
        other.await.unwrap();
        *total.lock_owned().await
    });
    assert_eq!(totals, [1, 2]);
}

#[test]
fn a_try_lock_races_with_the_release() {
    let seen = outcomes(|| async {
        let lock = Arc::new(RwLock::new(0));
        let mut writer = lock.clone().write_owned().await;
        tokio::spawn(async move {
            *writer = 1;
            drop(writer.downgrade());
        });
        let read = lock.try_read().ok().map(|value| *value);
        (read, lock.try_write().is_ok())
    });
    assert_eq!(
        seen,
        [
            (None, false),
            (None, true),
            (Some(1), false),
            (Some(1), true)
        ]
    );
}

#[test]
fn a_waiter_that_gives_up_hands_on_the_permits_that_it_had() {
    let seen = outcomes(|| async {
        let permits = Arc::new(Semaphore::new(1));
        let greedy = tokio::spawn(permits.clone().acquire_many_owned(2));
        let before = permits.available_permits();
        greedy.abort();
        (before, permits.try_acquire().is_ok())
    });
    assert_eq!(seen, [(0, false), (0, true), (1, false), (1, true)]);
}

#[test]
fn notify_waiters_is_missed_only_by_a_future_made_after_it() {
    let heard = outcomes(|| async {
        let notify = Arc::new(Notify::new());
        let other = notify.clone();
        tokio::spawn(async move { other.notify_waiters() });
        timeout(A_WHILE, notify.notified()).await.is_ok()
    });
    assert_eq!(heard, [false, true]);
}

#[test]
fn a_oneshot_send_races_with_the_close() {
    let seen = outcomes(|| async {
        let (sender, mut receiver) = oneshot::channel();
        let sent = tokio::spawn(async move { sender.send(1).is_ok() });
        let early = receiver.is_empty();
        receiver.close();
        (early, receiver.await.is_ok(), sent.await.unwrap())
    });
    assert_eq!(
        seen,
        [
            (false, true, true),
            (true, false, false),
            (true, true, true)
        ]
    );
}

#[test]
fn a_full_channel_admits_senders_in_every_order() {
    let orders = outcomes(|| async {
        let (sender, mut receiver) = mpsc::channel(1);
        let other = sender.clone();
        tokio::spawn(async move { other.reserve_owned().await.map(|room| drop(room.send(1))) });
        _ = sender.try_send(2);
        drop(sender);
        let mut order = Vec::new();
        while let Some(message) = receiver.recv().await {
            order.push(message);
        }
        order
    });
    assert_eq!(orders, [vec![1], vec![2, 1]]);
}

#[test]
fn a_weak_sender_races_with_the_last_strong_one() {
    let seen = outcomes(|| async {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let weak = sender.downgrade();
        tokio::spawn(async move { drop([sender.clone(), sender]) });
        let count = weak.strong_count();
        weak.upgrade().inspect(|sender| sender.send(()).unwrap());
        (count, receiver.recv().await.is_some())
    });
    assert_eq!(
        seen,
        [(0, false), (1, false), (1, true), (2, false), (2, true)]
    );
}

#[test]
fn a_watcher_may_skip_values_and_may_be_preempted_while_it_borrows() {
    let seen = outcomes(|| async {
        let (sender, mut receiver) = watch::channel(0);
        tokio::spawn(async move { (1..=2).for_each(|value| _ = sender.send_replace(value)) });
        let value = receiver.wait_for(|&value| value > 0).await.unwrap();
        racelaw::thread::yield_now();
        *value
    });
    assert_eq!(seen, [1, 2]);
}

#[test]
fn a_slow_listener_lags_even_if_messages_take_steps_to_clone_and_drop() {
    let seen = outcomes(|| async {
        let (sender, mut receiver) = broadcast::channel(1);
        tokio::spawn(async move {
            (1..=2).for_each(|value| _ = sender.send(racelaw::sync::Arc::new(value)));
        });
        receiver.recv().await.ok().map(|message| *message)
    });
    assert_eq!(seen, [None, Some(1)]);
}

#[test]
fn either_party_may_lead_a_barrier() {
    let led = outcomes(|| async {
        let barrier = Arc::new(Barrier::new(2));
        let other = barrier.clone();
        tokio::spawn(async move { other.wait().await });
        barrier.wait().await.is_leader()
    });
    assert_eq!(led, [false, true]);
}

#[test]
fn a_static_once_cell_is_set_by_either_task_in_each_schedule() {
    static CELL: OnceCell<u8> = OnceCell::const_new();
    let seen = outcomes(|| async {
        let other = tokio::spawn(CELL.get_or_init(|| async { 1 }));
        (
            *CELL.get_or_init(|| async { 2 }).await,
            *other.await.unwrap(),
        )
    });
    assert_eq!(seen, [(1, 1), (2, 2)]);
}

#[test]
fn cancelling_a_parent_races_with_a_look_at_its_child() {
    let seen = outcomes(|| async {
        let parent = CancellationToken::new();
        let guard = parent.clone().drop_guard();
        tokio::spawn(async move { drop(guard) });
        let child = parent.child_token();
        let early = child.is_cancelled();
        assert_eq!(
            child
                .run_until_cancelled(std::future::pending::<()>())
                .await,
            None
        );
        early
    });
    assert_eq!(seen, [false, true]);
}

#[test]
fn a_static_semaphore_is_inconclusive_and_one_in_a_lazy_lock_is_proved() {
    static BARE: Semaphore = Semaphore::const_new(1);
    static LAZY: racelaw::sync::LazyLock<Semaphore> =
        racelaw::sync::LazyLock::new(|| Semaphore::new(1));
    let outcome = Explorer::new().run(|| BARE.add_permits(1));
    assert_verdict(&outcome, Verdict::Inconclusive);
    assert!(outcome.to_string().contains("LazyLock"), "{outcome}");
    let outcome = Explorer::new().run(|| LAZY.try_acquire().unwrap().forget());
    assert_verdict(&outcome, Verdict::Proved);
}

#[test]
fn a_message_sent_while_the_receiver_drops_others_may_or_may_not_go_with_them() {
    let fates = outcomes(|| async {
        let (sender, receiver) = mpsc::channel(2);
        let ((first, _first), (second, mut reply)) = (oneshot::channel::<()>(), oneshot::channel());
        sender.send(first).await.unwrap();
        let permit = sender.clone().reserve_owned().await.unwrap();
        let closing = tokio::spawn(async move { drop(receiver) });
        sender.closed().await;
        let _sender = permit.send(second);
        closing.await.unwrap();
        reply.try_recv() == Err(oneshot::error::TryRecvError::Closed)
    });
    assert_eq!(fates, [false, true]);
}

#[test]
fn a_message_left_in_a_channel_is_dropped_by_its_last_handle_even_a_weak_one() {
    let fates = outcomes(|| async {
        let (sender, receiver) = mpsc::channel(1);
        let ((message, mut reply), weak) = (oneshot::channel::<()>(), sender.downgrade());
        let permit = sender.reserve_owned().await.unwrap();
        drop(receiver);
        let sender = permit.send(message);
        let other = tokio::spawn(async move {
            drop(weak);
            reply.try_recv() == Err(oneshot::error::TryRecvError::Closed)
        });
        drop(sender);
        other.await.unwrap()
    });
    assert_eq!(fates, [false, true]);
}

#[test]
fn each_receiver_clones_a_broadcast_message_and_either_may_drop_the_original() {
    /// Its clone is a step that conflicts with nothing, and it notes who drops the original.
    struct Message(Option<Arc<std::sync::Mutex<Option<u8>>>>);
    racelaw::thread_local!(static WHO: std::cell::Cell<u8> = 0.into());
    impl Clone for Message {
        fn clone(&self) -> Self {
            racelaw::choose(1);
            Self(None)
        }
    }
    impl Drop for Message {
        fn drop(&mut self) {
            if let Some(dropper) = &self.0 {
                *dropper.lock().unwrap() = Some(WHO.get());
            }
        }
    }
    let ends = results(Explorer::new(), || {
        let (sender, dropper) = (broadcast::Sender::new(1), Arc::default());
        let receivers = [1, 2].map(|who| (who, sender.subscribe()));
        assert!(sender.send(Message(Some(Arc::clone(&dropper)))).is_ok());
        let threads = receivers.map(|(who, mut receiver)| {
            racelaw::thread::spawn(move || {
                WHO.set(who);
                assert!(receiver.try_recv().unwrap().0.is_none());
            })
        });
        threads
            .into_iter()
            .for_each(|thread| thread.join().unwrap());
        *dropper.lock().unwrap()
    });
    assert_eq!(ends, [Some(1), Some(2)]);
}

#[test]
fn a_value_that_was_waited_for_says_whether_it_is_new() {
    let seen = outcomes(|| async {
        let (sender, mut receiver) = watch::channel(0);
        sender.send(1).unwrap();
        let first = receiver.wait_for(|&n| n == 1).await.unwrap().has_changed();
        let again = receiver.wait_for(|&n| n == 1).await.unwrap().has_changed();
        (first, again)
    });
    assert_eq!(seen, [(true, false)]);
}

#[test]
fn a_once_cell_that_is_set_frees_every_waiter_and_can_be_set_again_once_emptied() {
    let seen = outcomes(|| async {
        let mut cell = OnceCell::new();
        let values = {
            let call = |n| {
                Box::pin(cell.get_or_init(move || async move {
                    task::yield_now().await;
                    n
                }))
            };
            let mut calls = [1, 2, 3].map(call);
            for call in &mut calls {
                let context = &mut task::Context::from_waker(task::Waker::noop());
                assert!(call.as_mut().poll(context).is_pending());
            }
            let [first, _idle, last] = calls;
            (*first.await, timeout(A_WHILE, last).await.ok().copied())
        };
        cell.take();
        (values, cell.set(4).is_ok())
    });
    assert_eq!(seen, [((1, Some(1)), true)]);
}

#[test]
fn a_loop_that_waits_for_a_watched_value_can_be_proved() {
    let seen = results(Explorer::new(), || {
        let (sender, receiver) = watch::channel(0);
        racelaw::thread::spawn(move || {
            racelaw::thread::sleep(A_WHILE);
            sender.send(1)
        });
        while *receiver.borrow() == 0 {
            racelaw::thread::yield_now();
        }
        *receiver.borrow()
    });
    assert_eq!(seen, [1]);
}
