//! An adapter on the simulated disk, with the law's own verifier inside its scoring.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use episode_fixtures::judging;
use episode_kernel::bundle::{Outcome, replay_on};
use episode_kernel::{Json, Platform, State, VerifierError, Verifiers};
use episode_ors::{Adapter, Direct, Offer, Seams, Settings, Surface, Transport};
use racelaw::disk::{Action, Operation, SimDisk};
use racelaw::seams::{Disk, Runtime};
use racelaw::{Counter, Gate, Sim};

use crate::fixtures::{PROBED, SURFACES};

pub const OUTPUT: &str = "/kept-private";
pub const IDLE: Duration = Duration::from_secs(60);

fn probing(judge: impl Fn() -> Result<State, VerifierError> + Send + Sync + 'static) -> Verifiers {
    Verifiers::default().with("probe", judging(judge)).unwrap()
}

/// Only its writer looks inside a staging folder, and a bundle in place never changes.
fn is_inside_a_bundle(operation: Operation<'_>) -> bool {
    let depth = operation.path.components().count();
    let staging = operation.path.to_string_lossy().contains("/.tmp-");
    (depth > 3 && operation.action == Action::Read)
        || (staging && operation.action != Action::Rename)
}

/// The last file of a bundle is written: it is staged, and not yet in place.
pub fn ends_staging(operation: Operation<'_>) -> bool {
    operation.action == Action::Write && operation.path.ends_with("subject/src/retry.py")
}

#[derive(Clone)]
pub struct Setup {
    pub offer: Offer,
    pub settings: Settings,
    pub disk: SimDisk,
}

impl Setup {
    pub fn of(offer: Offer) -> Self {
        let mut settings = Settings::new(OUTPUT);
        settings.scoring.platform = Platform::new("linux-x86_64");
        (settings.idle_timeout, settings.owner) = (IDLE, "law".to_owned());
        settings.is_alive = |_| false;
        let disk = SimDisk::new()
            .without_faults()
            .unscheduled(is_inside_a_bundle);
        Self {
            offer,
            settings,
            disk,
        }
    }

    pub fn judging(
        judge: impl Fn() -> Result<State, VerifierError> + Send + Sync + 'static,
    ) -> Self {
        let mut setup = Self::of(PROBED.clone());
        setup.settings.scoring.verifiers = probing(judge);
        setup
    }

    pub fn doing<T>(work: impl Fn() -> T + Send + Sync + 'static) -> Self {
        Self::judging(move || {
            work();
            Ok(State::Pass)
        })
    }

    pub fn counted<R: Runtime>() -> (Self, Counter<R>) {
        let scoring = Counter::<R>::new("scoring");
        let inside = scoring.clone();
        (Self::doing(move || inside.enter()), scoring)
    }

    pub fn gated<R: Runtime>() -> (Self, Gate<R>) {
        let scoring = Gate::<R>::holding_first("scoring");
        let inside = scoring.clone();
        (Self::doing(move || inside.enter()), scoring)
    }

    pub fn intercepting(
        mut self,
        hook: impl Fn(Operation<'_>) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.disk = self.disk.intercepted_by(hook);
        self
    }

    /// Does `work` before each disk operation that `which` picks.
    pub fn before<T>(
        self,
        which: fn(Operation<'_>) -> bool,
        work: impl Fn() -> T + Send + Sync + 'static,
    ) -> Self {
        self.intercepting(move |operation| {
            which(operation).then(&work);
            Ok(())
        })
    }

    /// Holds the first call with its bundle staged until a second is as far, so only their commits race.
    pub fn staging_in_turn(self) -> (Self, Gate) {
        let staged = <Gate>::holding_first("staged");
        let inside = staged.clone();
        (
            self.before(ends_staging, move || {
                if inside.enter() == 2 {
                    inside.open()
                }
            }),
            staged,
        )
    }

    pub fn admit<R: Seams>(&self) -> Arc<Adapter<R, SimDisk>> {
        Adapter::admit(self.offer.clone(), self.settings.clone(), self.disk.clone()).unwrap()
    }

    pub fn first_task(&self) -> &str {
        self.offer.catalog.tasks().next().unwrap().id()
    }

    /// A session on a new adapter, in each dialect in turn.
    pub fn simulate(&self) -> Session {
        let surface = SURFACES[racelaw::choose(2)];
        self.direct(self.admit::<Sim>(), surface)
    }

    pub fn direct<R: Seams>(&self, adapter: Arc<Adapter<R, SimDisk>>, surface: Surface) -> Session {
        Session::open(
            Arc::new(Direct { adapter, surface }),
            surface,
            self.first_task(),
        )
    }
}

/// One session, over any transport.
#[derive(Clone)]
pub struct Session {
    pub link: Arc<dyn Transport>,
    pub surface: Surface,
    pub id: String,
    task_id: String,
}

pub type Submitted = Result<Json, episode_ors::TransportError>;

impl Session {
    pub fn open(link: Arc<dyn Transport>, surface: Surface, task_id: &str) -> Self {
        let (id, task_id) = (link.open(task_id).unwrap(), task_id.to_owned());
        Self {
            link,
            surface,
            id,
            task_id,
        }
    }

    pub fn another(&self) -> Self {
        Self::open(self.link.clone(), self.surface, &self.task_id)
    }

    pub fn submit(&self, call: episode_ors::Call) -> Submitted {
        self.link.submit(&self.id, &call)
    }

    pub fn close(&self) -> Result<(), episode_ors::TransportError> {
        self.link.close(&self.id)
    }

    #[track_caller]
    pub fn spawn<R: Runtime>(
        &self,
        name: &'static str,
        call: episode_ors::Call,
    ) -> R::Handle<Submitted> {
        let session = self.clone();
        R::spawn_named(name, move || session.submit(call))
    }
}

/// Every name in the output folder.
pub fn entries(disk: &SimDisk) -> Vec<String> {
    let listed = disk
        .without_faults()
        .list(OUTPUT.as_ref())
        .unwrap_or_default();
    listed
        .into_iter()
        .map(|(name, _)| name.into_string().unwrap())
        .collect()
}

pub fn stored(disk: &SimDisk, episode_id: &str, file: &str) -> Json {
    let path = Path::new(OUTPUT).join(episode_id).join(file);
    Json::parse(&disk.without_faults().read(&path).unwrap()).unwrap()
}

#[track_caller]
pub fn expect_closed(disk: &SimDisk, episode_id: &str) {
    let bundle = Path::new(OUTPUT).join(episode_id);
    let report = replay_on(
        &disk.without_faults(),
        &bundle,
        &probing(|| Ok(State::Pass)),
    );
    assert!(
        report.outcome == Outcome::Closed,
        "{episode_id} does not replay closed: {}",
        report.to_json()
    );
}
