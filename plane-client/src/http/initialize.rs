//! The POST that opens a session.
//!
//! Invariant: the session id is known from the answer's head, whatever becomes of its body. The
//! SDK's own POST gives the id only together with a body that it could read.

use std::io::{self, ErrorKind};

use futures_util::StreamExt;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use rmcp::model::JsonRpcMessage;
use rmcp::transport::common::http_header::{
    EVENT_STREAM_MIME_TYPE as SSE, HEADER_SESSION_ID, JSON_MIME_TYPE as JSON,
};
use rmcp::transport::streamable_http_client::{
    HttpStatusError, StreamableHttpPostResponse as Response,
};
use sse_stream::SseStream;
use tokio_util::bytes::Bytes;

use super::fault::HttpError;

/// The SDK's limit on every other answer.
const LARGEST_ANSWER: usize = 16 << 20;

fn limited(answer: reqwest::Response) -> BoxBody<Bytes, io::Error> {
    let body = Limited::new(reqwest::Body::from(answer), LARGEST_ANSWER);
    let kind = |oversized| match oversized {
        true => ErrorKind::FileTooLarge,
        false => ErrorKind::ConnectionAborted,
    };
    BodyExt::boxed(body.map_err(move |error| kind(error.is::<LengthLimitError>()).into()))
}

/// Sends `request`, and tells `on_id` of the session id before it reads the body.
pub(super) async fn post(
    request: reqwest::RequestBuilder,
    on_id: impl FnOnce(&str),
) -> Result<Response, HttpError> {
    let answer = request
        .header(ACCEPT, [SSE, JSON].join(", "))
        .send()
        .await?;
    let header = |name: &str| answer.headers().get(name)?.to_str().ok();
    let id = header(HEADER_SESSION_ID).inspect(|id| on_id(id));
    let id = id.map(str::to_owned);
    let media_type = header(CONTENT_TYPE.as_str()).and_then(|value| value.split(';').next());
    let media_type = media_type.unwrap_or_default().trim().to_ascii_lowercase();
    let status = answer.status();
    let unusable = || match status.is_success() {
        true => HttpError::UnexpectedServerResponse("no answer".into()),
        false => HttpStatusError::new(status.as_u16(), None).into(),
    };

    let body = limited(answer);
    match (media_type.as_str(), status.as_u16()) {
        (SSE, 200..300) => Ok(Response::Sse(SseStream::new(body).boxed(), id)),
        (JSON, 200..300) => {
            let message = serde_json::from_slice(&body.collect().await?.to_bytes());
            Ok(Response::Json(message.map_err(|_| unusable())?, id))
        }
        // These three say more than any error in their bodies.
        (JSON, code) if !matches!(code, 401 | 403 | 429) => {
            let body = body.collect().await.map_err(|_| unusable())?;
            match serde_json::from_slice(&body.to_bytes()) {
                Ok(error @ JsonRpcMessage::Error(_)) => Ok(Response::Json(error, id)),
                _ => Err(unusable()),
            }
        }
        _ => Err(unusable()),
    }
}
