//! Whole episodes: their receipts, bundles and replays.
//!
//! Every id here is a literal that another program computed. None is derived by
//! the code under test.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use episode_kernel::bundle::{Outcome, replay};
use episode_kernel::identity::{digest, patch_id};
use episode_kernel::runner::{Agent, SplitRun, run_agent, run_episode, run_one_task};
use episode_kernel::{
    EpisodeKernel, Json, Options, Package, Platform, Publisher, ResidencyKernel, RunnerProfile,
    Toolchain, Verifiers,
};
use racelaw::seams::Real;
use racelaw::{expect_eq, law};

use crate::fixtures::{
    RETRY, Recorded, TASK_ID, answer, case, edit, episode, first_task, kernel, kernel_of,
    only_task, options, published, read_json, requiring, reseal, retry_with_tests, set, subject,
    submission, verifiers,
};
use crate::watched::{DRAWS, LOCKS, Watched};

/// All routes to an episode give one receipt.
#[law(K10, once)]
fn every_route_gives_the_same_frozen_receipt() {
    let local = || options(RunnerProfile::Local);
    for (script, reward, id) in [
        (
            "printf '{}' > finding.json; echo hi",
            Some(0.0),
            "episode-b502f28fc8222737f6ac84c1c6d96f504de09c8247100647cccc1dd5b8290d57",
        ),
        (
            "exit 3",
            None,
            "episode-d2fb71f7e833df096f3b525eb24a7bbceeda790ec199bb74f89c99df83489f82",
        ),
    ] {
        let (agent, kernel) = (
            Agent::new(["/bin/sh", "-c", script]),
            kernel_of(RETRY.catalog(), RunnerProfile::Local),
        );
        let session = kernel.session(&kernel.start(TASK_ID).unwrap()).unwrap();
        let run = run_agent(&agent, session.task().subject(), session.policy()).unwrap();
        let by_hand = kernel.finalize(session.id(), Some(run)).unwrap();
        expect_eq!(
            (by_hand.receipt.reward(), by_hand.receipt.episode_id()),
            (reward, id),
            "the episode of `{script}`"
        );

        let (task, reward) = (
            first_task().document().clone(),
            first_task().reward().clone(),
        );
        let output = tempfile::tempdir().unwrap();
        let split = SplitRun::<Real>::new(RETRY.split("test").unwrap(), local()).unwrap();
        let in_split = split
            .outcomes(&agent, &Publisher::<Real>::new(Real, output.path()))
            .next()
            .unwrap();
        for (route, episode) in [
            ("`run_episode`", run_episode(&kernel, TASK_ID, &agent)),
            (
                "`run_one_task`",
                run_one_task(task, reward, subject(), local(), &agent),
            ),
            ("a split", in_split.episode),
        ] {
            let receipt = episode.unwrap().receipt.document().canonical();
            expect_eq!(
                receipt,
                by_hand.receipt.document().canonical(),
                "the receipt from {route}"
            );
        }
    }
}

/// A published episode replays to its own receipt.
#[law(K11, once)]
fn a_bundle_replays_closed_and_a_forged_one_does_not() {
    let after = |name: &str, forge: &dyn Fn(&Path)| {
        let (_output, bundle) = published(&episode(&kernel(), TASK_ID, submission(name)));
        let id = case(name)["receipt"]["episode_id"].as_str();
        expect_eq!(
            bundle.file_name().unwrap().to_str(),
            id,
            "the bundle's name"
        );
        forge(&bundle);
        replay(&bundle, &Verifiers::default()).outcome
    };
    let stale = case("stale-patch")["submission"]["patch"].as_str().unwrap();
    let edit_patch =
        |bundle: &Path| fs::write(bundle.join("evidence/candidate.patch"), stale).unwrap();
    let reseal_patch = |bundle: &Path| {
        edit_patch(bundle);
        reseal(bundle, |receipt| {
            set(receipt, &["outputs", "patch_id"], patch_id(stale))
        });
    };
    let raise_reward = |bundle: &Path| reseal(bundle, |receipt| receipt.with("reward", 1.0));
    // This forgery agrees with itself throughout, so only running the verifier shows it.
    let forge_evidence = |bundle: &Path| {
        let evidence = bundle.join("evidence/verifiers/patch.json");
        edit(&evidence, |evidence| evidence.with("state", "pass"));
        reseal(bundle, |receipt| {
            let receipt = set(
                receipt,
                &["verification_evidence", "patch", "digest"],
                digest(&read_json(&evidence)),
            );
            set(receipt, &["verification", "patch"], "pass").with("reward", 1.0)
        });
    };

    expect_eq!(
        after("correct", &|_| ()),
        Outcome::Closed,
        "the bundle as published"
    );
    expect_eq!(
        after("stale-patch", &|bundle| reseal(bundle, |same| same)),
        Outcome::Closed,
        "a bundle resealed unchanged"
    );
    expect_eq!(
        after("correct", &edit_patch),
        Outcome::Mismatch,
        "an edited patch"
    );
    expect_eq!(
        after("correct", &reseal_patch),
        Outcome::Mismatch,
        "an edited patch, with all ids resealed"
    );
    expect_eq!(
        after("stale-patch", &raise_reward),
        Outcome::Mismatch,
        "a raised reward, with all ids resealed"
    );
    expect_eq!(
        after("stale-patch", &forge_evidence),
        Outcome::Mismatch,
        "a raised reward, with its evidence forged too"
    );
}

