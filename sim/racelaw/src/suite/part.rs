//! One `#[law]` function, as the macro describes it.

use std::fmt::Debug;

use racelaw_protocol::PartInfo;

use crate::{Explorer, Outcome, Replay, Strategy, Token};

/// The seconds that one run of a law may take, unless it sets `timeout`.
const DEFAULT_TIMEOUT: u64 = 60;

pub struct Part {
    pub id: &'static str,
    pub name: Option<&'static str>,
    pub function: &'static str,
    pub docs: &'static [&'static str],
    pub file: &'static str,
    pub line: u32,
    pub settings: Settings,
    pub body: Body,
    /// Present if the function is generic, simulated and not async.
    pub peers: Option<PeerBodies>,
}

pub enum Body {
    Plain(fn()),
    /// The function takes an input, whose type only these two know.
    Generated {
        run: fn(&Explorer) -> Outcome,
        replay: fn(&Explorer, &Token) -> Replay,
    },
}

inventory::collect!(Part);

pub struct Settings {
    pub once: bool,
    pub prove: bool,
    pub seams_only: bool,
    pub strategy: Strategy,
    pub schedules: Option<u64>,
    pub faults: Option<u32>,
    pub stalls: Option<u32>,
    pub max_steps: Option<u32>,
    pub stack_size: Option<usize>,
    pub timeout: Option<u64>,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        once: false,
        prove: false,
        seams_only: false,
        strategy: Strategy::Auto,
        schedules: None,
        faults: None,
        stalls: None,
        max_steps: None,
        stack_size: None,
        timeout: None,
    };
}

/// The function on each other backend that is built and meets its bounds.
pub struct PeerBodies {
    pub shuttle: Option<fn()>,
    pub loom: Option<fn()>,
    pub threads: Option<fn()>,
}

/// What the macro's probe falls back on where a backend does not meet the bounds.
pub trait NoBody {
    const BODY: Option<fn()> = None;
}

#[diagnostic::on_unimplemented(message = "a law returns `()` or `Result<(), E>`, not `{Self}`")]
pub trait Conclusion {
    #[track_caller]
    fn conclude(self);
}

impl Conclusion for () {
    fn conclude(self) {}
}

impl<E: Debug> Conclusion for Result<(), E> {
    fn conclude(self) {
        if let Err(error) = self {
            panic!("the law returned an error: {error:?}");
        }
    }
}

impl Part {
    pub(super) fn statement(&self) -> String {
        let docs = self.docs.join("\n");
        let lines: Vec<_> = docs.trim().lines().map(str::trim).collect();
        lines.join("\n")
    }

    pub(crate) fn info(&self) -> PartInfo {
        PartInfo {
            name: self.name.map(str::to_owned),
            function: self.function.to_owned(),
            file: self.file.to_owned(),
            line: self.line,
            once: self.settings.once,
            faults: self.settings.faults.unwrap_or(0),
            stalls: self.settings.stalls.unwrap_or(0),
            timeout: self.settings.timeout.unwrap_or(DEFAULT_TIMEOUT),
        }
    }
}
