//! The adapters, on services in this process and on the client.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;
use plane_client::adapters::{
    Adapters, AdmissionState, CapabilityState, Draft, Limit, Source, Tools, Window,
};
use plane_client::{Arguments, Error, Identity, Refusal};
use racelaw_seams::Real;
use serde_json::{Value, json};

use crate::process::Server;
use crate::serve::connected;

type Answer = fn(&str) -> Result<Value, Refusal>;

#[derive(Clone)]
struct Services(Answer, Arc<Mutex<Vec<Value>>>);

impl Tools for Services {
    fn call<'a>(
        &'a self,
        tool: &'a str,
        arguments: &'a Arguments,
    ) -> BoxFuture<'a, Result<Value, Error>> {
        self.1.lock().unwrap().push(json!([tool, arguments]));
        Box::pin(async move { Ok(self.0(tool)?) })
    }
}

fn bound_to(tools: impl Tools) -> Adapters {
    Adapters::new::<Real>(tools, Identity::normalise("ada").unwrap())
}

/// The adapters, and a way to see the calls that they have made.
fn answering(answer: Answer) -> (Adapters, impl Fn() -> Value) {
    let services = Services(answer, Arc::default());
    let calls = services.1.clone();
    (bound_to(services), move || json!(*calls.lock().unwrap()))
}

fn second(n: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(n)
}

#[tokio::test]
async fn activity_passes_rows_through_as_they_came() {
    let (adapters, calls) = answering(|_| Ok(json!({"messages": [{"odd": 1}, 2]})));
    let activity = adapters.activity(None).await;
    assert_eq!(activity.messages, [json!({"odd": 1}), json!(2)]);
    assert_eq!(activity.capability.state, CapabilityState::Wired);
    assert_eq!(activity.capability.reason, None);
    let query = json!({"box": "all", "status": "all", "limit": 50});
    assert_eq!(calls(), json!([["list_messages", query]]));
}

#[tokio::test]
async fn a_reason_is_cut_to_240_characters() {
    let (adapters, _) = answering(|_| Err(Refusal::ToolError("é".repeat(300))));
    let reason = adapters.activity(None).await.capability.reason.unwrap();
    assert_eq!(reason, format!("tool-error: {}", "é".repeat(228)));
}

#[tokio::test]
async fn compose_sends_once_with_no_sender_and_keeps_the_code() {
    let (adapters, calls) = answering(|_| Err(Refusal::SessionLost));
    let sent = json!({"to": "@bob", "subject": "s", "body": "b", "wakeSuppressed": true});
    let mut typed = sent.clone();
    typed["from"] = json!("@eve");
    let draft: Draft = serde_json::from_value(typed).unwrap();
    assert_eq!(
        adapters.compose(&draft).await.unwrap_err().code(),
        "session-lost"
    );
    assert_eq!(calls(), json!([["add_message", sent]]));
}

#[tokio::test]
async fn catch_up_is_as_good_as_the_histories_that_came() {
    let window = Window::new(second(0), second(1)).unwrap();
    let (both, calls) = answering(|_| Ok(json!([])));
    let wired = both.catch_up(window, "team").await;
    assert_eq!(wired.capability.state, CapabilityState::Wired);
    let (start, end) = ("1970-01-01T00:00:00.000Z", "1970-01-01T00:00:01.000Z");
    let expected = json!([
        ["explore_memory_history", {"windowStart": start, "windowEnd": end, "partition": "team"}],
        ["explore_pull_request_history",
         {"windowStart": start, "windowEnd": end, "resolution": "all_resolved"}],
    ]);
    assert_eq!(calls(), expected);

    let (one, _) = answering(|tool| match tool {
        "explore_memory_history" => Err(Refusal::ToolError("no".into())),
        _ => Ok(json!([7])),
    });
    let degraded = one.catch_up(window, "team").await;
    assert_eq!(degraded.capability.state, CapabilityState::Degraded);
    assert_eq!(
        degraded.memory,
        Source::Unavailable("tool-error: no".into())
    );
    assert_eq!(degraded.pull_requests, Source::Payload(json!([7])));

    let (neither, _) = answering(|_| Err(Refusal::Closed));
    let unavailable = neither.catch_up(window, "team").await;
    assert_eq!(unavailable.capability.state, CapabilityState::Unavailable);
}

#[test]
fn a_window_or_a_limit_out_of_range_cannot_be_made() {
    assert_eq!(Window::new(second(1), second(1)), None);
    assert_eq!(
        Window::new(second(0) - Duration::from_secs(1), second(1)),
        None
    );
    assert_eq!(Window::new(second(0), second(1 << 40)), None);
    assert_eq!([0, 201].map(Limit::new), [None, None]);
}

#[tokio::test]
async fn a_subject_that_is_no_identity_is_not_read() {
    let (adapters, calls) = answering(|_| Ok(json!({"messages": []})));
    let mirror = adapters.mirror("AGENT:*", Limit::default(), 0).await;
    assert_eq!(mirror.admission.state, AdmissionState::Unavailable);
    assert_eq!(calls(), json!([]));
}

#[tokio::test]
async fn the_mirror_pages_through_a_real_inbox_and_is_denied_another() {
    let plane = Server::plane().await;
    let adapters = bound_to(connected(&plane.endpoint).await);
    let draft = Draft {
        to: "@ada".into(),
        ..Draft::default()
    };
    for _ in 0..3 {
        adapters.compose(&draft).await.unwrap();
    }
    let two = Limit::new(2).unwrap();
    for (offset, count, has_more) in [(0, 2, true), (1, 2, false), (3, 0, false)] {
        let mirror = adapters.mirror("ada", two, offset).await;
        assert_eq!(mirror.admission.state, AdmissionState::Granted);
        assert_eq!(mirror.rows.len(), count);
        let page = json!({"limit": 2, "offset": offset, "count": count, "hasMore": has_more});
        assert_eq!(json!(mirror.page), page);
    }
    let denied = json!(adapters.mirror("bob", two, 0).await);
    let admission = json!({"state": "denied", "viewer": "@ada", "subject": "@bob"});
    assert_eq!(denied["admission"], admission);
    assert_eq!(denied["capability"]["state"], "degraded");
}
