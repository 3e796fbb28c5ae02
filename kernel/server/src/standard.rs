//! The Open Reward Standard: the session in a header, and calls as event streams.

use std::sync::Arc;

use axum::extract::{Path, Request};
use axum::http::HeaderMap;
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Extension, Router};
use episode_kernel::Json;
use episode_ors::{
    Adapter, Brief, Call, Code, Handle, Key, Reason, Refusal, Seams, random_token, tool,
};
use racelaw_seams::Disk;

use crate::envelope::{Envelope, Payload, required, token_header};
use crate::events::{at_once, ending, event, of_call};
use crate::reply::{Reply, json, object};
use crate::shared::{Served, Shared};

/// The name of the one environment.
pub const ENVIRONMENT: &str = "residency";

const SESSION_HEADER: &str = "X-Session-ID";
const LONGEST_SID: usize = 128;
/// The client may send this key with any body. It is never read.
const SECRETS: &str = "secrets";

pub(crate) fn routes<R: Seams, D: Disk>() -> Router<Arc<Shared<R, D>>> {
    let environments = async || json(&Json::array([ENVIRONMENT]));
    Router::new()
        .route("/{environment}/splits", get(splits))
        .route("/{environment}/tools", get(async || tools()))
        .route("/{environment}/tasks", post(tasks))
        .route("/{environment}/num_tasks", post(num_tasks))
        .route("/{environment}/task", post(task))
        .route("/{environment}/task_range", post(task_range))
        .route("/{environment}/prompt", get(prompt))
        .route("/{environment}/task_tools", get(task_tools))
        .route("/{environment}/call", post(call))
        .route_layer(from_fn(in_environment))
        .route("/health", get(async || healthy()))
        .route("/list_environments", get(environments))
        .route("/create_session", post(create_session::<R>))
        .route("/create", post(create))
        .route("/ping", post(ping))
        .route("/delete", post(delete))
        .route("/delete_session", post(delete))
}

fn require_environment(name: &str) -> Result<(), Refusal> {
    match name.eq_ignore_ascii_case(ENVIRONMENT) {
        true => Ok(()),
        false => Err(Code::NotFound.because(format_args!("the environment is `{ENVIRONMENT}`"))),
    }
}

async fn in_environment(name: Path<String>, request: Request, next: Next) -> Reply {
    require_environment(&name)?;
    Ok(next.run(request).await)
}

fn session(headers: &HeaderMap) -> Result<Handle, Refusal> {
    let sid = token_header(headers, SESSION_HEADER, LONGEST_SID)?;
    Ok(Handle::Alias(required(SESSION_HEADER, sid)?))
}

fn healthy() -> Response {
    object([("status", Json::literal("ok"))])
}

fn tools() -> Response {
    object([("tools", Json::array([tool()]))])
}

/// The tasks of the split that `body` names.
fn split<'a, R: Seams, D: Disk>(
    adapter: &'a Adapter<R, D>,
    body: &Envelope,
) -> Result<&'a [Brief], Refusal> {
    let served = adapter.split();
    match required("split", body.text("split")?)? == served {
        true => Ok(adapter.briefs()),
        false => Err(Code::BadRequest.because(format_args!("the split served is {served:?}"))),
    }
}

/// A negative index counts from the end. It is `None` before the start.
fn position(index: i64, count: usize) -> Option<usize> {
    let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
    match index < 0 {
        true => count.checked_sub(distance),
        false => Some(distance),
    }
}

fn indexed<'a>(briefs: &'a [Brief], body: &Envelope) -> Result<&'a Brief, Refusal> {
    let (index, count) = (required("index", body.integer("index")?)?, briefs.len());
    let brief = position(index, count).and_then(|at| briefs.get(at));
    brief.ok_or_else(|| Code::BadRequest.because(format_args!("the split has {count} tasks")))
}

fn summaries(briefs: &[Brief]) -> Json {
    Json::array(briefs.iter().map(Brief::summary))
}

async fn splits<R: Seams, D: Disk>(served: Served<R, D>) -> Response {
    let name = served.adapter.split();
    let kind = match name {
        "train" | "test" => name,
        _ => "validation",
    };
    let split = Json::object([("name", name.into()), ("type", kind.into())]);
    json(&Json::array([split]))
}

async fn tasks<R: Seams, D: Disk>(served: Served<R, D>, body: Extension<Payload>) -> Reply {
    let briefs = body.open(&["split", SECRETS], |body| split(&served.adapter, &body))?;
    Ok(object([
        ("tasks", summaries(briefs)),
        ("env_name", Json::literal(ENVIRONMENT)),
    ]))
}

