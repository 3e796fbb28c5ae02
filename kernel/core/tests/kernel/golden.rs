//! Ids and receipts that other programs have computed.

use episode_kernel::bundle::{Outcome, replay};
use episode_kernel::runner::{Agent, run_episode};
use episode_kernel::{EpisodeKernel, Json, RunnerProfile, Verifiers};

use crate::world::{RETRY, cases, kernel, published, submit};

#[test]
fn each_submission_gives_its_receipt_and_replays() {
    let kernel = kernel(&RETRY, RunnerProfile::Submission);
    assert_eq!(cases().len(), 5);
    for case in cases() {
        let submission: &Json = &case["submission"];
        let episode = submit(
            &kernel,
            submission["finding"].clone(),
            submission["patch"].as_str(),
        );
        assert_eq!(
            episode.receipt.document().canonical(),
            case["receipt"].canonical()
        );
        let (_output, bundle) = published(&episode);
        assert_eq!(
            replay(&bundle, &Verifiers::default()).outcome,
            Outcome::Closed
        );
    }
}

#[test]
fn local_runs_give_their_receipts_and_replay() {
    let kernel = kernel(&RETRY, RunnerProfile::Local);
    for (script, id) in [
        (
            "printf '{}' > finding.json; echo hi",
            "episode-b502f28fc8222737f6ac84c1c6d96f504de09c8247100647cccc1dd5b8290d57",
        ),
        (
            "exit 3",
            "episode-d2fb71f7e833df096f3b525eb24a7bbceeda790ec199bb74f89c99df83489f82",
        ),
    ] {
        let task = &kernel.list_tasks().unwrap()[0];
        let episode = run_episode(&kernel, task, &Agent::new(["/bin/sh", "-c", script])).unwrap();
        assert_eq!(episode.receipt.episode_id(), id);
        let (_output, bundle) = published(&episode);
        assert_eq!(
            replay(&bundle, &Verifiers::default()).outcome,
            Outcome::Closed
        );
    }
}
