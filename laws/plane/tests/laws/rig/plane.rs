//! A plane that follows a script, and counts.
//!
//! Invariant: a request is counted, and has its effect, when it arrives. A gate or a delay holds
//! back only the answer. All state is behind one of racelaw's locks, so a proof covers it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use plane_client::{Arguments, Fault};
use racelaw::sync::{RwLock, RwLockWriteGuard};
use racelaw::{Gate, expect_eq, time};
use serde_json::{Value, json};

use super::{Reply, Request, Route};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Open,
    Proof,
    Call,
    Delete,
}

/// What the plane does with one request.
pub enum Act {
    Serve,
    /// Fails without running anything.
    Refuse(Fault),
    /// Runs the request, and then fails.
    CommitThen(Fault),
    /// Runs the request, and gives this in place of its answer.
    Answer(Value),
}

enum Wait {
    Gate(Gate),
    Span(Duration),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub opens: usize,
    proofs: usize,
    deletes: usize,
    sends: usize,
    commits: usize,
    pub deletes_ended: usize,
}

#[derive(Clone)]
pub struct Plane(Arc<RwLock<State>>);

#[derive(Default)]
struct State {
    identity: &'static str,
    sessionless: bool,
    issued: u64,
    open: BTreeSet<u64>,
    script: Vec<(Kind, Act, Option<Wait>)>,
    counts: Counts,
    /// Who wrote each message, and its subject.
    messages: Vec<(&'static str, Value)>,
    /// Requests in the order that they were answered.
    answered: Vec<(Kind, u64)>,
}

pub fn structured(payload: Value) -> Value {
    Value::from_iter([("structuredContent", payload), ("content", json!([]))])
}

pub fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

pub fn tool_error(text: &str) -> Value {
    json!({"isError": true, "content": [{"type": "text", "text": text}]})
}

impl Plane {
    pub fn new() -> Self {
        let state = State {
            identity: "@ada",
            ..State::default()
        };
        Self(Arc::new(RwLock::named("plane", state)))
    }

    #[track_caller]
    fn state(&self) -> RwLockWriteGuard<'_, State> {
        self.0
            .write()
            .expect("nothing panics under the plane's lock")
    }

    /// Sets the identity that proofs give from now on.
    pub fn say(&self, identity: &'static str) {
        self.state().identity = identity;
    }

    /// Issues no session ids from now on.
    pub fn go_sessionless(&self) {
        self.state().sessionless = true;
    }

    /// Forgets every session, so that each gets a 404.
    pub fn restart(&self) {
        self.state().open.clear();
    }

    /// Scripts the next request of this kind that has no script yet.
    pub fn next(&self, kind: Kind, act: Act) {
        self.state().script.push((kind, act, None));
    }

    /// The same, to be served with its answer held until the gate opens.
    #[track_caller]
    pub fn hold(&self, kind: Kind, name: &'static str) -> Gate {
        let gate = <Gate>::holding_all(name);
        let wait = Some(Wait::Gate(gate.clone()));
        self.state().script.push((kind, Act::Serve, wait));
        gate
    }

    /// The same, to be served with its answer late by `span`.
    pub fn delay(&self, kind: Kind, span: Duration) {
        let wait = Some(Wait::Span(span));
        self.state().script.push((kind, Act::Serve, wait));
    }

    /// The counts. Reads commute, so tasks that look add no orders among themselves.
    #[track_caller]
    pub fn counts(&self) -> Counts {
        self.0.read().expect("the lock is never poisoned").counts
    }

    /// Fails unless the counts named in a text such as `"i2 p1 d1"` are as it says.
    #[track_caller]
    pub fn expect(&self, expected: &str) {
        self.counts().expect(expected);
    }

    /// Fails unless the plane has answered exactly these, such as `"Open S1, Proof S1"`.
    #[track_caller]
    pub fn expect_order(&self, expected: &str) {
        let answered = self.state().answered.clone();
        let named = answered.iter().map(|(kind, id)| format!("{kind:?} S{id}"));
        let observed = named.collect::<Vec<_>>().join(", ");
        expect_eq!(observed, expected, "the order of the plane's answers");
    }

