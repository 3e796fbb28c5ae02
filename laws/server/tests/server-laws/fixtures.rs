//! The `retry` package, its frozen submissions, and ways to read replies.

use std::fmt::Debug;
use std::sync::LazyLock;

pub use episode_fixtures::{PACKAGE, RETRY, TASK_ID as FIRST, cases, episode_id, json};
use episode_fixtures::{case, first_task_alone, set};
use episode_kernel::Json;
use episode_ors::{Call, Key, Offer, Surface, TransportError};

pub const SECOND: &str = "task-e4028869e43b55cbfaa0523c7444671229e39a7fdbec6854c543f8acad7e5307";
pub const SURFACES: [Surface; 2] = [Surface::V1, Surface::Standard];

/// The first task, requiring a signal that the law's own verifier answers.
pub static PROBED: LazyLock<Offer> = LazyLock::new(|| {
    let required = Json::array(["patch", "probe", "citations", "finding_completeness"]);
    first_task_with("verifier_plan", "required", required)
});

pub fn offer(split: &str) -> Offer {
    Offer::of(&RETRY, Some(split)).unwrap()
}

/// The first task alone, with one setting changed.
pub fn first_task_with(section: &'static str, key: &'static str, value: Json) -> Offer {
    let catalog = first_task_alone(|task| set(task, &[section, key], value));
    Offer {
        catalog,
        ..offer("all")
    }
}

pub fn submission(name: &str) -> Json {
    case(name)["submission"].clone()
}

pub fn keyed(name: &str, key: &str) -> Call {
    Call::new(submission(name), Key::Given(key.to_owned()))
}

/// The call that earns the whole reward.
pub fn winning() -> Call {
    keyed("correct", "first")
}

/// Another submission, under another key.
pub fn rival() -> Call {
    keyed("no-patch", "second")
}

pub fn keyless(submission: Json) -> Call {
    Call::new(submission, Key::None)
}

pub fn without(mut object: Json, key: &str) -> Json {
    if let Json::Object(members) = &mut object {
        members.remove(key);
    }
    object
}

pub fn keys(object: &Json) -> Vec<&str> {
    object.as_object().expect("an object").keys().collect()
}

/// Requires a refusal with this code, and returns its detail.
#[track_caller]
pub fn refused<T: Debug>(result: Result<T, TransportError>, expected: &str) -> Json {
    match result {
        Err(TransportError::Refused { code, detail, .. }) if code == expected => detail,
        other => panic!("expected {expected}, observed {other:?}"),
    }
}
