//! The `retry` package, its frozen submissions, and ways to read replies.

use std::fmt::Debug;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use episode_kernel::identity::TASK;
use episode_kernel::{Catalog, Json, Package, Subject};
use episode_ors::{Call, Key, Offer, Surface, TransportError};

pub const PACKAGE: &str = "../../fixtures/retry/package";
pub const FIRST: &str = "task-b047ec847bf1af74676b8c99d845392b4df931eda74c92296f3011785a36b905";
pub const SECOND: &str = "task-e4028869e43b55cbfaa0523c7444671229e39a7fdbec6854c543f8acad7e5307";
pub const SURFACES: [Surface; 2] = [Surface::V1, Surface::Standard];

pub static RETRY: LazyLock<Package> = LazyLock::new(|| Package::open(PACKAGE.as_ref()).unwrap());
static EXPECTED: LazyLock<Json> = LazyLock::new(|| {
    let file = Path::new(PACKAGE).with_file_name("expected.json");
    Json::parse(&fs::read(file).unwrap()).unwrap()
});
/// The first task, requiring a signal that the law's own verifier answers.
pub static PROBED: LazyLock<Offer> = LazyLock::new(|| {
    let required = Json::array(["patch", "probe", "citations", "finding_completeness"]);
    first_task_with("verifier_plan", "required", required)
});

pub fn json(text: &str) -> Json {
    text.parse().expect("the law's own JSON is well formed")
}

pub fn offer(split: &str) -> Offer {
    Offer::of(&RETRY, Some(split)).unwrap()
}

/// The first task alone, with one setting changed.
pub fn first_task_with(section: &'static str, key: &'static str, value: Json) -> Offer {
    let task = RETRY.catalog().task(FIRST).unwrap();
    let changed = task.document()[section].clone().with(key, value);
    let document = TASK.seal(task.document().clone().with(section, changed));
    let subject = task.subject();
    let subject = Subject::new(subject.snapshot().clone(), subject.content().clone());
    let catalog = Catalog::of_one_task(document, task.reward().clone(), subject).unwrap();
    Offer {
        catalog,
        ..offer("all")
    }
}

/// The five frozen submissions, each with its receipt.
pub fn cases() -> &'static [Json] {
    EXPECTED["cases"].as_array().unwrap()
}

pub fn submission(name: &str) -> Json {
    let case = cases()
        .iter()
        .find(|case| case["name"].as_str() == Some(name));
    case.unwrap()["submission"].clone()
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

pub fn episode_id(output: &Json) -> &str {
    output["metadata"]["episode_id"]
        .as_str()
        .expect("an episode id")
}

/// Requires a refusal with this code, and returns its detail.
#[track_caller]
pub fn refused<T: Debug>(result: Result<T, TransportError>, expected: &str) -> Json {
    match result {
        Err(TransportError::Refused { code, detail, .. }) if code == expected => detail,
        other => panic!("expected {expected}, observed {other:?}"),
    }
}
