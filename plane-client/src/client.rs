//! The client's operations.
//!
//! Invariant: a call is sent again only after `Fault::SessionExpired`, which says that it did not
//! run. Every decision about a session is made in `lifecycle`, under the one lock.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::lifecycle::{Call, Dialer, State, Visit};
use crate::{
    Arguments, Bearer, Bounds, Endpoint, Error, Fault, Identity, Refusal, Seams, Transport, payload,
};

/// One proven session to a plane, shared by any number of callers. Clones share it.
///
/// Any of its futures may be dropped. Dropping the last clone without [`close`](Self::close)
/// sends no DELETE.
pub struct Client<R: Seams, T: Transport> {
    shared: Arc<Shared<R, T>>,
}

struct Shared<R: Seams, T: Transport> {
    endpoint: Endpoint,
    dialer: Arc<Dialer<R, T>>,
    state: R::Lock<State<R, T>>,
}

impl<R: Seams, T: Transport> Client<R, T> {
    /// Checks the endpoint and the bearer, and has `transport` make a way to them. Sends nothing.
    pub fn new(
        endpoint: &str,
        bearer: &str,
        bounds: Bounds,
        transport: impl FnOnce(&Endpoint, &Bearer) -> T,
    ) -> Result<Self, Error> {
        let endpoint = Endpoint::parse(endpoint).map_err(Refusal::EndpointRefused)?;
        let bearer = Bearer::new(bearer)?;
        let dialer = Arc::new(Dialer::new(transport(&endpoint, &bearer), bearer, bounds));
        let state = R::lock("client", State::new(dialer.clone()));
        let shared = Arc::new(Shared {
            endpoint,
            dialer,
            state,
        });
        Ok(Self { shared })
    }

    /// The endpoint, in canonical form.
    pub fn endpoint(&self) -> &Endpoint {
        &self.shared.endpoint
    }

    /// Closes any earlier life, opens a session and proves that it acts as `expected`.
    ///
    /// If the plane fails or refuses, the expectation stays, and a later call tries again.
    pub async fn init(&self, expected: &str) -> Result<Identity, Error> {
        let expected = Identity::normalise(expected).ok_or(Refusal::IdentityInvalid)?;
        let (mut barrier, mut armed) = (None, None);
        self.visit()
            .until(|state, caller| {
                if armed.is_none() {
                    let epoch = state.close(caller, &mut barrier)?;
                    match state.arm(caller, epoch, &expected) {
                        Ok(attempt) => armed = Some((epoch, attempt)),
                        Err(overtaken) => return Some(Err(overtaken)),
                    }
                }
                armed.and_then(|(epoch, attempt)| state.outcome(caller, epoch, attempt))
            })
            .await?;
        Ok(expected)
    }

    /// Calls a tool on a proven session, and returns its payload.
    pub async fn call_tool(&self, tool: &str, arguments: &Arguments) -> Result<Value, Error> {
        let payload = self.deliver(tool, arguments).await;
        payload.map_err(|error| error.in_tool(tool))
    }

    /// Calls the tool `list_messages`.
    pub async fn list_messages(&self, arguments: &Arguments) -> Result<Value, Error> {
        self.call_tool("list_messages", arguments).await
    }

    /// Calls the tool `add_message`.
    pub async fn add_message(&self, arguments: &Arguments) -> Result<Value, Error> {
        self.call_tool("add_message", arguments).await
    }

    /// Refuses further calls, and returns once every session's DELETE has ended or timed out.
    pub async fn close(&self) {
        let mut barrier = None;
        self.visit()
            .until(|state, caller| state.close(caller, &mut barrier))
            .await;
    }

    async fn deliver(&self, tool: &str, arguments: &Arguments) -> Result<Value, Error> {
        let dialer = &self.shared.dialer;
        let mut visit = self.visit();
        let mut call = Call::default();
        loop {
            let session = visit
                .until(|state, caller| state.board(caller, &mut call))
                .await?;
            let answer = visit.ride(dialer.send(&session, tool, arguments)).await;
            let faulted = answer.is_err();
            visit
                .until(|state, caller| state.alight(caller, faulted))
                .await;
            match answer {
                Ok(result) => return Ok(payload::decode(result, dialer.bearer())?),
                Err(Fault::Other(cause)) => return Err(Refusal::Ambiguous(cause).into()),
                Err(Fault::SessionExpired) => call.lose_session(),
            }
        }
    }

    fn visit(&self) -> Visit<'_, R, T> {
        Visit::new(&self.shared.state)
    }
}

impl<R: Seams, T: Transport> Clone for Client<R, T> {
    fn clone(&self) -> Self {
        let shared = self.shared.clone();
        Self { shared }
    }
}

impl<R: Seams, T: Transport> fmt::Debug for Client<R, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("endpoint", &self.endpoint().as_str())
            .field("bearer", self.shared.dialer.bearer())
            .finish_non_exhaustive()
    }
}
