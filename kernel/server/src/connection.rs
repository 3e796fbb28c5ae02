//! One connection, from its first byte to its close.
//!
//! Invariant: a request gets a reply with a code even if it never becomes
//! whole, and the bytes of a refused one are never read as another.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::Request;
use axum::http::header::TRANSFER_ENCODING;
use axum::response::Response;
use episode_ors::{Code, Refusal, Surface};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tower_service::Service;

use crate::admission::admit;
use crate::dialect::surface_of;
use crate::reply::{closing, finish, parting_words};
use crate::shared::Site;
use crate::watch::{Phase, Watch, Watched};

/// How long a closing connection's input is discarded. Closing over unread
/// bytes resets the connection, and the client would lose its refusal.
const LINGER: Duration = Duration::from_secs(2);
/// The same, once the server is stopping.
const LAST_LINGER: Duration = Duration::from_millis(50);

async fn answer(
    site: &Site,
    mut routes: Router,
    request: Request<Incoming>,
    framed_twice: bool,
) -> Response {
    let (mut head, body) = request.into_parts();
    let surface = surface_of(head.uri.path().as_bytes());
    let admitted = match framed_twice {
        true => Err(Code::BadRequest.because("a body has a length or is chunked, never both")),
        false => admit(site, &head, body).await,
    };
    let Ok(response) = match admitted {
        Ok(payload) => {
            head.extensions.insert(payload);
            routes.call(Request::from_parts(head, Body::empty())).await
        }
        Err(refusal) => Ok(closing(refusal)),
    };
    finish(response, surface)
}

/// Serves requests until the connection ends, and returns the refusal that it is still owed.
async fn converse(site: &Site, routes: &Router, socket: Watched<'_>) -> Option<Refusal> {
    let (watch, limits) = (socket.watch.clone(), &site.limits);
    let service = service_fn(|request: Request<Incoming>| {
        let framed_twice =
            request.headers().contains_key(TRANSFER_ENCODING) && watch.seen().declared_a_length();
        let answering = watch.begin_answer();
        async move {
            let response = answer(site, routes.clone(), request, framed_twice).await;
            // The body owns the guard, so an event stream counts as being answered to its end.
            Ok::<_, Infallible>(response.map(|body| {
                body.map_err(move |error| {
                    let _until_the_body_is_dropped = &answering;
                    error
                })
            }))
        }
    });
    let mut http = http1::Builder::new();
    http.half_close(true).max_header_size(limits.head_bytes);
    let mut connection = pin!(http.serve_connection(TokioIo::new(socket), service));
    let (mut stop, mut timer) = (
        pin!(site.stopping.cancelled()),
        pin!(sleep(limits.idle_time)),
    );
    poll_fn(|context| {
        let stopping = stop.as_mut().poll(context).is_ready();
        if stopping {
            connection.as_mut().graceful_shutdown();
        }
        let ended = connection.as_mut().poll(context);
        let seen = watch.seen();
        if let Poll::Ready(ended) = ended {
            let fault = ended.err().filter(|_| seen.unreadable);
            return Poll::Ready(fault.map(|fault| Code::BadRequest.because(fault)));
        }
        if stopping && seen.is_between_requests() {
            return Poll::Ready(None);
        }
        let Some(deadline) = seen.deadline(limits) else {
            return Poll::Pending;
        };
        if timer.deadline() != deadline {
            timer.as_mut().reset(deadline);
        }
        timer.as_mut().poll(context).map(|()| {
            matches!(seen.phase, Phase::Head { .. }).then(|| {
                let time = limits.head_time;
                Code::RequestTimeout.because(format_args!("a head must arrive within {time:?}"))
            })
        })
    })
    .await
}

async fn hang_up(site: &Site, mut stream: TcpStream, last_words: Option<String>) {
    let linger = match site.stopping.is_cancelled() {
        true => LAST_LINGER,
        false => LINGER,
    };
    let close = async {
        let last_words = last_words.unwrap_or_default();
        stream.write_all(last_words.as_bytes()).await?;
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    // The client is gone or is not listening, and either way there is no more to do.
    let _ = timeout(linger, close).await;
}

pub(crate) async fn serve(site: Arc<Site>, routes: Router, mut stream: TcpStream) {
    if stream.set_nodelay(true).is_err() {
        return;
    }
    let watch = Watch::new();
    let socket = Watched {
        stream: &mut stream,
        watch: watch.clone(),
    };
    let owed = converse(&site, &routes, socket).await;
    let last_words = owed.map(|refusal| parting_words(&refusal, watch.seen().surface()));
    hang_up(&site, stream, last_words).await;
}

pub(crate) async fn turn_away(site: Arc<Site>, stream: TcpStream) {
    let limit = site.limits.connections;
    let refusal = Code::Overloaded.because(format_args!("{limit} connections are open"));
    let last_words = parting_words(&refusal, Surface::Standard);
    hang_up(&site, stream, Some(last_words)).await;
}
