use std::sync::Arc;

use racelaw::linear::{Effect, History, Model};
use racelaw::sync::atomic::{AtomicU32, Ordering::SeqCst};
use racelaw::{Explorer, Outcome, Strategy, Verdict, task, thread};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    Get,
    Add(u32),
    /// Adds one, and then another.
    AddTwo,
    /// Waits for a count that is not zero.
    Await,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Count(pub u32);

impl Model for Count {
    type Call = Call;
    type Reply = Option<u32>;

    fn apply(&mut self, call: &Call) -> Effect<Self> {
        match call {
            Call::Await if self.0 == 0 => Effect::Wait,
            Call::Get | Call::Await => Effect::Reply(Some(self.0)),
            Call::Add(n) => {
                self.0 += n;
                Effect::Reply(None)
            }
            Call::AddTwo => {
                self.0 += 1;
                Effect::Then(Call::Add(1))
            }
        }
    }
}

/// Runs each list of calls on a thread of its own against a counter, under every order.
fn prove(
    threads: &'static [&'static [Call]],
    perform: fn(&AtomicU32, &Call) -> Option<u32>,
) -> Outcome {
    Explorer::new()
        .strategy(Strategy::Exhaustive)
        .run(move || race(threads, perform))
}

pub fn race(threads: &[impl AsRef<[Call]> + Sync], perform: fn(&AtomicU32, &Call) -> Option<u32>) {
    let (history, count) = (&History::new(Count(0)), &AtomicU32::new(0));
    thread::scope(|scope| {
        for calls in threads {
            scope.spawn(move || {
                for call in calls.as_ref() {
                    history.record(call.clone(), |call| perform(count, call));
                }
            });
        }
    });
    history.check();
}

pub fn sound(count: &AtomicU32, call: &Call) -> Option<u32> {
    match call {
        Call::Get | Call::Await => return Some(count.load(SeqCst)),
        Call::Add(n) => _ = count.fetch_add(*n, SeqCst),
        Call::AddTwo => (0..2).for_each(|_| _ = count.fetch_add(1, SeqCst)),
    }
    None
}

pub fn loses_updates(count: &AtomicU32, call: &Call) -> Option<u32> {
    let Call::Add(n) = call else {
        return sound(count, call);
    };
    count.store(count.load(SeqCst) + n, SeqCst);
    None
}

fn message(outcome: &Outcome) -> &str {
    outcome
        .failure()
        .unwrap_or_else(|| panic!("{outcome}"))
        .message()
}

#[test]
fn an_atomic_counter_is_proved_linearizable() {
    assert_eq!(
        prove(
            &[&[Call::Add(1), Call::Get], &[Call::Add(2), Call::Get]],
            sound
        )
        .verdict(),
        Verdict::Proved
    );
}

#[test]
fn a_lost_update_is_explained_by_no_order() {
    let outcome = prove(
        &[&[Call::Add(1), Call::Get], &[Call::Add(2), Call::Get]],
        loses_updates,
    );
    assert!(
        message(&outcome).starts_with("no order of the calls explains why Get returns Some("),
        "{outcome}"
    );
}

/// The two calls share nothing that the engine sees, so only the history tells their orders apart.
#[test]
fn a_proof_sees_real_time_order() {
    let stale = |_: &AtomicU32, call: &Call| (*call == Call::Get).then_some(0);
    let early = |_: &AtomicU32, call: &Call| (*call == Call::Get).then_some(1);
    let orders: [&[&[Call]]; 2] = [
        &[&[Call::Get], &[Call::Add(1)]],
        &[&[Call::Add(1)], &[Call::Get]],
    ];
    for threads in orders {
        assert_eq!(prove(threads, stale).verdict(), Verdict::Failed);
        assert_eq!(prove(threads, early).verdict(), Verdict::Failed);
    }
}

#[test]
fn two_calls_have_three_orders() {
    let outcome = prove(&[&[Call::Get], &[Call::Get]], |_, _| Some(0));
    assert_eq!(
        outcome.orders().unwrap().distinct,
        3,
        "before, after and overlapping"
    );
}

#[test]
fn a_call_in_two_steps_may_be_seen_half_done() {
    assert_eq!(
        prove(&[&[Call::AddTwo], &[Call::Get]], sound).verdict(),
        Verdict::Proved
    );
    let in_halves = |count: &AtomicU32, call: &Call| {
        sound(
            count,
            if *call == Call::Get {
                call
            } else {
                &Call::AddTwo
            },
        )
    };
    assert_eq!(
        prove(&[&[Call::Add(2)], &[Call::Get]], in_halves).verdict(),
        Verdict::Failed
    );
}

#[test]
fn a_call_that_should_have_waited_fails() {
    assert!(message(&prove(&[&[Call::Await]], sound)).contains("the model would still be waiting"));
}

