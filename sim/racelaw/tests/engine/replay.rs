//! Tokens and replays.

use proptest::prelude::*;
use racelaw::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use racelaw::{Explorer, Replay, Token, TokenError};

use crate::bodies::*;

/// Of `lost_update`. Every later release must still read it.
const FORMAT_1: &str = "r1AA4BBQUOAAGBABAAEBGCEQIDgxBaR7Y";

#[test]
fn a_token_reproduces_the_very_same_failure() {
    for body in [lost_update as fn(), opposite_lock_orders] {
        let failure = failure_of(Explorer::new().run(body));
        let token: Token = failure.token().to_string().parse().unwrap();
        let Replay::Reproduced(again) = Explorer::new().replay(&token, body) else {
            panic!("not reproduced")
        };
        assert_eq!(again, failure);
    }
}

#[test]
fn a_stored_token_of_format_1_still_replays() {
    assert!(matches!(
        Explorer::new().replay(&FORMAT_1.parse().unwrap(), lost_update),
        Replay::Reproduced(_)
    ));
}

#[test]
fn a_replay_passes_if_the_steps_are_the_same_and_the_failure_is_gone() {
    let body = |least| {
        move || {
            let counter = AtomicUsize::new(0);
            in_parallel(2, |_| counter.store(counter.load(SeqCst) + 1, SeqCst));
            assert!(counter.load(SeqCst) >= least);
        }
    };
    let failure = failure_of(Explorer::new().run(body(2)));
    assert!(matches!(
        Explorer::new().replay(failure.token(), body(1)),
        Replay::Passed
    ));
}

#[test]
fn a_replay_on_other_code_diverges_at_the_first_step_that_differs() {
    let failure = failure_of(Explorer::new().run(lost_update));
    let first_read = failure
        .steps()
        .iter()
        .find(|step| step.text.starts_with("reads"))
        .unwrap()
        .number;
    let Replay::Diverged(divergence) = Explorer::new().replay(failure.token(), atomic_increments)
    else {
        panic!()
    };
    assert_eq!(divergence.step(), first_read);
    assert!(matches!(
        Explorer::new().replay(failure.token(), || ()),
        Replay::Diverged(_)
    ));
}

#[test]
fn a_token_is_one_short_shell_safe_word() {
    let token = failure_of(Explorer::new().run(lost_update))
        .token()
        .to_string();
    assert!(
        token.len() <= 40
            && token
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
        "{token}"
    );
}

#[test]
fn a_mangled_token_is_refused_with_its_cause() {
    for cut in 2..FORMAT_1.len() {
        assert_eq!(FORMAT_1[..cut].parse::<Token>(), Err(TokenError::Damaged));
        let swapped = if &FORMAT_1[cut..=cut] == "A" {
            "B"
        } else {
            "A"
        };
        let mistyped = format!("{}{swapped}{}", &FORMAT_1[..cut], &FORMAT_1[cut + 1..]);
        assert_eq!(mistyped.parse::<Token>(), Err(TokenError::Damaged));
    }
    assert_eq!("".parse::<Token>(), Err(TokenError::NotAToken));
    assert_eq!(
        "r2AAAA".parse::<Token>(),
        Err(TokenError::UnknownFormat('2'))
    );
    assert_eq!(
        format!(" {FORMAT_1}\r\n").parse::<Token>(),
        FORMAT_1.parse()
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_token_keeps_any_input(input in proptest::collection::vec(any::<u8>(), 0..300)) {
        let token = FORMAT_1.parse::<Token>().unwrap().with_input(input.clone());
        let read: Token = token.to_string().parse().unwrap();
        prop_assert_eq!(read.input(), input);
        prop_assert_eq!(read, token);
    }
}

#[test]
fn a_check_panics_with_the_failure_and_a_command_that_replays_it() {
    racelaw::check(atomic_increments);
    let panic = std::panic::catch_unwind(|| racelaw::check(lost_update)).unwrap_err();
    let text = panic.downcast_ref::<String>().unwrap();
    assert!(
        text.contains("both increments land") && text.contains("RACELAW_REPLAY=r1"),
        "{text}"
    );
}

#[test]
fn check_takes_a_seed_and_a_budget_that_are_not_set_from_the_environment() {
    fn draws_under(explorer: Explorer) -> Vec<Vec<u8>> {
        let draws = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
        let sink = draws.clone();
        explorer
            .strategy(racelaw::Strategy::Random)
            .jobs(1)
            .check(move || {
                let order = Vec::from_iter(racelaw::collections::HashSet::<u8>::from_iter(0..8));
                sink.lock().unwrap().push(order);
            });
        draws.lock().unwrap().clone()
    }
    if std::env::var("RACELAW_SEED").as_deref() == Ok("41") {
        assert_eq!(
            draws_under(Explorer::new()),
            draws_under(Explorer::new().seed(41).schedules(5))
        );
        assert_ne!(
            draws_under(Explorer::new()),
            draws_under(Explorer::new().seed(0))
        );
        return assert_eq!(draws_under(Explorer::new().schedules(3)).len(), 3);
    }
    let again = std::process::Command::new(std::env::current_exe().unwrap())
        .arg("check_takes_a_seed_and_a_budget")
        .envs([("RACELAW_SEED", "41"), ("RACELAW_SCHEDULES", "5")])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&again.stdout);
    assert!(said.contains("ok. 1 passed"), "{said}");
}
