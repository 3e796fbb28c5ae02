//! `tracing` events as lines of a trace.
//!
//! Invariant: every event is formatted in every schedule. Formatting runs the user's code,
//! which may take steps, so doing it only while explaining would change the schedule.

use std::fmt::{Debug, Write};
use std::sync::LazyLock;

use tracing_core::dispatcher::{self, DefaultGuard, Dispatch};
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Event, Field, Interest, Metadata, Subscriber};

struct Notes;

/// Sends this thread's events to the trace until the guard is dropped.
pub(super) fn capture() -> DefaultGuard {
    // While a process has one dispatcher, `tracing` lets whichever thread first reaches
    // an event turn it off for all. With two it asks each.
    static DISPATCHERS: LazyLock<[Dispatch; 2]> =
        LazyLock::new(|| [Notes, Notes].map(Dispatch::new));
    dispatcher::set_default(&DISPATCHERS[0])
}

impl Subscriber for Notes {
    fn register_callsite(&self, _: &'static Metadata<'static>) -> Interest {
        Interest::sometimes()
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event()
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = event.metadata().level().to_string();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            // A value that fails to format leaves what it wrote.
            let _ = match field.name() {
                "message" => write!(line, " {value:?}"),
                name => write!(line, " {name}={value:?}"),
            };
        });
        super::Context::write_down(|| line, |log| &mut log.notes);
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
