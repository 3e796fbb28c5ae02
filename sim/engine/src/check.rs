//! A search inside a plain `#[test]`: it panics with the failure, and says how to replay it.

use std::cell::Cell;
use std::sync::Arc;
use std::{env, thread};

use crate::{Explorer, Failure, Replay, Token, Verdict};

const REPLAY: &str = "RACELAW_REPLAY";
const SEED: &str = "RACELAW_SEED";
const SCHEDULES: &str = "RACELAW_SCHEDULES";
const BREAK_AT: &str = "RACELAW_BREAK_AT";

thread_local! {
    /// A test may make several checks, so a token names its own by their order.
    static CHECKS_MADE: Cell<u32> = const { Cell::new(0) };
}

#[track_caller]
fn setting<T: std::str::FromStr<Err: std::fmt::Display>>(name: &str) -> Option<T> {
    let text = env::var(name).ok().filter(|text| !text.trim().is_empty())?;
    match text.trim().parse() {
        Ok(value) => Some(value),
        Err(error) => panic!("{name}: {error}"),
    }
}

fn with_command(failure: &Failure, token: &Token) -> String {
    let package = env::var("CARGO_PKG_NAME")
        .map(|name| format!(" -p {name}"))
        .unwrap_or_default();
    let test = thread::current()
        .name()
        .filter(|&name| name != "main")
        .map(|name| format!(" -- --exact {name}"));
    format!(
        "{failure}\n\nreplay this schedule:\n  {REPLAY}={token} cargo test{package}{}\n",
        test.unwrap_or_default()
    )
}

impl Explorer {
    /// Searches as [`run`](Self::run) does, for use in a `#[test]`.
    ///
    /// If `RACELAW_REPLAY` holds a token that this check printed, that schedule is run first.
    /// `RACELAW_BREAK_AT` then names a step at which to stop in a debugger.
    /// `RACELAW_SEED` and `RACELAW_SCHEDULES` stand in for a seed and a budget that were not set.
    ///
    /// # Panics
    /// If the verdict is failed or inconclusive, or if the replay fails or diverges.
    #[track_caller]
    pub fn check(&self, body: impl Fn() + Send + Sync + 'static) {
        let ordinal = CHECKS_MADE.replace(CHECKS_MADE.get().wrapping_add(1));
        let label = if ordinal == 0 {
            Vec::new()
        } else {
            ordinal.to_string().into_bytes()
        };
        let body = Arc::new(body);
        if let Some(token) = setting::<Token>(REPLAY).filter(|token| token.input() == label) {
            let explorer = setting(BREAK_AT)
                .into_iter()
                .fold(self.clone(), Self::break_at);
            let body = body.clone();
            match explorer.replay(&token, move || body()) {
                Replay::Reproduced(failure) => panic!("{}", with_command(&failure, &token)),
                Replay::Diverged(divergence) => panic!("{divergence}"),
                // One schedule that passes is no reason to pass the test.
                Replay::Passed => {}
            }
        }
        let mut explorer = self.clone();
        explorer.seed = self.seed.or_else(|| setting(SEED));
        explorer.schedules = self.schedules.or_else(|| setting(SCHEDULES));
        let outcome = explorer.run(move || body());
        if let Some(failure) = outcome.failure() {
            panic!(
                "{}",
                with_command(failure, &failure.token().clone().with_input(label))
            );
        }
        assert!(outcome.verdict() != Verdict::Inconclusive, "{outcome}");
    }
}
