//! Checks that are not searches: questions about source, and linearizability.

use std::cell::{Cell, RefCell};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::task::{Context, Waker};

use bench::measure::{briefly_per_second, mean_seconds};
use bench::table::{at_least, at_most, heading, row, span, times, whole};
use porcupine_rs::Operation;
use racelaw::linear::{Effect, History, Model};
use racelaw::source::Source;
use racelaw::task;

fn main() {
    source_checks();
    linearizability();
}

fn source_checks() {
    heading(
        "Source checks",
        &[
            "Files of 40 functions",
            "Reading",
            "Callers",
            "Literals",
            "Locks held across a call",
        ],
    );
    let [few, many] = [50, 500].map(|files| {
        let folder = tempfile::tempdir().unwrap();
        for file in 0..files {
            fs::write(folder.path().join(format!("part{file}.rs")), module(file)).unwrap();
        }
        let (source, reading) = mean_seconds(|| Source::read(folder.path()).unwrap());
        let seconds = [
            reading,
            mean_seconds(|| _ = source.calls("refuse").unwrap().assert_count(files * 40)).1,
            mean_seconds(|| {
                _ = source
                    .literal_arguments("refuse", 0)
                    .unwrap()
                    .assert_exactly(["OVERDRAWN"])
            })
            .1,
            mean_seconds(|| {
                source
                    .held_across("ledger", "refuse")
                    .unwrap()
                    .assert_none()
            })
            .1,
        ];
        row(&[&files.to_string(), &seconds.map(span).join(" | ")]);
        seconds.iter().sum::<f64>()
    });
    at_most("Ten times the source", many / few, 12.0);
}

fn module(number: usize) -> String {
    let method = |method| {
        format!(
            "fn withdraw{method}(&self, amount: i64) {{
                let left = {{ let mut ledger = self.ledger.lock().unwrap(); *ledger -= amount; *ledger }};
                if left < 0 {{ refuse(\"OVERDRAWN\"); }}
            }}\n"
        )
    };
    let methods: String = (0..40).map(method).collect();
    format!(
        "struct Bank{number} {{ ledger: std::sync::Mutex<i64> }}\nimpl Bank{number} {{\n{methods}}}\n"
    )
}

/// A register whose one call swaps its value.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Register(usize);

impl Model for Register {
    type Call = usize;
    type Reply = usize;

    fn apply(&mut self, value: &usize) -> Effect<Self> {
        Effect::Reply(std::mem::replace(&mut self.0, *value))
    }
}

impl porcupine_rs::Model for Register {
    type State = usize;
    /// The value written, and the one replaced.
    type Op = (usize, usize);
    type Metadata = ();

    fn init() -> usize {
        0
    }

    fn step(state: &usize, &(new, old): &Self::Op) -> (bool, usize) {
        (*state == old, new)
    }
}

fn linearizability() {
    heading(
        "Linearizability: checking one history of a register",
        &["Callers", "Calls", "porcupine-rs", "racelaw", "Ratio"],
    );
    let (mut worst, mut growth) = (f64::MAX, 0.0);
    for callers in [4, 12] {
        let costs = [100, 1_000, 10_000].map(|calls| {
            // Every size has as many calls in all, or the processor would learn the short history by heart.
            let all: Vec<_> = (0..10_000 / calls)
                .map(|seed| swaps(callers, calls, seed))
                .collect();
            let in_turn = |count| all.iter().cycle().take(count as usize);
            let peer = briefly_per_second(|count| {
                in_turn(count)
                    .for_each(|(_, calls)| assert!(porcupine_rs::check_operations(calls)));
            });
            let rate =
                briefly_per_second(|count| in_turn(count).for_each(|(history, _)| history.check()));
            let [theirs, ours] = [peer, rate].map(|rate| span(1.0 / rate));
            row(&[
                &callers.to_string(),
                &whole(calls as u64),
                &theirs,
                &ours,
                &times(rate / peer),
            ]);
            worst = worst.min(rate / peer);
            1.0 / rate
        });
        growth = f64::max(growth, f64::max(costs[1] / costs[0], costs[2] / costs[1]));
    }
    at_least("The worst against porcupine-rs", worst, 1.0);
    at_most("Ten times the calls", growth, 12.0);
}

/// One history in both checkers' forms. A call begins, takes effect and returns in three turns
/// of its caller, and the callers take turns in a random order.
fn swaps(
    callers: usize,
    calls: usize,
    seed: usize,
) -> (History<Register>, Vec<Operation<Register>>) {
    let (history, operations) = (History::new(Register(0)), RefCell::new(Vec::new()));
    let (register, now) = (Cell::new(0), Cell::new(0));
    let call = async |value| {
        let call_time = now.get();
        let swap = async {
            task::yield_now().await;
            let old = register.replace(value);
            task::yield_now().await;
            old
        };
        let old = history.record_async(value, swap).await;
        operations.borrow_mut().push(Operation {
            client_id: None,
            call_time,
            return_time: now.get(),
            op: (value, old),
            metadata: None,
        });
    };
    let mut waiting = (1..=calls).map(|value| Box::pin(call(value)));
    let mut running: Vec<_> = waiting.by_ref().take(callers).collect();
    while !running.is_empty() {
        now.set(now.get() + 1);
        let draw = BuildHasherDefault::<DefaultHasher>::new().hash_one((seed, now.get()));
        let caller = draw as usize % running.len();
        let mut context = Context::from_waker(Waker::noop());
        if running[caller].as_mut().poll(&mut context).is_ready() {
            drop(running.swap_remove(caller));
            running.extend(waiting.next());
        }
    }
    (history.clone(), operations.take())
}
