//! The simulated transport, over any route to a plane.

use std::sync::OnceLock;

use plane_client::{Arguments, Fault, Transport};
use serde_json::Value;

#[derive(Clone, Debug)]
pub enum Request {
    Open,
    /// A tool call, with the session id that it carries.
    Call(Option<u64>, String, Arguments),
    Delete(u64),
}

/// A session id for an open, a tool result for a call, and nothing for a DELETE.
pub type Reply = Result<Value, Fault>;

/// A way to get a request to a plane.
pub trait Route: Send + Sync + 'static {
    fn send(&self, request: Request) -> impl Future<Output = Reply> + Send;
}

pub struct Over<R>(pub R);

impl<R: Route> Transport for Over<R> {
    /// The session id. The client's lock orders its one write before every read.
    type Session = OnceLock<u64>;

    fn candidate(&self) -> OnceLock<u64> {
        OnceLock::new()
    }

    async fn open(&self, session: &OnceLock<u64>) -> Result<(), Fault> {
        if let Some(id) = self.0.send(Request::Open).await?.as_u64() {
            session.get_or_init(|| id);
        }
        Ok(())
    }

    async fn call(&self, session: &OnceLock<u64>, tool: &str, arguments: &Arguments) -> Reply {
        let request = Request::Call(session.get().copied(), tool.into(), arguments.clone());
        self.0.send(request).await
    }

    async fn delete(&self, session: &OnceLock<u64>) -> Result<(), Fault> {
        match session.get() {
            Some(&id) => self.0.send(Request::Delete(id)).await.map(drop),
            None => Ok(()),
        }
    }
}
