//! One session's HTTP traffic, as the SDK is allowed to make it.
//!
//! Invariant: the session id is recorded as soon as an answer shows it, and only
//! [`Line::delete`] sends a DELETE. There is no standing GET, and no request outlives the session.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use racelaw_seams::{Lock, Locks, Real, RealLock};
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, ProtocolVersion, RequestId,
};
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpPostResponse as Response,
};
use sse_stream::Sse;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::fault::{self, HttpError};
use super::initialize;
use crate::{Bearer, Cause, Fault};

type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;

#[derive(Clone)]
pub(super) struct Line(Arc<Shared>);

struct Shared {
    http: reqwest::Client,
    id: OnceLock<Arc<str>>,
    /// The latest failure, for the errors that the SDK passes on with no cause.
    trouble: RealLock<Option<Cause>>,
    life: CancellationToken,
}

impl Line {
    pub fn new(http: reqwest::Client) -> Self {
        Self(Arc::new(Shared {
            http,
            id: OnceLock::new(),
            trouble: Real::lock("trouble", None),
            life: CancellationToken::new(),
        }))
    }

    /// A token that is cancelled when the line is hung up.
    pub fn life(&self) -> CancellationToken {
        self.0.life.child_token()
    }

    pub fn hang_up_on_drop(&self) -> DropGuard {
        self.0.life.clone().drop_guard()
    }

    pub fn take_trouble(&self) -> Option<Cause> {
        if self.0.life.is_cancelled() {
            return Some(Cause::Closed);
        }
        self.0.trouble.lock().take()
    }

    pub async fn delete(
        &self,
        uri: Arc<str>,
        bearer: &Bearer,
        version: &ProtocolVersion,
    ) -> Result<(), Fault> {
        let Some(id) = self.0.id.get().cloned() else {
            return Ok(());
        };
        let version = HeaderValue::from_str(version.as_str()).map_err(|_| fault::MALFORMED)?;
        let headers = Headers::from([(HeaderName::from_static("mcp-protocol-version"), version)]);
        let bearer = bearer.expose().map(str::to_owned);
        let deleted = self.0.http.delete_session(uri, id, bearer, headers).await;
        deleted.map_err(|error| fault::of_request(&error))
    }

    /// Posts what is not a call on a session.
    async fn post_other(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        bearer: Option<String>,
        headers: Headers,
    ) -> Result<Response, HttpError> {
        let http = &self.0.http;
        if !is_initialize(&message) {
            return (http.post_message(uri, message, session, bearer, headers)).await;
        }
        let mut request = http.post(&*uri).headers(headers.into_iter().collect());
        if let Some(bearer) = bearer {
            request = request.bearer_auth(bearer);
        }
        let record = |id: &str| drop(self.0.id.set(id.into()));
        initialize::post(request.json(&message), record).await
    }

    fn note_trouble(&self, cause: Cause) {
        *self.0.trouble.lock() = Some(cause);
    }

    fn watched(&self, events: Events) -> Events {
        let line = self.clone();
        let events = events.inspect_err(move |error| line.note_trouble(fault::of_stream(error)));
        let hung_up = self.0.life.clone().cancelled_owned();
        events.take_until(hung_up).boxed()
    }

    /// Refuses an answer that would leave `request` waiting for ever.
    fn inspect(
        &self,
        request: Option<RequestId>,
        response: Response,
    ) -> Result<Response, HttpError> {
        let answered = match (response, request) {
            (Response::Sse(events, id), _) => Some(Response::Sse(self.watched(events), id)),
            (response, None) => Some(response),
            (response, Some(request)) => Some(response).filter(|it| answers(it, &request)),
        };
        answered.ok_or(HttpError::UnexpectedServerResponse("no answer".into()))
    }
}

fn is_initialize(message: &ClientJsonRpcMessage) -> bool {
    matches!(message, JsonRpcMessage::Request(sent) if matches!(sent.request, ClientRequest::InitializeRequest(_)))
}

fn answers(response: &Response, request: &RequestId) -> bool {
    let id = match response {
        Response::Json(JsonRpcMessage::Response(response), _) => &response.id,
        Response::Json(JsonRpcMessage::Error(error), _) => error.id.as_ref().unwrap_or(request),
        _ => return false,
    };
    // Some servers send a numeric id back as a string, which the SDK allows.
    id == request || id.to_string() == request.to_string()
}

impl StreamableHttpClient for Line {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        bearer: Option<String>,
        headers: Headers,
    ) -> Result<Response, HttpError> {
        let request = match &message {
            JsonRpcMessage::Request(request) => Some(request.id.clone()),
            _ => None,
        };
        // The SDK drops a call's POST when the session ends, but never one of the handshake.
        let is_call = request.is_some() && session.is_some();
        let posted = if is_call {
            let http = &self.0.http;
            (http.post_message(uri, message, session, bearer, headers)).await
        } else {
            let post = Box::pin(self.post_other(uri, message, session, bearer, headers));
            let posted = self.0.life.run_until_cancelled(post).await;
            posted.unwrap_or(Err(HttpError::TransportChannelClosed))
        };
        posted
            .and_then(|response| self.inspect(request, response))
            .inspect_err(|error| self.note_trouble(fault::of_request(error).cause()))
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        bearer: Option<String>,
        headers: Headers,
    ) -> Result<Events, HttpError> {
        // Resuming an answer resends nothing. The client has no use for any other stream.
        if last_event.is_none() {
            return Err(HttpError::ServerDoesNotSupportSse);
        }
        let http = &self.0.http;
        let resumed = http.get_stream(uri, session, last_event, bearer, headers);
        Ok(self.watched(resumed.await?))
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        _: Arc<str>,
        _: Option<String>,
        _: Headers,
    ) -> Result<(), HttpError> {
        Ok(())
    }
}
