//! Replies and refusals as HTTP.
//!
//! Invariant: every failure, the router's own included, leaves as JSON with a code.

use axum::body::Body;
use axum::http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use episode_kernel::{Code as Relayed, Json, KernelCode};
use episode_ors::{Code, Reason, Refusal, Surface};

const JSON: HeaderValue = HeaderValue::from_static("application/json");

pub(crate) type Reply = Result<Response, Refused>;

/// A refusal on its way to [`finish`], which knows the dialect to write it in.
#[derive(Clone)]
pub(crate) struct Refused(pub Refusal);

impl<E: Into<Refusal>> From<E> for Refused {
    fn from(refusal: E) -> Self {
        Self(refusal.into())
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let mut response = Response::default();
        response.extensions_mut().insert(self);
        response
    }
}

pub(crate) fn json(value: &Json) -> Response {
    ([(CONTENT_TYPE, JSON)], Body::from(value.canonical())).into_response()
}

/// An object of these members.
pub(crate) fn object<const N: usize>(members: [(&'static str, Json); N]) -> Response {
    json(&Json::object(members))
}

fn status(refusal: &Refusal) -> StatusCode {
    let code = match refusal.reason() {
        Reason::Own(code) => code,
        Reason::Relayed(Relayed::Kernel(KernelCode::TaskUnknown)) => return StatusCode::NOT_FOUND,
        Reason::Relayed(Relayed::Kernel(KernelCode::OperationUnsupported)) => {
            return StatusCode::NOT_IMPLEMENTED;
        }
        Reason::Relayed(_) => return StatusCode::INTERNAL_SERVER_ERROR,
    };
    match code {
        Code::SubmissionMalformed
        | Code::SubmissionVersion
        | Code::SubmissionField
        | Code::SubmissionType
        | Code::BadRequest => StatusCode::BAD_REQUEST,
        Code::OriginRefused => StatusCode::FORBIDDEN,
        Code::NotFound | Code::ToolUnknown | Code::SessionUnknown => StatusCode::NOT_FOUND,
        Code::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        Code::RequestTimeout => StatusCode::REQUEST_TIMEOUT,
        Code::BodyTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::SessionBusy | Code::SessionFinished | Code::SessionFailed => StatusCode::CONFLICT,
        Code::KeyReused => StatusCode::UNPROCESSABLE_ENTITY,
        Code::Overloaded => StatusCode::SERVICE_UNAVAILABLE,
        Code::ScoringFailed
        | Code::PublishFailed
        | Code::OutputRequired
        | Code::OutputUnwritable
        | Code::RemoteBindRefused
        | Code::NoEvidence => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

fn body(refusal: &Refusal, surface: Surface) -> String {
    let body = Json::object([("error", refusal.to_json())]);
    match surface {
        Surface::V1 => body.canonical(),
        Surface::Standard => body.with("detail", refusal.to_string()).canonical(),
    }
}

fn routers_refusal(status: StatusCode) -> Option<Refusal> {
    Some(match status {
        _ if status.is_success() => return None,
        StatusCode::NOT_FOUND => Code::NotFound.because("there is no such path"),
        StatusCode::METHOD_NOT_ALLOWED => {
            Code::MethodNotAllowed.because("this path takes another method")
        }
        _ => Code::BadRequest.because("the path cannot be read"),
    })
}

/// Writes out a response's refusal, if it has one.
pub(crate) fn finish(mut response: Response, surface: Surface) -> Response {
    let ours = response.extensions_mut().remove().map(|Refused(ours)| ours);
    let Some(refusal) = ours.or_else(|| routers_refusal(response.status())) else {
        return response;
    };
    *response.status_mut() = status(&refusal);
    *response.body_mut() = body(&refusal, surface).into();
    let headers = response.headers_mut();
    headers.remove(CONTENT_LENGTH);
    headers.insert(CONTENT_TYPE, JSON);
    if refusal.reason() == Reason::Own(Code::Overloaded) {
        headers.insert(RETRY_AFTER, HeaderValue::from(1));
    }
    response
}

/// The refusal of a request whose body may be unread, so that nothing can follow it.
pub(crate) fn closing(refusal: Refusal) -> Response {
    ([(CONNECTION, "close")], Refused(refusal)).into_response()
}

/// The bytes of a refusal on a connection that never had a whole request.
pub(crate) fn parting_words(refusal: &Refusal, surface: Surface) -> String {
    let (status, body) = (status(refusal), body(refusal, surface));
    let retry = match status {
        StatusCode::SERVICE_UNAVAILABLE => "retry-after: 1\r\n",
        _ => "",
    };
    format!(
        "HTTP/1.1 {status}\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\
         connection: close\r\n{retry}\r\n{body}",
        body.len()
    )
}