async fn num_tasks<R: Seams, D: Disk>(served: Served<R, D>, body: Extension<Payload>) -> Reply {
    let briefs = body.open(&["split", SECRETS], |body| split(&served.adapter, &body))?;
    Ok(object([("num_tasks", briefs.len().into())]))
}

async fn task<R: Seams, D: Disk>(served: Served<R, D>, body: Extension<Payload>) -> Reply {
    let brief = body.open(&["split", "index", SECRETS], |body| {
        indexed(split(&served.adapter, &body)?, &body)
    })?;
    Ok(object([("task", brief.summary())]))
}

async fn task_range<R: Seams, D: Disk>(served: Served<R, D>, body: Extension<Payload>) -> Reply {
    let briefs = body.open(&["split", "start", "stop", SECRETS], |body| {
        let briefs = split(&served.adapter, &body)?;
        let clamped = |index| position(index, briefs.len()).map_or(0, |at| at.min(briefs.len()));
        let start = body.integer("start")?.map_or(0, clamped);
        let stop = body.integer("stop")?.map_or(briefs.len(), clamped);
        Ok(briefs.get(start..stop).unwrap_or_default())
    })?;
    Ok(object([("tasks", summaries(briefs))]))
}

/// It stores nothing, because the client asks for one around every read of the catalog.
async fn create_session<R: Seams>() -> Response {
    at_once(event("task_id", &random_token::<R>()) + &event("end", ""))
}

async fn create<R: Seams, D: Disk>(
    served: Served<R, D>,
    headers: HeaderMap,
    body: Extension<Payload>,
) -> Reply {
    let (adapter, session) = (&served.adapter, session(&headers)?);
    let keys = ["env_name", "task_spec", "split", "index", SECRETS];
    body.open(&keys, |mut body| {
        body.text("env_name")?.map_or(Ok(()), require_environment)?;
        let spec = body.take("task_spec");
        let by_index = body.text("split")?.is_some() || body.integer("index")?.is_some();
        let task_id = match (!spec.is_null(), by_index) {
            (true, false) => required("task_spec.task_id", spec["task_id"].as_str())?,
            (false, true) => indexed(split(adapter, &body)?, &body)?.task_id(),
            _ => return Err(Code::BadRequest.because("give `task_spec`, or `split` and `index`")),
        };
        adapter.open_as(session.as_str(), task_id)
    })?;
    Ok(object([("sid", session.as_str().into())]))
}

async fn ping<R: Seams, D: Disk>(served: Served<R, D>, headers: HeaderMap) -> Reply {
    served.adapter.touch(&session(&headers)?)?;
    Ok(healthy())
}

async fn prompt<R: Seams, D: Disk>(served: Served<R, D>, headers: HeaderMap) -> Reply {
    let brief = served.adapter.touch(&session(&headers)?)?;
    Ok(json(&Json::array([Json::object([
        ("type", Json::literal("text")),
        ("text", brief.prompt().into()),
        ("detail", Json::Null),
    ])])))
}

async fn task_tools<R: Seams, D: Disk>(served: Served<R, D>, headers: HeaderMap) -> Reply {
    served.adapter.touch(&session(&headers)?)?;
    Ok(tools())
}

async fn call<R: Seams, D: Disk>(
    served: Served<R, D>,
    headers: HeaderMap,
    Extension(body): Extension<Payload>,
) -> Reply {
    let (adapter, session) = (&served.adapter, session(&headers)?);
    let claimed = body.open(&["name", "input", "task_id", SECRETS], |mut body| {
        if let Some(call_id) = body.text("task_id")? {
            let turn = adapter.resume(&session, call_id)?;
            return Ok(turn.map(|turn| (call_id.to_owned(), turn)));
        }
        let call = Call {
            tool: body.take("name"),
            submission: body.take("input"),
            key: Key::Content,
        };
        adapter.claim(&session, call).map(Some)
    });
    match claimed {
        Ok(Some((call_id, turn))) => {
            let outcome = served.site.take(turn, body.share);
            Ok(of_call(&call_id, outcome, served.site.limits.ping_interval))
        }
        Ok(None) => Ok(at_once(event("error", "unknown task_id"))),
        Err(refusal) => match refusal.reason() {
            Reason::Own(Code::BadRequest | Code::SessionUnknown) => Err(refusal.into()),
            _ => Ok(at_once(ending(Err(refusal)))),
        },
    }
}

async fn delete<R: Seams, D: Disk>(served: Served<R, D>, headers: HeaderMap) -> Reply {
    let session = session(&headers)?;
    served.adapter.abandon(&session);
    Ok(object([("sid", session.as_str().into())]))
}