#[test]
fn a_failure_keeps_only_the_calls_that_bear_on_it() {
    let outcome = Explorer::new().run(|| {
        let history = History::new(Count(0));
        history.record(Call::Get, |_| Some(0));
        history.record(Call::Add(1), |_| {
            history.record(Call::Get, |_| Some(1));
            history.record(Call::Get, |_| Some(0));
            None
        });
        history.record(Call::Add(5), |_| None);
        history.check();
    });
    insta::assert_snapshot!(message(&outcome), @r"
    no order of the calls explains why Get returns Some(0)

      |--------    Add(1) has not returned
        |-|      * Get returns Some(1)
            |-|  * Get returns Some(0)    <- the model returns Some(1)

      Time runs to the right. The replies marked * cannot all be right.
    ");
}

#[test]
fn a_dropped_call_may_or_may_not_have_taken_effect() {
    let verdict = |seen: u32| {
        let body = move || {
            let history = History::new(Count(0));
            let never = history.record_async(Call::Add(1), std::future::pending());
            task::block_on(racelaw::time::timeout(
                std::time::Duration::from_secs(1),
                never,
            ))
            .unwrap_err();
            history.record(Call::Get, |_| Some(seen));
            history.check();
        };
        Explorer::new().run(body).verdict()
    };
    assert_eq!(
        [0, 1, 2].map(verdict),
        [Verdict::Proved, Verdict::Proved, Verdict::Failed]
    );
}

/// Each `Add` overlaps a `Get`, and a call that never returns overlaps them all.
fn long_history(rounds: u32) -> History<Count> {
    let history = History::new(Count(0));
    let never = history.record_async(Call::Get, std::future::pending());
    _ = std::pin::pin!(never).poll(&mut task::Context::from_waker(task::Waker::noop()));
    for round in 0..rounds {
        history.record(Call::Add(1), |_| {
            history.record(Call::Get, |_| Some(round + round % 2));
            None
        });
    }
    history
}

#[test]
fn a_history_of_twenty_thousand_calls_is_checked() {
    long_history(10_000).check();
}

#[test]
fn the_failure_of_a_long_history_is_short_and_blames_one_reply() {
    let history = long_history(1_000);
    history.record(Call::Get, |_| Some(7));
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| history.check()));
    let text = panic.unwrap_err().downcast::<String>().unwrap();
    assert!(
        text.contains("(901 earlier calls are not listed)"),
        "{text}"
    );
    assert!(
        text.contains("* Get returns Some(7)    <- the model returns Some(1000)"),
        "{text}"
    );
    assert_eq!(text.matches("* Get").count(), 1, "{text}");
}

#[test]
#[should_panic = "too many orders to check"]
fn a_history_with_too_many_calls_at_once_is_refused() {
    fn nest(history: &History<Count>, depth: u32) -> Option<u32> {
        if depth == 0 {
            history.record(Call::Get, |_| Some(1));
        } else {
            history.record(Call::Add(2), |_| nest(history, depth - 1));
        }
        None
    }
    let history = History::new(Count(0));
    nest(&history, 200);
    history.check();
}

#[test]
fn checking_an_empty_history_shows_nothing() {
    assert_eq!(
        Explorer::new()
            .run(|| History::new(Count(0)).check())
            .verdict(),
        Verdict::Inconclusive
    );
}

#[test]
fn a_history_works_on_real_threads() {
    let (history, count) = (History::new(Count(0)), Arc::new(AtomicU32::new(0)));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                [Call::Add(1), Call::Get]
                    .map(|call| history.record(call, |call| sound(&count, call)))
            });
        }
    });
    history.check();
    history.record(Call::Get, |_| Some(2));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| history.check())).is_err());
}

/// Whether some order explains `calls`, each a beginning, a return, a call and its reply: by trying them all.
fn some_order_explains(count: u32, calls: &[(usize, usize, Call, Option<u32>)]) -> bool {
    let deadline = calls.iter().map(|call| call.1).min();
    deadline.is_none_or(|deadline| {
        (0..calls.len())
            .filter(|&next| calls[next].0 < deadline)
            .any(|next| {
                let (mut model, mut rest) = (Count(count), calls.to_vec());
                match model.apply(&calls[next].2) {
                    Effect::Reply(reply) if reply == calls[next].3 => drop(rest.remove(next)),
                    Effect::Then(call) => rest[next].2 = call,
                    _ => return false,
                }
                some_order_explains(model.0, &rest)
            })
    })
}

#[test]
fn the_check_agrees_with_trying_every_order() {
    use proptest::prelude::{Just, Strategy, prop_oneof};
    use proptest::strategy::ValueTree;

    let call = prop_oneof![
        Just((Call::Add(1), None)),
        Just((Call::AddTwo, None)),
        (0..4u32).prop_map(|seen| (Call::Get, Some(seen))),
        (1..4u32).prop_map(|seen| (Call::Await, Some(seen))),
    ];
    let moments = Just((0..12).collect::<Vec<usize>>()).prop_shuffle();
    let histories = (proptest::collection::vec(call, 6), moments);
    let (mut runner, mut explained) = (proptest::test_runner::TestRunner::deterministic(), 0);
    for _ in 0..1_000 {
        let (calls, moments) = histories.new_tree(&mut runner).unwrap().current();
        let timed =
            |((call, reply), at): (_, &[usize])| (at[0].min(at[1]), at[0].max(at[1]), call, reply);
        let calls: Vec<_> = calls
            .into_iter()
            .zip(moments.chunks(2))
            .map(timed)
            .collect();
        let history = History::new(Count(0));
        let start = |(_, _, call, reply): &(_, _, Call, _)| {
            let reply = *reply;
            Box::pin(history.record_async(call.clone(), async move {
                task::yield_now().await;
                reply
            }))
        };
        let mut running: Vec<_> = calls.iter().map(start).collect();
        for moment in 0..12 {
            let due = moments.iter().position(|&at| at == moment).unwrap() / 2;
            _ = running[due]
                .as_mut()
                .poll(&mut task::Context::from_waker(task::Waker::noop()));
        }
        let checked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| history.check()));
        assert_eq!(checked.is_ok(), some_order_explains(0, &calls), "{calls:?}");
        explained += usize::from(checked.is_ok());
    }
    assert!((100..900).contains(&explained), "{explained}");
}
