//! Generated programs over every primitive: the reduced search must see exactly the
//! outcomes that plain enumeration of a separate model sees, and real threads no others.
//!
//! `PROPTEST_CASES=100000` runs the long form.

mod model;
mod program;
mod run;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use program::{Outcome, Program, programs};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use racelaw::{FailureKind, Verdict};

use crate::bodies::exhaustive;

fn compare(program: Program) -> Result<(), TestCaseError> {
    let seen = Arc::new(Mutex::new(BTreeSet::<Outcome>::new()));
    let (sink, subject) = (seen.clone(), program.clone());
    let outcome = exhaustive()
        .faults(program::FAULTS)
        .max_steps(600)
        // A few in the long form, that try one `RwLock` many times, have millions of orders.
        .schedules(50_000_000)
        .run(move || {
            let outcome = run::run(&subject);
            sink.lock().unwrap().insert(outcome);
        });
    let Some(expected) = model::enumerate(&program) else {
        let kind = outcome.failure().map(racelaw::Failure::kind);
        prop_assert!(
            matches!(kind, Some(FailureKind::Deadlock | FailureKind::Livelock)),
            "the model gets stuck: {outcome}"
        );
        return Ok(());
    };
    prop_assert_eq!(outcome.verdict(), Verdict::Proved, "{}", outcome);
    prop_assert_eq!(&*seen.lock().unwrap(), &expected);
    if program.runs_alike_on_real_threads() {
        let real = run::run(&program);
        prop_assert!(expected.contains(&real), "real threads gave {real:?}");
    }
    Ok(())
}

fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(600, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_reduced_search_sees_exactly_what_enumeration_sees(program in programs()) {
        compare(program)?;
    }
}
