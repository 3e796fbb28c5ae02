//! Checks that are not searches: questions about source, and linearizability. Neither has a peer here.

use std::fs;

use bench::measure::{mean_seconds, per_second};
use bench::table::{at_most, heading, row, span, times};
use racelaw::linear::{Effect, History, Model};
use racelaw::source::Source;
use racelaw::sync::Mutex;
use racelaw::{Explorer, Strategy, Verdict, thread};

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

/// The floor records the same history and leaves it unchecked.
fn linearizability() {
    heading(
        "Linearizability: time for one schedule",
        &[
            "Callers × calls",
            "Recorded",
            "Recorded and checked",
            "Ratio",
        ],
    );
    let [_, usual, long, _] = [(3, 3), (4, 25), (4, 250), (12, 8)].map(|(callers, calls)| {
        let [floor, checked] = [false, true].map(|check| {
            1.0 / per_second(|schedules| {
                let explorer = Explorer::new()
                    .strategy(Strategy::Random)
                    .jobs(1)
                    .schedules(schedules);
                let outcome = explorer.run(move || swaps(callers, calls, check));
                assert_eq!(
                    (outcome.verdict(), outcome.schedules()),
                    (Verdict::Sampled, schedules),
                    "{outcome}"
                );
            })
        });
        row(&[
            &format!("{callers} × {calls}"),
            &span(floor),
            &span(checked),
            &times(checked / floor),
        ]);
        checked
    });
    at_most("Ten times the calls", long / usual, 12.0);
}

fn swaps(callers: usize, calls: usize, check: bool) {
    let (history, register) = (&History::new(Register(0)), &Mutex::new(0));
    thread::scope(|scope| {
        for caller in 0..callers {
            scope.spawn(move || {
                for call in 1..=calls {
                    history.record(caller * calls + call, |value| {
                        std::mem::replace(&mut *register.lock().unwrap(), *value)
                    });
                }
            });
        }
    });
    if check {
        history.check();
    }
}