    /// The authors of the committed copies of one message.
    pub fn authors(&self, subject: &str) -> Vec<&'static str> {
        let state = self.state();
        let copies = state
            .messages
            .iter()
            .filter(|(_, stored)| stored == subject);
        copies.map(|&(author, _)| author).collect()
    }
}

impl Route for Plane {
    async fn send(&self, request: Request) -> Reply {
        racelaw::note(|| format!("the plane gets {request:?}"));
        let (label, reply, wait) = self.state().arrive(request);
        match wait {
            None => return reply,
            Some(Wait::Gate(gate)) => drop(gate.enter_async().await),
            Some(Wait::Span(span)) => time::sleep(span).await,
        }
        self.state().finish(label);
        reply
    }
}

impl State {
    fn arrive(&mut self, request: Request) -> ((Kind, u64), Reply, Option<Wait>) {
        let (kind, id, count) = match &request {
            Request::Open => (Kind::Open, self.issued + 1, &mut self.counts.opens),
            Request::Call(id, tool, _) if tool == "list_permissions" => {
                (Kind::Proof, id.unwrap_or(0), &mut self.counts.proofs)
            }
            Request::Call(id, ..) => (Kind::Call, id.unwrap_or(0), &mut self.counts.sends),
            Request::Delete(id) => (Kind::Delete, *id, &mut self.counts.deletes),
        };
        *count += 1;
        let cue = self
            .script
            .iter()
            .position(|(scripted, ..)| *scripted == kind);
        let (_, act, wait) = cue.map_or((kind, Act::Serve, None), |cue| self.script.remove(cue));
        let reply = match act {
            Act::Serve => self.serve(request),
            Act::Refuse(fault) => Err(fault),
            Act::CommitThen(fault) => self.serve(request).and(Err(fault)),
            Act::Answer(result) => self.serve(request).and(Ok(result)),
        };
        if wait.is_none() {
            self.finish((kind, id));
        }
        ((kind, id), reply, wait)
    }

    fn finish(&mut self, (kind, id): (Kind, u64)) {
        self.counts.deletes_ended += usize::from(kind == Kind::Delete);
        self.answered.push((kind, id));
    }

    fn serve(&mut self, request: Request) -> Reply {
        match request {
            Request::Open if self.sessionless => Ok(Value::Null),
            Request::Open => {
                self.issued += 1;
                self.open.insert(self.issued);
                Ok(self.issued.into())
            }
            Request::Call(Some(id), ..) | Request::Delete(id) if !self.open.contains(&id) => {
                Err(Fault::SessionExpired)
            }
            Request::Call(id, tool, arguments) => Ok(structured(self.run(id, &tool, arguments))),
            Request::Delete(id) => {
                self.open.remove(&id);
                Ok(Value::Null)
            }
        }
    }

    /// Any tool but the proof and the write answers with what it was asked.
    fn run(&mut self, session: Option<u64>, tool: &str, mut arguments: Arguments) -> Value {
        match tool {
            "list_permissions" => json!({"identity": self.identity}),
            "add_message" => {
                let subject = arguments.remove("subject").unwrap_or_default();
                self.messages.push((self.identity, subject));
                self.counts.commits += 1;
                json!({"session": session})
            }
            _ => json!({"session": session, "tool": tool, "arguments": arguments}),
        }
    }
}

impl Counts {
    #[track_caller]
    pub fn expect(self, expected: &str) {
        let observe = |count: &str| match &count[..1] {
            "i" => format!("i{}", self.opens),
            "p" => format!("p{}", self.proofs),
            "d" => format!("d{}", self.deletes),
            "s" => format!("s{}", self.sends),
            "c" => format!("c{}", self.commits),
            other => panic!("the plane has no count called {other}"),
        };
        let observed = expected
            .split(' ')
            .map(observe)
            .collect::<Vec<_>>()
            .join(" ");
        let legend = "initializes, proofs, DELETEs, sends and committed copies";
        expect_eq!(observed, expected, "the counts of {legend}");
    }

    /// Fails unless every open has been followed by one DELETE that has ended.
    #[track_caller]
    pub fn expect_all_deleted(self) {
        expect_eq!(self.deletes_ended, self.opens, "DELETEs that have ended");
        expect_eq!(self.deletes, self.opens, "DELETEs sent");
    }
}