/// An invalid configuration opens a session, runs nothing and still has a receipt.
#[law(K13, once)]
fn a_required_signal_with_no_verifier_runs_no_agent() {
    let kernel = kernel_of(&requiring("identity"), RunnerProfile::Local);
    let task = only_task(&kernel);
    let session = kernel.start(&task).expect("the session opens");
    let described = format!(
        r#"{{"kernel_version":"traaviis.episode-kernel.v1","runnable":false,"session_id":"{session}","state":"started","substrate_profile":"residency.repository.v1","task_id":"{task}"}}"#
    );
    expect_eq!(
        kernel.session(&session).unwrap().describe().canonical(),
        described,
        "the session"
    );

    let folder = tempfile::tempdir().unwrap();
    let marker = folder.path().join("marker");
    let agent = Agent::new(["/bin/sh", "-c", r#"echo > "$0""#, marker.to_str().unwrap()]);
    let run = run_episode(&kernel, &task, &agent).unwrap();
    assert!(!marker.exists(), "the agent was run");
    assert!(run.artifacts.is_none(), "the episode has artifacts");
    let id = "episode-968c133bbe5758564583bcd880b8114486e894daca225bd951a726612392ce8c";
    expect_eq!(
        (run.receipt.reward(), run.receipt.episode_id()),
        (None, id),
        "the episode"
    );

    run_episode(
        &kernel_of(RETRY.catalog(), RunnerProfile::Local),
        TASK_ID,
        &agent,
    )
    .unwrap();
    assert!(
        marker.exists(),
        "the agent leaves no marker even when it is run"
    );
}

/// One kernel serves a whole environment, one session per task.
#[law(K14, once)]
fn a_split_runs_through_one_kernel() {
    racelaw::require_program("python3");
    let ((folder, _), output, again) = (
        retry_with_tests(),
        tempfile::tempdir().unwrap(),
        tempfile::tempdir().unwrap(),
    );
    let copies = tempfile::tempdir().unwrap();
    tempfile::env::override_temp_dir(copies.path()).unwrap();

    let correct = &case("correct")["submission"];
    let result = Json::object([("finding", correct["finding"].clone())]).canonical();
    let hand_in = r#"printf %s "$0" > finding.json; printf %s "$1" > fix.patch"#;
    let agent = Agent::new([
        "/bin/sh",
        "-c",
        hand_in,
        &result,
        correct["patch"].as_str().unwrap(),
    ]);
    let processes = Arc::new(Recorded::default());
    let options = Options {
        verifiers: verifiers().running_on(processes.clone()),
        ..options(RunnerProfile::Local)
    };
    let split = SplitRun::<Watched>::new(
        Package::open(folder.path()).unwrap().split("all").unwrap(),
        options,
    )
    .unwrap();
    let outcomes: Vec<_> = split
        .outcomes(&agent, &Publisher::<Real>::new(Real, output.path()))
        .collect();

    let tables = LOCKS
        .lock()
        .unwrap()
        .iter()
        .filter(|name| **name == "sessions")
        .count();
    expect_eq!(
        tables,
        1,
        "the kernels that were built, counted by their session tables"
    );
    let sessions = DRAWS.lock().unwrap().clone();
    assert!(
        matches!(&sessions[..], [first, second] if first != second),
        "two distinct sessions, not {sessions:?}"
    );
    expect_eq!(split.kernel().open_sessions(), [], "the sessions left open");
    let suites = processes
        .commands()
        .iter()
        .filter(|command| command.contains("may_retry"))
        .count();
    expect_eq!(
        (outcomes.len(), suites),
        (2, 4),
        "tasks, and runs of the suite"
    );

    // A run of the suite that went round the process seam would still need a working copy.
    File::open(copies.path())
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    for outcome in outcomes {
        let run = outcome.episode.unwrap();
        expect_eq!(
            run.receipt.document()["verification"]["tests"].as_str(),
            Some("pass"),
            "the signal `tests`"
        );
        outcome
            .bundle
            .expect("it has a bundle")
            .expect("it is published");
        for root in [&again, &output] {
            Publisher::<Real>::new(Real, root.path())
                .publish(&run)
                .unwrap();
        }
    }
    let untouched =
        fs::metadata(copies.path()).unwrap().modified().unwrap() == SystemTime::UNIX_EPOCH;
    assert!(
        untouched,
        "publishing made a working copy, so it ran the suite again"
    );
}

/// Receipts equal frozen values, on any host.
#[law(K27, once)]
fn submissions_give_their_frozen_receipts() {
    for (name, id) in [
        (
            "correct",
            "episode-fc95da2b6bc89ac58e42ab152007953546693e310c6c0e2ca800988427477f0b",
        ),
        (
            "no-patch",
            "episode-8300f94f35b1a3e76a84b36e34a326671f20ae2227e3ee6d9da4b831b262c521",
        ),
        (
            "wrong-quote",
            "episode-84558c67122b3a86b8c4928bbb3952e07b546551a6f20014b5ebf585601fa5cb",
        ),
        (
            "stale-patch",
            "episode-2f65482647c8df14258db26d792c992428696a140abda528375da413b77599ae",
        ),
        (
            "empty",
            "episode-c4265ba2356c1aef851c5e3147882d67637ef7453bc94a409f72113513b4b5bc",
        ),
    ] {
        let receipt = &episode(&kernel(), TASK_ID, submission(name)).receipt;
        expect_eq!(
            receipt.document().canonical(),
            case(name)["receipt"].canonical(),
            "the receipt of `{name}`"
        );
        expect_eq!(receipt.episode_id(), id, "the id of `{name}`");
    }

    // The frozen label may be this host's own, so try one that is no host's.
    let elsewhere = Options {
        platform: Platform::new("nowhere-none"),
        ..options(RunnerProfile::Submission)
    };
    let run = episode(
        &ResidencyKernel::<Real>::new(RETRY.catalog(), elsewhere).unwrap(),
        TASK_ID,
        answer(),
    );
    let sealed = run.receipt.document()["execution_facts"]["platform"].canonical();
    expect_eq!(
        sealed,
        r#"{"arch":"none","os":"nowhere"}"#,
        "the platform that is sealed"
    );
}

#[law(K27, part = "tests", once)]
fn tested_submissions_give_their_frozen_receipts_twice() {
    racelaw::require_program("python3");
    let (folder, task) = retry_with_tests();
    for _ in 0..2 {
        let options = Options {
            toolchain: Some(Toolchain::default()),
            verifiers: verifiers(),
            ..options(RunnerProfile::Submission)
        };
        let replaying = options.verifiers.clone();
        let kernel =
            ResidencyKernel::<Real>::new(Package::open(folder.path()).unwrap().catalog(), options)
                .unwrap();
        for (name, reward, id) in [
            (
                "correct",
                1.0,
                "episode-be4a7a7e38df823798c759ca8cfa49b246158aad73a0796adfeac7bde133ce37",
            ),
            (
                "no-patch",
                0.4,
                "episode-cc2ea30e0bef5ac6ef0287b3c1c6910eabed579cd7396e02ec49936bf27ebc4c",
            ),
        ] {
            let run = episode(&kernel, &task, submission(name));
            expect_eq!(
                (run.receipt.reward(), run.receipt.episode_id()),
                (Some(reward), id),
                "the episode of `{name}`"
            );
            expect_eq!(
                replay(&published(&run).1, &replaying).outcome,
                Outcome::Closed,
                "its replay"
            );
        }
    }
}
