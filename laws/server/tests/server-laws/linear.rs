//! The adapter against a sequential model of one session.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use episode_kernel::{Case, Evidence, Json, State, Verifier, VerifierError, Verifiers};
use episode_ors::{Adapter, Handle, Key, Settings, submission};
use racelaw::disk::{Action, SimDisk};
use racelaw::inputs::proptest::collection::vec;
use racelaw::inputs::proptest::prelude::{Just, Strategy, any, prop_oneof};
use racelaw::linear::{Effect, History, Model};
use racelaw::{Sim, law, sometimes, thread};

use crate::fixtures::PROBED;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Answer {
    /// Its episode has the status `ok`.
    Sound,
    /// Its episode has the status `error`, which tells the two apart in a reply.
    Unjudged,
    /// The verifier breaks down on it.
    Unscorable,
    Malformed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Call {
    Count,
    Close,
    /// With a key or none.
    Submit(Option<u8>, Answer),
    /// The scoring work. Only the adapter makes it.
    Work,
    /// The rename that publishes an episode. Only the adapter makes it.
    Publish,
    /// The second step of a submit that has work to do. Only the model makes it.
    Settle,
    /// The second step of a repeat, which waits for this attempt. Only the model makes it.
    Share(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Reply {
    Live(usize),
    Closed,
    Worked,
    Finished(Answer),
    Refused(&'static str),
}

const PUBLISH_FAILED: Reply = Reply::Refused("ORS_PUBLISH_FAILED");
const SCORING_FAILED: Reply = Reply::Refused("ORS_SCORING_FAILED");
const BUSY: Reply = Reply::Refused("ORS_SESSION_BUSY");

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Session {
    closed: bool,
    winner: Option<(Option<u8>, Answer)>,
    working: bool,
    scored: bool,
    /// The attempt under way has come to its rename.
    renamed: bool,
    /// How each attempt ended.
    attempts: Vec<Reply>,
    next_publication_fails: bool,
}

impl Session {
    fn submit(&mut self, key: Option<u8>, answer: Answer) -> Effect<Self> {
        let same_key = key.is_some() && self.winner.is_some_and(|(won, _)| won == key);
        let repeats = same_key && self.winner == Some((key, answer));
        Effect::Reply(match self.attempts.last() {
            _ if self.closed => Reply::Refused("ORS_SESSION_UNKNOWN"),
            _ if answer == Answer::Malformed => Reply::Refused("ORS_SUBMISSION_MALFORMED"),
            _ if repeats && self.working => return Effect::Then(Call::Share(self.attempts.len())),
            Some(stored) if repeats && *stored != PUBLISH_FAILED => stored.clone(),
            _ if repeats || self.winner.is_none() => {
                (self.winner, self.working) = (Some((key, answer)), true);
                return Effect::Then(Call::Settle);
            }
            _ if same_key => Reply::Refused("ORS_KEY_REUSED"),
            _ if self.working => BUSY,
            Some(Reply::Finished(_)) => Reply::Refused("ORS_SESSION_FINISHED"),
            _ => Reply::Refused("ORS_SESSION_FAILED"),
        })
    }

    fn settle(&mut self) -> Reply {
        let reply = match self.winner.expect("only a winner settles") {
            (_, Answer::Unscorable) => SCORING_FAILED,
            _ if std::mem::take(&mut self.next_publication_fails) => PUBLISH_FAILED,
            (_, answer) => Reply::Finished(answer),
        };
        (self.working, self.renamed) = (false, false);
        self.attempts.push(reply.clone());
        reply
    }
}

impl Model for Session {
    type Call = Call;
    type Reply = Reply;

    fn apply(&mut self, call: &Call) -> Effect<Self> {
        let is_unscorable = matches!(self.winner, Some((_, Answer::Unscorable)));
        Effect::Reply(match *call {
            Call::Count => Reply::Live(usize::from(!self.closed)),
            Call::Close if self.working => BUSY,
            Call::Close => {
                self.closed = true;
                Reply::Closed
            }
            Call::Submit(key, answer) => return self.submit(key, answer),
            Call::Work if self.working && !self.scored => {
                self.scored = true;
                Reply::Worked
            }
            Call::Publish if self.working && self.scored && !self.renamed => {
                self.renamed = true;
                Reply::Worked
            }
            Call::Work | Call::Publish => Reply::Refused("work needs a claim, and is done once"),
            Call::Settle if self.renamed || self.scored && is_unscorable => self.settle(),
            Call::Share(attempt) if attempt < self.attempts.len() => self.attempts[attempt].clone(),
            Call::Settle | Call::Share(_) => return Effect::Wait,
        })
    }
}

/// Records each entry into the scoring work. An answer's patch tells it what to conclude.
struct Witness(History<Session>);

impl Verifier for Witness {
    fn version(&self) -> &str {
        "witness.v1"
    }

    fn verify(&self, case: &Case<'_>) -> Result<Evidence, VerifierError> {
        self.0.record(Call::Work, |_| Reply::Worked);
        match case.patch.expect("every answer has a patch").text() {
            "Sound" => Ok(Evidence::of(State::Pass)),
            "Unjudged" => Ok(Evidence::of(State::Error)),
            _ => Err("the answer cannot be scored".into()),
        }
    }
}

struct Served {
    adapter: Arc<Adapter<Sim, SimDisk>>,
    session: Handle,
}

impl Served {
    fn new(history: &History<Session>, first_publication_fails: bool) -> Self {
        let (serving, fails) = (
            Arc::new(AtomicBool::new(false)),
            AtomicBool::new(first_publication_fails),
        );
        let (is_serving, witness) = (serving.clone(), history.clone());
        // One session has one publication at a time, so the order of disk operations is fixed.
        let disk = SimDisk::new().without_faults().unscheduled(|_| true);
        let disk = disk.intercepted_by(move |operation| {
            if operation.action == Action::Rename && is_serving.load(Ordering::SeqCst) {
                witness.record(Call::Publish, |_| Reply::Worked);
                if fails.swap(false, Ordering::SeqCst) {
                    return Err(io::Error::other("the rename fails"));
                }
            }
            Ok(())
        });
        let mut settings = Settings::new("/episodes");
        settings.owner = "law".to_owned();
        settings.scoring.verifiers = Verifiers::default()
            .with("probe", Arc::new(Witness(history.clone())))
            .unwrap();
        let adapter = Adapter::admit(PROBED.clone(), settings, disk).unwrap();
        serving.store(true, Ordering::SeqCst);
        let session = adapter.open(adapter.briefs()[0].task_id()).unwrap();
        Self { adapter, session }
    }

    fn perform(&self, call: Call) -> Reply {
        let Self { adapter, session } = self;
        let reply = match call {
            Call::Count => Ok(Reply::Live(adapter.live_sessions())),
            Call::Close => adapter.close(session).map(|()| Reply::Closed),
            Call::Submit(key, answer) => {
                let key = key.map_or(Key::None, |key| Key::Given(key.to_string()));
                let submission = match answer {
                    Answer::Malformed => Json::Null,
                    _ => submission(Json::Null, Some(&format!("{answer:?}"))),
                };
                let output = adapter.submit(session, episode_ors::Call::new(submission, key));
                output.map(|output| match output["metadata"]["status"].as_str() {
                    Some("ok") => Reply::Finished(Answer::Sound),
                    _ => Reply::Finished(Answer::Unjudged),
                })
            }
            Call::Work | Call::Publish | Call::Settle | Call::Share(_) => {
                unreachable!("no caller makes {call:?}")
            }
        };
        reply.unwrap_or_else(|refusal| Reply::Refused(refusal.code()))
    }
}

/// Whether the first publication fails, and what each caller does.
fn stories() -> impl Strategy<Value = (bool, Vec<Vec<Call>>)> {
    let key = prop_oneof![4 => Just(Some(1)), 1 => Just(Some(2)), 1 => Just(None)];
    let answer = prop_oneof![
        6 => Just(Answer::Sound),
        2 => Just(Answer::Unjudged),
        1 => Just(Answer::Unscorable),
        1 => Just(Answer::Malformed),
    ];
    let call = prop_oneof![
        1 => Just(Call::Count),
        2 => Just(Call::Close),
        7 => (key, answer).prop_map(|(key, answer)| Call::Submit(key, answer)),
    ];
    (any::<bool>(), vec(vec(call, 1..4), 2..4))
}

/// Has each caller make its calls, shows `observe` each reply, and checks the history.
fn tell(publication_fails: bool, callers: Vec<Vec<Call>>, observe: impl Fn(Call, Reply) + Sync) {
    let history = &History::new(Session {
        next_publication_fails: publication_fails,
        ..Session::default()
    });
    let (served, observe) = (&Served::new(history, publication_fails), &observe);
    thread::scope(|scope| {
        for calls in callers {
            scope.spawn(move || {
                for call in calls {
                    observe(call, history.record(call, |&call| served.perform(call)));
                }
            });
        }
    });
    history.check();
}

/// Calls made at once on a session are answered as if each took effect at one moment,
/// and a submit at two: its claim before the work, and its settlement after it.
#[law(L2, inputs = stories(), schedules = 1000)]
fn the_adapter_is_linearizable((publication_fails, callers): (bool, Vec<Vec<Call>>)) {
    tell(publication_fails, callers, |call, reply| {
        let is_finished = matches!(reply, Reply::Finished(_));
        sometimes(
            "a repeat mends a publication",
            publication_fails && is_finished,
        );
        sometimes(
            "a close meets the work",
            call == Call::Close && reply == BUSY,
        );
        sometimes("scoring fails", reply == SCORING_FAILED);
    });
}

// Random stories seldom come to these two races.
const KEYED: Call = Call::Submit(Some(1), Answer::Sound);

#[law(L2, part = "mending", prove)]
fn a_close_races_the_repeat_that_mends_a_publication() {
    tell(
        true,
        vec![vec![KEYED, KEYED], vec![Call::Close]],
        |_, reply| {
            sometimes(
                "the publication is mended",
                matches!(reply, Reply::Finished(_)),
            );
        },
    );
}

#[law(L2, part = "sharing", prove)]
fn a_repeat_that_shares_the_outcome_can_close_at_once() {
    tell(
        false,
        vec![vec![KEYED], vec![KEYED, Call::Close]],
        |call, reply| {
            assert!(
                call != Call::Close || reply == Reply::Closed,
                "the close got {reply:?}"
            );
        },
    );
}
