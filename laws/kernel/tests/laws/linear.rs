//! The kernel against a sequential model of its lifecycle.

use std::sync::{Arc, LazyLock};

use episode_kernel::{
    Case, Catalog, EpisodeKernel, Evidence, Json, Options, ResidencyKernel, RunResult,
    RunnerProfile, SessionId, SessionState, State, Verifier, VerifierError, Verifiers,
};
use racelaw::inputs::proptest::collection::vec;
use racelaw::inputs::proptest::prelude::{Just, Strategy, prop_oneof};
use racelaw::linear::{Effect, History, Model};
use racelaw::{Sim, law, thread};

use crate::fixtures::{only_task, options, requiring};

/// The sessions that are open when the callers begin. Calls name them by number.
const SHARED: usize = 2;
const LIMIT: usize = SHARED + 1;

static WITNESSED: LazyLock<Catalog> = LazyLock::new(|| requiring("witness"));

/// Records each entry into the scoring work. An answer's patch tells it whose
/// work this is, and whether to break down.
struct Witness(History<Lifecycle>);

impl Verifier for Witness {
    fn version(&self) -> &str {
        "witness.v1"
    }

    fn verify(&self, case: &Case<'_>) -> Result<Evidence, VerifierError> {
        let patch = case.patch.expect("every answer has a patch").text();
        let (session, answer) = patch.split_once(' ').unwrap();
        self.0
            .record(Call::Work(session.parse().unwrap()), |_| Reply::Worked);
        match answer {
            "Scorable" => Ok(Evidence::of(State::Pass)),
            _ => Err("the answer cannot be scored".into()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Answer {
    Scorable,
    Unscorable,
    Missing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Call {
    Count,
    Start,
    Look(usize),
    Close(usize),
    Finalize(usize, Answer),
    /// The scoring work. Only the kernel makes it.
    Work(usize),
    /// The second step of a finalize. Only the model makes it.
    Release(usize, Answer),
}

#[derive(Clone, Debug, PartialEq)]
enum Reply {
    Open(usize),
    Started,
    State(&'static str),
    Closed(bool),
    Worked,
    Scored,
    ScoringFailed,
    Refused(&'static str),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Lifecycle {
    shared: [Option<&'static str>; SHARED],
    worked: [bool; SHARED],
    /// Sessions started since, which no call names.
    others: usize,
}

impl Model for Lifecycle {
    type Call = Call;
    type Reply = Reply;

    fn apply(&mut self, call: &Call) -> Effect<Self> {
        let open = self.shared.iter().flatten().count() + self.others;
        let unknown = Reply::Refused("KERNEL_SESSION_UNKNOWN");
        Effect::Reply(match *call {
            Call::Count => Reply::Open(open),
            Call::Start if open == LIMIT => Reply::Refused("SESSION_LIMIT"),
            Call::Start => {
                self.others += 1;
                Reply::Started
            }
            Call::Look(session) => self.shared[session].map_or(unknown, Reply::State),
            Call::Close(session) => match self.shared[session] {
                Some("finalizing") => Reply::Refused("KERNEL_SESSION_BUSY"),
                _ => Reply::Closed(self.shared[session].take().is_some()),
            },
            Call::Finalize(session, answer) => match (self.shared[session], answer) {
                (None, _) => unknown,
                (Some("started"), Answer::Missing) => Reply::Refused("KERNEL_RUN_RESULT_MISSING"),
                (Some("started"), _) => {
                    self.shared[session] = Some("finalizing");
                    return Effect::Then(Call::Release(session, answer));
                }
                _ => Reply::Refused("KERNEL_SESSION_STATE"),
            },
            Call::Work(session)
                if self.shared[session] == Some("finalizing") && !self.worked[session] =>
            {
                self.worked[session] = true;
                Reply::Worked
            }
            Call::Work(_) => Reply::Refused("work needs a claim, and is done once"),
            Call::Release(session, _) if !self.worked[session] => return Effect::Wait,
            Call::Release(session, Answer::Scorable) => {
                self.shared[session] = Some("finalized");
                Reply::Scored
            }
            Call::Release(session, _) => {
                self.shared[session] = Some("finalize_failed");
                Reply::ScoringFailed
            }
        })
    }
}

struct Served {
    kernel: ResidencyKernel<Sim>,
    task: String,
    shared: [SessionId; SHARED],
}

impl Served {
    fn new(history: &History<Lifecycle>) -> Self {
        let options = Options {
            verifiers: Verifiers::default()
                .with("witness", Arc::new(Witness(history.clone())))
                .unwrap(),
            session_limit: LIMIT,
            ..options(RunnerProfile::Submission)
        };
        let kernel = ResidencyKernel::new(&WITNESSED, options).unwrap();
        let task = only_task(&kernel);
        let shared = std::array::from_fn(|_| kernel.start(&task).unwrap());
        Self {
            kernel,
            task,
            shared,
        }
    }

    fn perform(&self, call: Call) -> Reply {
        let Self {
            kernel,
            task,
            shared,
        } = self;
        let reply = match call {
            Call::Count => Ok(Reply::Open(kernel.open_sessions().len())),
            Call::Start => kernel.start(task).map(|_| Reply::Started),
            Call::Look(session) => kernel
                .session(&shared[session])
                .map(|it| Reply::State(it.state().as_str())),
            Call::Close(session) => kernel.close(&shared[session]).map(Reply::Closed),
            Call::Finalize(session, answer) => {
                let patch = Some(format!("{session} {answer:?}"));
                let run = (answer != Answer::Missing)
                    .then(|| RunResult::from_submission(Json::Null, patch));
                match kernel.finalize(&shared[session], run) {
                    Ok(_) => Ok(Reply::Scored),
                    Err(error) => error
                        .refusal()
                        .cloned()
                        .map_or(Ok(Reply::ScoringFailed), Err),
                }
            }
            Call::Work(_) | Call::Release(..) => unreachable!("no caller makes {call:?}"),
        };
        reply.unwrap_or_else(|refusal| Reply::Refused(refusal.code()))
    }
}

fn callers() -> impl Strategy<Value = Vec<Vec<Call>>> {
    let answer = prop_oneof![3 => Just(Answer::Scorable), 2 => Just(Answer::Unscorable), 1 => Just(Answer::Missing)];
    let call = prop_oneof![
        1 => Just(Call::Count),
        2 => Just(Call::Start),
        2 => (0..SHARED).prop_map(Call::Look),
        2 => (0..SHARED).prop_map(Call::Close),
        3 => (0..SHARED, answer).prop_map(|(session, answer)| Call::Finalize(session, answer)),
    ];
    vec(vec(call, 1..4), 2..4)
}

/// Calls made at once on a kernel are answered as if each took effect at one moment,
/// and a finalize at two: its claim before the work, and its release after it.
#[law(L1, inputs = callers(), schedules = 3000)]
fn the_kernel_is_linearizable(callers: Vec<Vec<Call>>) {
    let started = Some(SessionState::Started.as_str());
    let history = &History::new(Lifecycle {
        shared: [started; SHARED],
        worked: [false; SHARED],
        others: 0,
    });
    let served = &Served::new(history);
    thread::scope(|scope| {
        for calls in callers {
            scope.spawn(move || {
                for call in calls {
                    let reply = history.record(call, |&call| served.perform(call));
                    racelaw::sometimes(
                        "a close meets a finalize",
                        reply == Reply::Refused("KERNEL_SESSION_BUSY"),
                    );
                    racelaw::sometimes(
                        "the table fills up",
                        reply == Reply::Refused("SESSION_LIMIT"),
                    );
                    racelaw::sometimes(
                        "a failure is seen",
                        reply == Reply::State("finalize_failed"),
                    );
                }
            });
        }
    });
    history.check();
}
