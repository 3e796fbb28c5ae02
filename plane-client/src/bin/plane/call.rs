//! `plane call`.
//!
//! Invariant: once the client exists, every way out awaits its close.

use std::pin::pin;

use futures_util::future::{Either, join, select};
use plane_client::Arguments;
use serde_json::Value;

use crate::{Failure, signals};

pub async fn once(
    endpoint: &str,
    bearer: &str,
    identity: &str,
    tool: &str,
    arguments: &Arguments,
) -> Result<Value, Failure> {
    let client = plane_client::http::client(endpoint, bearer)?;
    let signalled = pin!(signals::first()?);
    let work = pin!(async {
        client.init(identity).await?;
        client.call_tool(tool, arguments).await
    });
    let answer = match select(work, signalled).await {
        Either::Left((answer, _)) => answer,
        // The close cuts the work short, and the work's refusal says whether the tool may have run.
        Either::Right(((), work)) => join(client.close(), work).await.1,
    };
    client.close().await;
    Ok(answer?)
}
