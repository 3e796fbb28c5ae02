//! One caller's sessions, from start to close.

use std::collections::BTreeSet;
use std::fs;

use episode_kernel::{EpisodeKernel, Json, ResidencyKernel, RunnerProfile, SessionState};
use racelaw::seams::Real;
use racelaw::{expect_eq, law};

use crate::fixtures::{
    RETRY, TASK_ID, answer, episode, files_under, kernel, kernel_of, only_task, options, published,
    refusal, requiring, submission,
};
use crate::probe::Probed;
use crate::watched::{DRAWS, Watched};

/// A session id is a random handle, not a content id.
#[law(K4, once)]
fn session_ids_are_fresh_entropy() {
    let fresh = || {
        ResidencyKernel::<Watched>::new(RETRY.catalog(), options(RunnerProfile::Submission))
            .unwrap()
    };
    let (one, other) = (fresh(), fresh());
    let ids = [&one, &one, &other].map(|kernel| kernel.start(TASK_ID).unwrap().to_string());
    for id in &ids {
        let digits = id.strip_prefix("session-").expect("the prefix");
        assert!(
            digits.len() == 32
                && digits
                    .bytes()
                    .all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f')),
            "{id}"
        );
    }
    expect_eq!(
        BTreeSet::from_iter(&ids).len(),
        3,
        "distinct ids among {ids:?}"
    );
    let drawn: Vec<String> = DRAWS
        .lock()
        .unwrap()
        .iter()
        .map(|digits| format!("session-{digits}"))
        .collect();
    expect_eq!(
        ids.to_vec(),
        drawn,
        "the ids, against the entropy that was drawn"
    );
}

/// No session id reaches an episode.
#[law(K5, once)]
fn neither_the_run_nor_its_bundle_names_a_session() {
    let kernel = kernel();
    let session = kernel.start(TASK_ID).unwrap();
    let run = kernel.finalize(&session, answer()).unwrap();
    let (_output, bundle) = published(&run);

    let mut texts = vec![("the run".to_owned(), format!("{run:?}"))];
    for file in files_under(&bundle) {
        let name = file
            .strip_prefix(bundle.parent().unwrap())
            .unwrap()
            .display();
        texts.push((
            format!("`{name}`"),
            format!("{name} {}", fs::read_to_string(&file).unwrap()),
        ));
    }
    expect_eq!(texts.len(), 17, "the run and the files of its bundle");
    let (prefix, digits) = session.split_at("session-".len());
    for (place, text) in texts {
        assert!(
            !text.contains(prefix) && !text.contains(digits),
            "{place} holds the session's id"
        );
    }
}

/// `close` forgets a session and is idempotent.
#[law(K6, once)]
fn a_closed_session_is_gone() {
    let kernel = kernel();
    let session = kernel.start(TASK_ID).unwrap();
    let closes = [&*session, &*session, "session-made-up"].map(|id| kernel.close(id));
    expect_eq!(
        closes,
        [Ok(true), Ok(false), Ok(false)],
        "closing it, closing it again, and closing nothing"
    );
    expect_eq!(kernel.open_sessions(), [], "the open sessions");
    expect_eq!(
        kernel.session(&session).err().map(|refusal| refusal.code()),
        Some("KERNEL_SESSION_UNKNOWN"),
        "looking it up"
    );
    expect_eq!(
        refusal(&kernel.finalize(&session, answer())).code(),
        "KERNEL_SESSION_UNKNOWN",
        "finalizing it"
    );
}

/// An unknown or finalized session cannot be finalized.
#[law(K7, once)]
fn finalize_needs_a_started_session() {
    let kernel = kernel();
    let unknown = kernel.finalize("session-made-up", answer());
    expect_eq!(
        refusal(&unknown).code(),
        "KERNEL_SESSION_UNKNOWN",
        "an id that was never issued"
    );
    expect_eq!(
        refusal(&unknown).detail().canonical(),
        r#"{"session_id":"session-made-up"}"#,
        "its detail"
    );

    let session = kernel.start(TASK_ID).unwrap();
    kernel.finalize(&session, answer()).unwrap();
    let again = kernel.finalize(&session, answer());
    expect_eq!(
        refusal(&again).code(),
        "KERNEL_SESSION_STATE",
        "a second finalize"
    );
    let detail = format!(r#"{{"session_id":"{session}","state":"finalized"}}"#);
    expect_eq!(refusal(&again).detail().canonical(), detail, "its detail");
}

/// A missing or unexpected run result is refused and costs nothing.
#[law(K8, once)]
fn the_wrong_kind_of_result_leaves_the_session_started() {
    let (runnable, scoring) = Probed::<Real>::counted();
    let not_runnable = kernel_of(&requiring("identity"), RunnerProfile::Submission);
    let idle = not_runnable.start(&only_task(&not_runnable)).unwrap();
    for (kernel, session, wrong, right, code) in [
        (
            &not_runnable,
            &idle,
            answer(),
            None,
            "KERNEL_RUN_RESULT_UNEXPECTED",
        ),
        (
            &*runnable.kernel,
            &runnable.session,
            None,
            answer(),
            "KERNEL_RUN_RESULT_MISSING",
        ),
    ] {
        let refused = kernel.finalize(session, wrong);
        scoring.expect_entries(0);
        expect_eq!(refusal(&refused).code(), code, "the refusal");
        let detail = format!(
            r#"{{"session_id":"{session}","task_id":"{}"}}"#,
            only_task(kernel)
        );
        expect_eq!(refusal(&refused).detail().canonical(), detail, "its detail");
        expect_eq!(
            kernel.session(session).unwrap().state(),
            SessionState::Started,
            "the state after {code}"
        );
        kernel
            .finalize(session, right)
            .expect("the right call still succeeds");
    }
    scoring.expect_entries(1);
}

/// An unknown task opens no session.
#[law(K9, once)]
fn starting_an_unknown_task_leaves_the_table_empty() {
    let kernel = kernel();
    let refusal = kernel
        .start("task-made-up")
        .expect_err("an unknown task is refused");
    expect_eq!(refusal.code(), "KERNEL_TASK_UNKNOWN", "the refusal");
    let detail = Json::object([
        ("task_id", "task-made-up".into()),
        ("known", Json::array(kernel.list_tasks().unwrap())),
    ]);
    expect_eq!(
        refusal.detail().canonical(),
        detail.canonical(),
        "its detail"
    );
    expect_eq!(kernel.open_sessions(), [], "the open sessions");
}

/// Sessions interleave freely.
#[law(K15, once)]
fn three_open_sessions_finalize_in_any_order() {
    let (interleaved, serial) = (kernel(), kernel());
    let tasks = interleaved.list_tasks().unwrap();
    let attempts = [
        (&tasks[0], "correct"),
        (&tasks[1], "no-patch"),
        (&tasks[0], "wrong-quote"),
    ];
    let sessions = attempts.map(|(task, _)| interleaved.start(task).unwrap());
    for at in [2, 0, 1] {
        let (task, name) = attempts[at];
        let run = interleaved
            .finalize(&sessions[at], submission(name))
            .expect("an earlier session is still open");
        expect_eq!(
            run.receipt,
            episode(&serial, task, submission(name)).receipt,
            "the receipt of session {at}"
        );
    }
}
