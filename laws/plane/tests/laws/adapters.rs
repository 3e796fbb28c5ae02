//! What the adapters may claim.

use plane_client::Identity;
use plane_client::adapters::AdmissionState::{Denied, Unavailable};
use plane_client::adapters::{Adapters, CapabilityState, Limit};
use racelaw::{Sim, expect_eq, law};
use serde_json::json;

use crate::rig::*;

/// Adapters claim only what the plane said.
#[law(G10, prove, seams_only)]
async fn adapters_claim_only_what_the_plane_said() {
    let (plane, client) = booted().await;
    let adapters = Adapters::new::<Sim>(client, Identity::normalise("@ada").unwrap());
    let denial = |whom| tool_error(&format!("no CAN_READ_INBOX_OF permission for {whom}"));
    let buried = format!(
        "{} no CAN_READ_INBOX_OF permission for @ada",
        "x".repeat(300)
    );
    let no_rows = structured(json!({"messages": "none"}));
    for (result, expected) in [
        (denial("@ada"), Denied),
        (denial("@ada. Ask her."), Denied),
        (tool_error(&buried), Denied),
        (denial("@adam"), Unavailable),
        (denial("@ada.b"), Unavailable),
        (denial("@ada-"), Unavailable),
        (tool_error("Unauthorized"), Unavailable),
        (no_rows.clone(), Unavailable),
    ] {
        plane.next(Kind::Call, Act::Answer(result.clone()));
        let mirror = adapters.mirror("@ada", Limit::default(), 0).await;
        expect_eq!(
            mirror.admission.state,
            expected,
            "the admission after {result}"
        );
        expect_eq!(
            mirror.capability.state,
            CapabilityState::Degraded,
            "the capability"
        );
        assert!(mirror.rows.is_empty() && mirror.page.count == 0 && !mirror.page.has_more);
    }
    plane.next(Kind::Call, Act::Answer(no_rows));
    let activity = adapters.activity(None).await;
    expect_eq!(
        activity.capability.state,
        CapabilityState::Degraded,
        "the capability"
    );
    plane.expect("s9");
}
