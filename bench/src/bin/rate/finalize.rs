//! The real kernel over the seams, with three callers that race to finalize one session.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use episode_kernel::{
    EpisodeKernel, Json, Options, Package, ResidencyKernel, RunResult, RunnerProfile,
};
use racelaw::seams::{Join, Runtime};

static RETRY: LazyLock<Package> = LazyLock::new(|| {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/retry/package");
    Package::open(Path::new(folder)).expect("the package opens")
});

/// The winner scores an empty answer, the least work that gives a receipt.
pub fn race<R: Runtime>() {
    let options = Options {
        profile: RunnerProfile::Submission,
        ..Options::default()
    };
    let kernel = Arc::new(ResidencyKernel::<R>::new(RETRY.catalog(), options).unwrap());
    let session = kernel.start(&kernel.list_tasks().unwrap()[0]).unwrap();
    let finalize = move || {
        kernel
            .finalize(&session, Some(RunResult::from_submission(Json::Null, None)))
            .is_ok()
    };

    let others = [R::spawn(finalize.clone()), R::spawn(finalize.clone())];
    let first = finalize();
    let [second, third] = others.map(Join::join);
    assert_eq!(
        [first, second, third]
            .into_iter()
            .filter(|&won| won)
            .count(),
        1
    );
}
