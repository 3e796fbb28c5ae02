//! Running a body without the engine, and telling how it ended.

use std::any::Any;
use std::panic::{self, PanicHookInfo};
use std::sync::{Mutex, PoisonError};
use std::thread;

use racelaw_protocol::{Failure, PartResult, Verdict};

use super::{Body, Part, worker};
use crate::kit::observe;
use crate::kit::skip::{self, Skipped};

/// The message and the place of the latest panic. A payload does not carry its place.
static LATEST: Mutex<Option<(String, String)>> = Mutex::new(None);

/// Runs a `once` part.
pub(super) fn once(part: &Part) -> PartResult {
    let law = thread::current().id();
    prepare(move |message, place| {
        if thread::current().id() != law {
            eprintln!("a thread panicked at {place}: {message}");
        }
    });
    worker::count_run();
    let Body::Plain(body) = part.body else {
        unreachable!("#[law] refuses `inputs` with `once`")
    };
    match panic::catch_unwind(body) {
        Ok(()) => held(PartResult::new(Verdict::Passed)),
        Err(payload) => unwound(payload.as_ref()),
    }
}

/// Starts keeping what the engine would keep. `inspect` sees each panic's message and place.
pub(crate) fn prepare(inspect: impl Fn(&str, &str) + Send + Sync + 'static) {
    observe::open_ledger();
    panic::set_hook(Box::new(move |panic: &PanicHookInfo<'_>| {
        let message = message(panic.payload());
        let place = panic
            .location()
            .map(|at| format!("{}:{}", at.file(), at.line()));
        let place = place.unwrap_or_default();
        inspect(&message, &place);
        *LATEST.lock().unwrap_or_else(PoisonError::into_inner) = Some((message, place));
    }));
}

/// The result of a body that returned every time: `result`, unless it skipped or
/// a situation that it declared never happened.
pub(crate) fn held(result: PartResult) -> PartResult {
    match skip::take_reason() {
        Some(reason) => PartResult::because(Verdict::Skipped, reason),
        None => observe::settle(result),
    }
}

/// The result of a body that unwound with `payload`.
pub(crate) fn unwound(payload: &(dyn Any + Send)) -> PartResult {
    if payload.is::<Skipped>() {
        return PartResult::because(Verdict::Skipped, skip::take_reason().unwrap_or_default());
    }
    let message = message(payload);
    let latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner).take();
    let place = latest
        .filter(|(said, _)| *said == message)
        .map(|(_, place)| place);
    PartResult::failed(Failure::unscheduled("panic", message, place))
}

fn message(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
    text.unwrap_or("a panic with no message").to_owned()
}
