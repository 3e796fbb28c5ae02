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
