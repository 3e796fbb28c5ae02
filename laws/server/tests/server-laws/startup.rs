//! What is settled before the server listens.

use std::fs;
use std::path::Path;

use episode_kernel::{Json, Package};
use episode_ors::{Adapter, Offer, Refusal, Settings};
use episode_server::{Address, DEFAULT_HOST, Limits, Server};
use racelaw::disk::SimDisk;
use racelaw::law;
use racelaw::seams::{Disk, Real};
use racelaw::source::Source;

use crate::fixtures::*;
use crate::rig::Setup;
use crate::web::{Web, expect_refusal};

fn admit(offer: Offer, output: &Path) -> Result<(), Refusal> {
    Adapter::<Real, Real>::admit(offer, Settings::new(output), Real).map(drop)
}

/// Admission is complete before the bind.
#[law(O24, once)]
fn each_fault_is_found_at_admission() {
    let scratch = tempfile::tempdir().unwrap();
    let output = scratch.path().join("output");
    let code = |package: &Path, split| {
        let admitted = Package::open(package)
            .map_err(Refusal::from)
            .and_then(|package| admit(Offer::of(&package, Some(split))?, &output));
        admitted.unwrap_err().code()
    };
    assert_eq!(code(scratch.path(), "all"), "ENV_MISSING");
    assert_eq!(code(PACKAGE.as_ref(), "train"), "SPLIT_UNKNOWN");
    let altered = scratch.path().join("altered");
    assert!(
        std::process::Command::new("cp")
            .args(["-R", PACKAGE])
            .arg(&altered)
            .status()
            .unwrap()
            .success()
    );
    fs::write(altered.join("subject/src/retry.py"), "altered\n").unwrap();
    assert_eq!(code(&altered, "all"), "REOPEN_SUBJECT_BYTES");
    let unrunnable = admit(PROBED.clone(), &output).unwrap_err();
    assert_eq!(
        (unrunnable.code(), &unrunnable.detail()["signals"]),
        ("ORS_NO_EVIDENCE", &Json::array(["probe"]))
    );
    assert!(!output.exists(), "a refused start made the output folder");
}

/// The one bind takes an adapter, and the one way to an adapter is admission.
#[law(O24, part = "source", once)]
fn only_an_admitted_adapter_is_bound() {
    let _takes_an_adapter: fn(
        &Address,
        std::sync::Arc<Adapter<crate::web::Wound, SimDisk>>,
        Limits,
    ) -> _ = Server::bind;
    let source =
        Source::read_all(["kernel/ors/src", "kernel/server/src", "kernel/cli/src"]).unwrap();
    source
        .calls("TcpListener::bind")
        .unwrap()
        .assert_only_in(["Server::bind"]);
    source
        .constructed("Adapter")
        .unwrap()
        .assert_only_in(["Adapter::admit"]);
}

/// The output root is mandatory and proven writable at start-up.
#[law(O25, once)]
fn the_output_root_is_required_and_probed() {
    let scratch = tempfile::tempdir().unwrap();
    let code = |output: &Path| {
        admit(offer("all"), output)
            .err()
            .map(|refusal| refusal.code())
    };
    let (file, fresh) = (scratch.path().join("file"), scratch.path().join("new/root"));
    fs::write(&file, "").unwrap();
    assert_eq!(code(&file.join("root")), Some("ORS_OUTPUT_UNWRITABLE"));
    assert_eq!(code(&fresh), None);
    assert_eq!(fs::read_dir(fresh).unwrap().count(), 0);

    let disk = SimDisk::new();
    disk.create_dir("/root".as_ref()).unwrap();
    let read_only =
        disk.intercepted_by(
            |operation| match operation.path.parent() == Some("/root".as_ref()) {
                true => Err(std::io::ErrorKind::ReadOnlyFilesystem.into()),
                false => Ok(()),
            },
        );
    for (output, code) in [
        ("/root", "ORS_OUTPUT_UNWRITABLE"),
        ("", "ORS_OUTPUT_REQUIRED"),
    ] {
        let admitted =
            Adapter::<Real, _>::admit(offer("all"), Settings::new(output), read_only.clone());
        assert_eq!(admitted.err().map(|refusal| refusal.code()), Some(code));
    }
}

/// The server is loopback-only unless told otherwise, and refuses browsers.
#[law(O26, once)]
fn loopback_only_and_no_browsers() {
    for host in [
        "0.0.0.0",
        "::",
        "",
        "localhost.example",
        "127.0.0.1.example",
    ] {
        let refusal = Address::new(host, 0, false).unwrap_err();
        assert_eq!(
            (refusal.code(), refusal.detail()["host"].as_str()),
            ("ORS_REMOTE_BIND_REFUSED", Some(host))
        );
        assert!(
            refusal.to_string().contains("--allow-remote") && Address::new(host, 0, true).is_ok()
        );
    }
    for host in ["LocalHost", "::1", "[::1]", "127.0.0.2"] {
        Address::new(host, 0, false).unwrap();
    }
    let default = Address::new(DEFAULT_HOST, 0, false).unwrap();
    let unrun = Server::bind(
        &default,
        Setup::of(offer("all")).admit::<crate::web::Wound>(),
        Limits::default(),
    )
    .unwrap();
    assert!(unrun.address().ip().is_loopback());
    drop(unrun);

    let web = Web::retry("all");
    let body = json("{}").with("task_id", FIRST).canonical();
    for header in [
        ("Origin", "http://localhost"),
        ("Origin", "null"),
        ("Host", "rebound.example"),
        ("Host", "localhost.example:80"),
    ] {
        for line in ["POST /ors/v1/sessions", "POST /create_session"] {
            expect_refusal(web.send(line, &[header], &body), 403, "ORS_ORIGIN_REFUSED");
        }
    }
    assert_eq!(web.adapter.live_sessions(), 0);
    for host in ["localhost:1", "[::1]:8080", "127.0.0.1"] {
        assert_eq!(web.send("GET /health", &[("Host", host)], "").status, 200);
    }
}
