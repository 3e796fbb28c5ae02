//! The shape of the kernel's source.

use episode_kernel::{KERNEL_VERSION, OPERATIONS, SESSION_CLOSEABLE, SESSION_STATES, SessionState};
use racelaw::{expect_eq, law};

use crate::fixtures::source;
use crate::interface::SEVEN;

const LIFECYCLE: &str = "kernel/core/src/lifecycle";

/// Each refusal's variant, and its spelling.
const KERNEL_CODES: [(&str, &str); 10] = [
    ("OperationUnsupported", "KERNEL_OPERATION_UNSUPPORTED"),
    ("SubstrateUnsupported", "KERNEL_SUBSTRATE_UNSUPPORTED"),
    ("RewardUnresolved", "KERNEL_REWARD_UNRESOLVED"),
    ("TaskUnidentified", "KERNEL_TASK_UNIDENTIFIED"),
    ("TaskUnknown", "KERNEL_TASK_UNKNOWN"),
    ("SessionUnknown", "KERNEL_SESSION_UNKNOWN"),
    ("SessionState", "KERNEL_SESSION_STATE"),
    ("RunResultMissing", "KERNEL_RUN_RESULT_MISSING"),
    ("RunResultUnexpected", "KERNEL_RUN_RESULT_UNEXPECTED"),
    ("SessionBusy", "KERNEL_SESSION_BUSY"),
];

#[track_caller]
fn expect_laws_one_to_twenty_eight() {
    let numbered: Vec<String> = (1..=28).map(|number| format!("K{number}")).collect();
    let mut ids = racelaw::law_ids();
    ids.retain(|id| id.starts_with('K'));
    expect_eq!(ids, numbered, "the K laws of this suite");
}

/// Agents are launched from one place.
#[law(K12, once)]
fn run_episode_alone_launches_an_agent() {
    let source = source();
    source
        .calls("run_agent")
        .unwrap()
        .assert_only_in(["run_episode"])
        .assert_count(1);
    source
        .only(LIFECYCLE)
        .unwrap()
        .process_launches()
        .unwrap()
        .assert_none();
    source
        .calls("sealed_command")
        .unwrap()
        .assert_only_in(["run_agent", "Suite::run"]);
}

/// The kernel adds no identity and builds no receipt.
#[law(K18, once)]
fn ids_and_receipts_are_made_outside_the_kernel() {
    let source = source();
    let identity = source.only("kernel/core/src/identity.rs").unwrap();
    for word in ["session", "kernel"] {
        identity.identifiers_with_word(word).unwrap().assert_none();
    }
    source
        .only(LIFECYCLE)
        .unwrap()
        .mentions("seal_receipt")
        .unwrap()
        .assert_none();
    source
        .constructed("Receipt")
        .unwrap()
        .assert_only_in(["seal_receipt"])
        .assert_count(1);
    source
        .only("kernel/cli/src")
        .unwrap()
        .mentions("ResidencyKernel")
        .unwrap()
        .assert_none();
    expect_laws_one_to_twenty_eight();
}

/// The lifecycle and the refusal vocabulary are closed.
#[law(K28, once)]
fn the_states_and_operations_are_these() {
    expect_eq!(KERNEL_VERSION, "traaviis.episode-kernel.v1", "the version");
    expect_eq!(OPERATIONS[..], SEVEN, "the operations");
    expect_eq!(
        SESSION_STATES[..],
        ["started", "finalizing", "finalized", "finalize_failed"],
        "the states"
    );
    expect_eq!(
        SESSION_CLOSEABLE[..],
        ["started", "finalized", "finalize_failed"],
        "the states that can be closed"
    );
    let states = [
        SessionState::Started,
        SessionState::Finalizing,
        SessionState::Finalized,
        SessionState::FinalizeFailed,
    ];
    expect_eq!(
        states.map(SessionState::as_str)[..],
        SESSION_STATES,
        "the names of the states"
    );
    expect_laws_one_to_twenty_eight();
}

#[law(K28, part = "source", once)]
fn the_refusal_codes_are_ten_literals() {
    let (source, variants, spellings) = (
        source(),
        KERNEL_CODES.map(|code| code.0),
        KERNEL_CODES.map(|code| code.1),
    );
    source.variants("SessionState").unwrap().assert_exactly([
        "Started",
        "Finalizing",
        "Finalized",
        "FinalizeFailed",
    ]);
    source
        .variants("KernelCode")
        .unwrap()
        .assert_exactly(variants);
    source
        .constructed("KernelCode")
        .unwrap()
        .assert_exactly(variants);
    source
        .literal_results("KernelCode::as_str")
        .unwrap()
        .assert_exactly(spellings);

    // No other road leads to a code: a refusal holds a variant, and its spelling comes from the two tables alone.
    source
        .variants("Code")
        .unwrap()
        .assert_exactly(["Kernel", "Admission"]);
    source
        .fields("Refusal")
        .unwrap()
        .assert_exactly(["kind", "message", "detail"]);
    source
        .literal_results("AdmissionCode::as_str")
        .unwrap()
        .starting_with("KERNEL")
        .assert_none();
    source
        .inside("Refusal::code")
        .unwrap()
        .strings()
        .unwrap()
        .assert_none();
    source
        .strings()
        .unwrap()
        .starting_with("KERNEL")
        .assert_only_in(["KernelCode::as_str"])
        .assert_count(10);
}
