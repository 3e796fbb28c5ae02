//! The bounded requests of a session: its open, its proof, its sends and its DELETE.
//!
//! Invariant: making a step touches neither the transport nor the clock. Only polling does, so
//! steps can be made under the lock.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::bounds::within;
use crate::{
    Arguments, Bearer, Bounds, Cause, Fault, Identity, Refusal, Seams, Transport, payload,
};

/// A request that belongs to a session, and not to any one caller.
pub(super) type Step = BoxFuture<'static, Ended>;

/// Where the open leaves the session's handle, so that it outlives the step whatever becomes of that.
pub(super) type Handle<S> = Arc<OnceLock<Arc<S>>>;

/// How a step ended.
pub(super) enum Ended {
    Open(Result<(), Refusal>),
    Proof(Result<(), Refusal>),
    Delete,
}

/// The transport, with the bounds that each request is held to.
pub(crate) struct Dialer<R, T> {
    transport: T,
    bearer: Bearer,
    pub(super) bounds: Bounds,
    clock: PhantomData<R>,
}

impl<R: Seams, T: Transport> Dialer<R, T> {
    pub fn new(transport: T, bearer: Bearer, bounds: Bounds) -> Self {
        Self {
            transport,
            bearer,
            bounds,
            clock: PhantomData,
        }
    }

    pub fn bearer(&self) -> &Bearer {
        &self.bearer
    }

    pub async fn send(
        &self,
        session: &T::Session,
        tool: &str,
        arguments: &Arguments,
    ) -> Result<Value, Fault> {
        let call = self.transport.call(session, tool, arguments);
        within::<R, _>(self.bounds.step, call).await
    }

    pub(super) fn open(self: Arc<Self>, handle: Handle<T::Session>) -> Step {
        Box::pin(async move {
            let session = Arc::new(self.transport.candidate());
            handle.get_or_init(|| session.clone());
            let opened = within::<R, _>(self.bounds.step, self.transport.open(&session)).await;
            let opened = opened.map_err(|fault| self.refusal(fault, Refusal::Unreachable));
            Ended::Open(opened)
        })
    }

    pub(super) fn prove(self: Arc<Self>, session: Arc<T::Session>, expected: Identity) -> Step {
        Box::pin(async move {
            let nothing = Arguments::new();
            Ended::Proof(
                match self.send(&session, "list_permissions", &nothing).await {
                    Ok(result) => self.compare(result, expected),
                    Err(fault) => Err(self.refusal(fault, Refusal::ProofFailed)),
                },
            )
        })
    }

    pub(super) fn delete(self: Arc<Self>, session: Arc<T::Session>) -> Step {
        Box::pin(async move {
            // Nothing more can be done for a session whose DELETE fails.
            let _ = within::<R, _>(self.bounds.teardown, self.transport.delete(&session)).await;
            Ended::Delete
        })
    }

    fn compare(&self, result: Value, expected: Identity) -> Result<(), Refusal> {
        let payload = payload::decode(result, &self.bearer).unwrap_or_default();
        let proven = payload["identity"].as_str().and_then(Identity::normalise);
        let proven = proven.ok_or(Refusal::IdentityMissing)?;
        if proven != expected {
            let proven = self.bearer.redact(proven.as_str());
            return Err(Refusal::IdentityMismatch { expected, proven });
        }
        Ok(())
    }

    fn refusal(&self, fault: Fault, otherwise: fn(Cause) -> Refusal) -> Refusal {
        match fault.cause() {
            Cause::Http(status @ (401 | 403)) => Refusal::Unauthorized {
                status,
                bearer_sent: self.bearer.expose().is_some(),
            },
            cause => otherwise(cause),
        }
    }
}
