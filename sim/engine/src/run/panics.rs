//! The panic hook: inside a simulation a panic is recorded, not printed.

use std::any::Any;
use std::panic::{self, PanicHookInfo};
use std::sync::Once;

use super::{Context, Ending, signals};
use crate::outcome::Place;
use crate::world::Panic;

/// The payload that unwinds a task whose schedule is over.
pub(super) struct Abandoned;

/// What std says just before it aborts the process.
const FATAL: [&str; 2] = [
    "panic in a destructor during cleanup",
    "panic in a function that cannot unwind",
];

pub(super) fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let outside = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if Context::current()
                .and_then(|context| record(context, info))
                .is_none()
            {
                outside(info);
            }
        }));
    });
}

pub(super) fn message_of(payload: &dyn Any) -> Option<&str> {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| payload.downcast_ref::<&str>().copied())
}

fn lose_task() {
    if let Some(context) = Context::current() {
        context.leak_task();
    }
}

/// Gives `None` for a panic of the engine's own, which holds the state.
fn record(context: &Context, info: &PanicHookInfo<'_>) -> Option<()> {
    let mut state = context.try_state()?;
    let message = message_of(info.payload()).unwrap_or("a panic with no message");
    let (task, steps) = (state.world.current, state.world.steps);
    let earlier = state.world[task].panic.take();
    match earlier {
        Some(mut panic) if FATAL.contains(&message) => {
            panic.message += "\n(this panic cannot unwind, and would abort a real process)";
            state.end(Ending::Panicked(panic));
            drop(state);
            // A task that stopped here would keep std's lock on the hook for good, and the
            // test harness, which takes the hook back as it ends, would hang.
            if !signals::divert_next_abort(lose_task) {
                lose_task();
            }
        }
        _ => {
            let place = info.location().map(Place::from);
            // A panic during the unwinding of an abandoned schedule comes after its last step.
            let steps = steps + u32::from(state.world.abandoned);
            state.world[task].panic = Some(Box::new(Panic {
                task,
                message: message.to_owned(),
                place,
                steps,
            }));
        }
    }
    Some(())
}
