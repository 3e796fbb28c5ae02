//! What the adapter must not add.

use racelaw::law;
use racelaw::source::Source;

use crate::fixtures::*;
use crate::rig::stored;
use crate::web::Web;

const CODES: &str = "SUBMISSION_MALFORMED SUBMISSION_VERSION SUBMISSION_FIELD SUBMISSION_TYPE BAD_REQUEST \
    ORIGIN_REFUSED NOT_FOUND METHOD_NOT_ALLOWED TOOL_UNKNOWN SESSION_UNKNOWN REQUEST_TIMEOUT BODY_TOO_LARGE \
    SESSION_BUSY SESSION_FINISHED SESSION_FAILED KEY_REUSED SCORING_FAILED PUBLISH_FAILED OVERLOADED \
    OUTPUT_REQUIRED OUTPUT_UNWRITABLE REMOTE_BIND_REFUSED NO_EVIDENCE";

/// The adapter adds no id kind, receipt key or unlisted code, and builds no kernel error.
#[law(O30, once)]
fn the_vocabulary_is_closed() {
    let identity = Source::read("kernel/core/src/identity.rs").unwrap();
    for word in ["submission", "session", "ors", "http"] {
        identity.identifiers_with_word(word).unwrap().assert_none();
    }
    let source = Source::read_all([
        "kernel/ors/src",
        "kernel/server/src",
        "kernel/cli/src/serve.rs",
    ])
    .unwrap();
    let codes: Vec<String> = CODES.split(' ').map(|code| format!("ORS_{code}")).collect();
    source
        .literal_results("Code::as_str")
        .unwrap()
        .assert_exactly(codes.iter().map(String::as_str));
    source
        .strings()
        .unwrap()
        .starting_with("ORS_")
        .assert_count(codes.len());
    source
        .strings()
        .unwrap()
        .starting_with("KERNEL_")
        .assert_none();
    source
        .constructed("Refusal")
        .unwrap()
        .assert_only_in(["Code::because", "From for Refusal::from"]);
    source
        .calls("finalize")
        .unwrap()
        .assert_only_in(["Job::score"]);
    source
        .only("kernel/cli/src/serve.rs")
        .unwrap()
        .mentions("ResidencyKernel")
        .unwrap()
        .assert_none();

    let web = Web::retry("test");
    for session in web.sessions() {
        let receipt = stored(
            &web.setup.disk,
            episode_id(&session.submit(winning()).unwrap()),
            "receipt.json",
        );
        assert_eq!(keys(&receipt), keys(&cases()[0]["receipt"]));
    }
    let laws = racelaw::law_ids();
    assert!(
        (1..=30).all(|number| laws.contains(&&*format!("O{number}"))),
        "{laws:?}"
    );
}
