//! What every request passes before it is routed.
//!
//! Invariant: a route sees only a whole body that is within the limits, from a
//! client that is not a web page.

use std::sync::Arc;

use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use episode_ors::{Code, Refusal};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::sync::OwnedSemaphorePermit;

use crate::address::loopback;
use crate::envelope::Payload;
use crate::shared::{Site, stopping};

/// A page can post to loopback, or rebind its own name to it, and candidates' tests run here.
fn refuse_browsers(site: &Site, head: &Parts) -> Result<(), Refusal> {
    if head.headers.contains_key(ORIGIN) {
        return Err(Code::OriginRefused.because("a request with an `Origin` header is refused"));
    }
    let is_local = |host: &[u8]| {
        let authority = Authority::try_from(host)
            .ok()
            .filter(|_| !host.contains(&b'@'));
        authority.is_some_and(|authority| loopback(authority.host()).is_some())
    };
    let mut hosts = head.headers.get_all(HOST).iter();
    if site.on_loopback && !hosts.all(|host| is_local(host.as_bytes())) {
        return Err(Code::OriginRefused.because("`Host` must be localhost or a loopback address"));
    }
    Ok(())
}

async fn read_body(site: &Site, mut body: Incoming) -> Result<Payload, Refusal> {
    let limit = site.limits.body_bytes;
    let too_large = || Code::BodyTooLarge.because(format_args!("a body is at most {limit} bytes"));
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    // Memory is charged as bytes arrive, so a declared length reserves nothing.
    let (mut bytes, mut share) = (Vec::new(), None::<OwnedSemaphorePermit>);
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| Code::BadRequest.because("the body is cut or misframed"))?;
        let Ok(data) = frame.into_data() else {
            continue;
        };
        let fits = |_: &u32| bytes.len() + data.len() <= limit;
        let size = u32::try_from(data.len()).ok().filter(fits);
        let more = (site.memory.clone())
            .try_acquire_many_owned(size.ok_or_else(too_large)?)
            .map_err(|_| Code::Overloaded.because("the server holds too many bodies"))?;
        match &mut share {
            Some(share) => share.merge(more),
            None => share = Some(more),
        }
        bytes.extend_from_slice(&data);
    }
    Ok(Payload {
        bytes: bytes.into(),
        share: Arc::new(share),
    })
}

pub(crate) async fn admit(site: &Site, head: &Parts, body: Incoming) -> Result<Payload, Refusal> {
    refuse_browsers(site, head)?;
    let time = site.limits.body_time;
    tokio::select! {
        biased;
        payload = read_body(site, body) => payload,
        () = site.stopping.cancelled() => Err(stopping()),
        () = tokio::time::sleep(time) => {
            Err(Code::RequestTimeout.because(format_args!("a body must arrive within {time:?}")))
        }
    }
}
