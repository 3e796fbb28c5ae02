//! Seven common concurrency bugs, each in a buggy and a fixed form.
//!
//! `cargo run -p races -- cache` shows one failure and its fix. With no name it shows all.

mod cache;
mod close;
mod election;
mod lease;
mod marker;
mod pool;
mod wal;

use std::process::ExitCode;
use std::time::Instant;

use racelaw::{Explorer, Outcome};

/// Which version of an example's code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Buggy,
    Fixed,
}

/// An example's name, and the search that puts it to the test.
type Example = (&'static str, fn(Form) -> Outcome);

const EXAMPLES: [Example; 7] = [
    ("cache", |form| {
        Explorer::new().run(move || cache::law(form))
    }),
    ("pool", |form| Explorer::new().run(move || pool::law(form))),
    ("close", |form| {
        Explorer::new().run(move || close::law(form))
    }),
    ("marker", |form| {
        Explorer::new().run(move || marker::law(form))
    }),
    ("lease", |form| {
        Explorer::new().stalls(1).run(move || lease::law(form))
    }),
    ("wal", |form| {
        Explorer::new().faults(1).run(move || wal::law(form))
    }),
    ("election", |form| {
        Explorer::new().run(move || election::law(form))
    }),
];

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let names = EXAMPLES.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!(
            "there is no example {unknown:?}; there are {}",
            names.join(", ")
        );
        return ExitCode::from(2);
    }
    for (name, search) in EXAMPLES {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            for form in [Form::Buggy, Form::Fixed] {
                let start = Instant::now();
                let outcome = search(form);
                println!(
                    "== {name}, {form:?}, in {:.0?}\n{outcome}\n",
                    start.elapsed()
                );
            }
        }
    }
    ExitCode::SUCCESS
}

#[cfg(test)]
mod tests {
    use racelaw::Verdict;

    use super::*;

    /// How each bug shows, in the order of `EXAMPLES`.
    const SYMPTOMS: [&str; 7] = [
        "runs of the initialiser",
        "a lost wake-up",
        "connections still open",
        "the refresh is still marked",
        "the value of the latest holder",
        "an acknowledged record is gone",
        "two leaders in one term",
    ];

    #[test]
    fn each_bug_is_found_within_a_thousand_schedules() {
        for ((name, search), symptom) in EXAMPLES.into_iter().zip(SYMPTOMS) {
            let outcome = search(Form::Buggy);
            assert_eq!(outcome.verdict(), Verdict::Failed, "{name}: {outcome}");
            assert!(outcome.to_string().contains(symptom), "{name}: {outcome}");
            assert!(outcome.schedules() <= 1_000, "{name}: {outcome}");
        }
    }

    #[test]
    fn each_fix_passes() {
        for (name, search) in EXAMPLES {
            let outcome = search(Form::Fixed);
            let holds = matches!(outcome.verdict(), Verdict::Proved | Verdict::Sampled);
            assert!(holds, "{name}: {outcome}");
        }
    }
}
