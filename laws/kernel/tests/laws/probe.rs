//! The probe: an injected verifier through which a law reaches inside the scoring work.

use std::sync::{Arc, LazyLock};

use episode_kernel::{
    Catalog, EpisodeKernel, Options, ResidencyKernel, RunnerProfile, SessionId, State,
    VerifierError, Verifiers,
};
use racelaw::seams::Runtime;
use racelaw::{Counter, Gate};

use crate::fixtures::{Finalized, answer, judging, only_task, options, requiring};

/// Admitted once, and shared by every schedule.
static PROBED: LazyLock<Catalog> = LazyLock::new(|| requiring("probe"));

/// A kernel of one task whose scoring calls a probe, and one session of it.
pub struct Probed<R: Runtime> {
    pub kernel: Arc<ResidencyKernel<R>>,
    pub session: SessionId,
}

impl<R: Runtime> Clone for Probed<R> {
    fn clone(&self) -> Self {
        Self {
            kernel: self.kernel.clone(),
            session: self.session.clone(),
        }
    }
}

impl<R: Runtime> Probed<R> {
    pub fn failing_by(
        work: impl Fn() -> Result<(), VerifierError> + Send + Sync + 'static,
    ) -> Self {
        let verifiers = Verifiers::default()
            .with("probe", judging(move || work().map(|()| State::Pass)))
            .unwrap();
        let options = Options {
            verifiers,
            ..options(RunnerProfile::Submission)
        };
        Self::started(Arc::new(ResidencyKernel::new(&PROBED, options).unwrap()))
    }

    pub fn doing<T>(work: impl Fn() -> T + Send + Sync + 'static) -> Self {
        Self::failing_by(move || {
            work();
            Ok(())
        })
    }

    /// The gate holds the first caller that enters the scoring work.
    pub fn gated() -> (Self, Gate<R>) {
        let scoring = Gate::<R>::holding_first("scoring");
        let inside = scoring.clone();
        (Self::doing(move || inside.enter()), scoring)
    }

    /// Nothing is held: the scheduler alone decides who overlaps.
    pub fn counted() -> (Self, Counter<R>) {
        let scoring = Counter::<R>::new("scoring");
        let inside = scoring.clone();
        (Self::doing(move || inside.enter()), scoring)
    }

    fn started(kernel: Arc<ResidencyKernel<R>>) -> Self {
        Self {
            session: kernel
                .start(&only_task(&*kernel))
                .expect("a session starts"),
            kernel,
        }
    }

    /// A new session of the same task, in the same kernel.
    pub fn another_session(&self) -> Self {
        Self::started(self.kernel.clone())
    }

    pub fn finalize(&self) -> Finalized {
        self.kernel.finalize(&self.session, answer())
    }

    /// Does something to this session on a new thread.
    #[track_caller]
    pub fn spawn<T: Send + 'static>(
        &self,
        name: &'static str,
        call: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> R::Handle<T> {
        let probed = self.clone();
        R::spawn_named(name, move || call(&probed))
    }

    /// The session's state. It fails if the session is gone.
    #[track_caller]
    pub fn state(&self) -> &'static str {
        self.kernel
            .session(&self.session)
            .expect("the session is still open")
            .state()
            .as_str()
    }
}
