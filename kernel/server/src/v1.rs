//! The `/ors/v1` dialect: plain JSON, with the session in the path.

use std::sync::Arc;

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Extension, Router};
use episode_kernel::{EpisodeKernel, Json, ResidencyKernel};
use episode_ors::{Brief, Call, Handle, Key, Seams, TOOL_NAME};
use racelaw_seams::Disk;

use crate::dialect::PREFIX;
use crate::envelope::{Payload, required, token_header};
use crate::reply::{Reply, json, object};
use crate::shared::{Served, Shared};

const LONGEST_KEY: usize = 255;

type Interaction<R> = fn(&ResidencyKernel<R>, &str) -> Result<Json, episode_kernel::Refusal>;

pub(crate) fn routes<R: Seams, D: Disk>() -> Router<Arc<Shared<R, D>>> {
    let relay = |interaction: Interaction<R>| {
        post(move |served, session| interact::<R, D>(served, session, interaction))
    };
    let step: Interaction<R> = |kernel, session| kernel.step(session, &Json::Null);
    let under_prefix = [
        ("", get(describe)),
        ("/", get(describe)),
        ("/describe", get(describe)),
        ("/tasks", get(list_tasks)),
        ("/tasks/{task}", get(describe_task)),
        ("/sessions", post(open)),
        ("/sessions/{session}", delete(close)),
        ("/sessions/{session}/call_tool", post(call_tool)),
        ("/sessions/{session}/observe", relay(EpisodeKernel::observe)),
        ("/sessions/{session}/step", relay(step)),
        ("/sessions/{session}/reset", relay(EpisodeKernel::reset)),
    ];
    (under_prefix.into_iter()).fold(Router::new(), |routes, (path, methods)| {
        routes.route(&format!("{PREFIX}{path}"), methods)
    })
}

async fn describe<R: Seams, D: Disk>(served: Served<R, D>) -> Response {
    json(&served.adapter.describe())
}

async fn list_tasks<R: Seams, D: Disk>(served: Served<R, D>) -> Response {
    let tasks = served.adapter.briefs().iter().map(Brief::task_id);
    object([("tasks", Json::array(tasks))])
}

async fn describe_task<R: Seams, D: Disk>(served: Served<R, D>, task: Path<String>) -> Reply {
    Ok(json(&served.adapter.brief(&task)?.in_full()))
}

async fn open<R: Seams, D: Disk>(served: Served<R, D>, body: Extension<Payload>) -> Reply {
    let opened = body.open(&["task_id"], |body| {
        let task_id = required("task_id", body.text("task_id")?.filter(|id| !id.is_empty()))?;
        Ok(object([
            ("session_id", served.adapter.open(task_id)?.as_str().into()),
            ("task_id", task_id.into()),
            ("finished", false.into()),
            ("tool", Json::literal(TOOL_NAME)),
        ]))
    })?;
    Ok((StatusCode::CREATED, opened).into_response())
}

async fn call_tool<R: Seams, D: Disk>(
    served: Served<R, D>,
    Path(session): Path<String>,
    headers: HeaderMap,
    Extension(body): Extension<Payload>,
) -> Reply {
    let key = token_header(&headers, "Idempotency-Key", LONGEST_KEY)?;
    let (_, turn) = body.open(&["tool", "arguments"], |mut body| {
        let call = Call {
            tool: body.take("tool"),
            submission: body.take("arguments"),
            key: key.map_or(Key::None, Key::Given),
        };
        served.adapter.claim(&Handle::Id(session), call)
    })?;
    let output = served.site.take(turn, body.share).await?;
    Ok(json(&output))
}

async fn interact<R: Seams, D: Disk>(
    served: Served<R, D>,
    Path(session): Path<String>,
    interaction: Interaction<R>,
) -> Reply {
    // The kernel's answer is the same whether or not the session exists.
    let _ = served.adapter.touch(&Handle::Id(session.clone()));
    Ok(json(&interaction(served.adapter.kernel(), &session)?))
}

async fn close<R: Seams, D: Disk>(served: Served<R, D>, Path(session): Path<String>) -> Reply {
    served.adapter.close(&Handle::Id(session.clone()))?;
    Ok(object([
        ("session_id", session.into()),
        ("closed", true.into()),
    ]))
}
