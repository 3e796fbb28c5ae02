//! What a client may send.

use episode_kernel::Json;
use episode_ors::{Call, Key, Surface};
use racelaw::law;
use racelaw::seams::Real;

use crate::fixtures::*;
use crate::rig::{Setup, entries};
use crate::web::{Web, expect_refusal};

const FIELD: &str = "ORS_SUBMISSION_FIELD";

/// Requires both dialects to refuse each submission, and the one that has details to give this one.
#[track_caller]
fn expect_refused(code: &str, submissions: impl IntoIterator<Item = (Json, Json)>) {
    let web = Web::retry("all");
    let [plain, streamed] = web.sessions();
    for (submission, detail) in submissions {
        assert_eq!(
            refused(plain.submit(keyless(submission.clone())), code),
            detail
        );
        refused(streamed.submit(keyless(submission)), code);
    }
}

fn field_detail(fault: &'static str, keys: &[&str]) -> Json {
    json(r#"{"allowed": ["submission_version", "finding", "patch"]}"#)
        .with(fault, Json::array(keys.to_vec()))
}

/// A submission has exactly three keys, and either half may be null.
#[law(O4, once)]
fn either_half_may_be_null_and_neither_absent() {
    let web = Web::retry("all");
    for half in ["finding", "patch"] {
        for session in web.sessions() {
            session
                .submit(keyless(submission("correct").with(half, Json::Null)))
                .unwrap();
        }
    }
    let lacking = |keys: &[&str]| {
        (
            keys.iter().copied().fold(submission("correct"), without),
            field_detail("missing", keys),
        )
    };
    expect_refused(
        FIELD,
        [&["finding"][..], &["patch"], &["finding", "patch"]].map(lacking),
    );
}

/// Each server-owned key is refused as forbidden.
#[law(O5, once)]
fn server_owned_keys_are_forbidden() {
    let owned = "episode_id execution_facts exit_code policy_violations reward run_result status \
        timed_out trace trace_id validity verification verifier_versions";
    let claiming = |key: &'static str| {
        (
            submission("correct").with(key, 1.0).with("other", 1.0),
            field_detail("forbidden", &[key]),
        )
    };
    expect_refused(FIELD, owned.split(' ').map(claiming));
}

/// Any other extra key is refused as unknown.
#[law(O6, once)]
fn other_keys_are_unknown() {
    let adding = |key: &'static str| {
        (
            submission("correct").with(key, 1.0),
            field_detail("unknown", &[key]),
        )
    };
    expect_refused(FIELD, ["reward_override", "Patch", ""].map(adding));
}

/// The version is checked before keys and types.
#[law(O7, once)]
fn the_version_is_checked_first() {
    let unversioned = without(submission("correct"), "submission_version");
    let others = [
        "null",
        r#""""#,
        r#""traaviis.remote-submission.v2""#,
        r#""traaviis.remote-submission.v10""#,
        "1",
        "{}",
    ];
    let versioned = others.map(|version| {
        unversioned
            .clone()
            .with("submission_version", json(version))
    });
    let each = versioned
        .into_iter()
        .chain([unversioned])
        .flat_map(|submission| {
            let detail = json(r#"{"expected": "traaviis.remote-submission.v1"}"#)
                .with("got", submission["submission_version"].clone());
            [
                submission.clone().with("reward", 1.0),
                submission.clone().with("patch", 1.0),
                submission,
            ]
            .map(|one| (one, detail.clone()))
        });
    expect_refused("ORS_SUBMISSION_VERSION", each);
}

/// Malformed input gets a typed refusal, never a panic, 500 or dropped connection.
#[law(O8, once)]
fn malformed_input_is_refused_by_name() {
    expect_refused(
        "ORS_SUBMISSION_MALFORMED",
        ["null", "[]", "1", r#""text""#].map(|text| (json(text), json("{}"))),
    );
    let mistyped = |(field, value): (&'static str, &str)| {
        (
            submission("correct").with(field, json(value)),
            json("{}").with("field", field),
        )
    };
    expect_refused(
        "ORS_SUBMISSION_TYPE",
        [("finding", "[]"), ("patch", "{}")].map(mistyped),
    );

    let web = Web::retry("all");
    let [plain, streamed] = web.sessions();
    let deep = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let values = [
        r#"{"a": 1, "a": 2}"#,
        "NaN",
        "-Infinity",
        "1e999",
        r#""\ud800""#,
        &deep(64),
        &deep(100_000),
        r#"1, "extra": 1"#,
        "1} {",
    ];
    let routes = [
        (
            format!("POST /ors/v1/sessions/{}/call_tool", plain.id),
            "arguments",
        ),
        ("POST /residency/call".to_owned(), "input"),
    ];
    for (line, key) in routes {
        let bodies = values.map(|value| format!(r#"{{"{key}": {value}}}"#).into_bytes());
        for body in bodies
            .into_iter()
            .chain([&b"[]"[..], b"7", b"{", b"{\"\xff\": 1}"].map(Vec::from))
        {
            expect_refusal(
                web.send(&line, &[("X-Session-ID", &streamed.id)], body),
                400,
                "ORS_BAD_REQUEST",
            );
        }
    }
    for key in ["", "two words", &"k".repeat(256)] {
        refused(plain.submit(keyed("correct", key)), "ORS_BAD_REQUEST");
    }
    for session in [plain, streamed] {
        session.submit(winning()).unwrap();
    }
}

/// A client's run result never reaches the kernel, and a refusal costs nothing.
#[law(O9, once)]
fn a_refusal_leaves_the_session_open() {
    for surface in [Surface::V1, Surface::Standard] {
        let (setup, scoring) = Setup::counted::<Real>();
        let web = Web::serve(setup);
        let session = web.session(surface);
        let forged = submission("empty").with("run_result", json(r#"{"exit_code": 0}"#));
        refused(
            session.submit(Call::new(forged, Key::Given("forged".into()))),
            FIELD,
        );
        scoring.expect_entries(0);
        assert!(entries(&web.setup.disk).is_empty());
        assert_eq!(
            session.submit(winning()).unwrap()["finished"],
            Json::Bool(true)
        );
        scoring.expect_entries(1);
    }
}
