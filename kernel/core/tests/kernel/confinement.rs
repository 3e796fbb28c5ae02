//! What a candidate's code can reach. Each guard is shown to hold by default,
//! and to be what stopped the command, since `unconfined` lets it through.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use episode_kernel::bundle::{Outcome, replay};
use episode_kernel::{Json, Verifiers};

use crate::world::{
    chmod, creating, kernel_with, package, published, state, submit, tested_by, write,
};

const RUNS_THE_CANDIDATE: &str = "test ! -e candidate || bash candidate";

fn succeeds(line: &str, verifiers: Verifiers) -> bool {
    let kernel = kernel_with(&package(&[], &tested_by(RUNS_THE_CANDIDATE)), verifiers);
    let episode = submit(&kernel, Json::Null, Some(&creating("candidate", line)));
    assert_ne!(state(&episode, "tests"), "error");
    state(&episode, "tests") == "pass"
}

fn assert_only_unconfined(line: &str) {
    assert!(!succeeds(line, Verifiers::default()), "confined: {line}");
    assert!(
        succeeds(line, Verifiers::default().unconfined()),
        "unconfined: {line}"
    );
}

#[test]
fn the_copy_and_a_temporary_folder_can_be_written() {
    assert!(succeeds(
        "mkdir d && echo x > d/f && mv d/f \"$(mktemp -d)\" && ls /usr > /dev/null",
        Verifiers::default()
    ));
}

#[test]
fn files_elsewhere_can_be_neither_read_nor_changed() {
    let outside = tempfile::tempdir().unwrap();
    write(outside.path(), "secret", "s");
    let folder = outside.path().display();
    for line in [
        "cat {}/secret",
        "ls {}",
        "echo > {}/new",
        "echo >> {}/secret",
        "rm {}/secret",
        "echo > ../beside",
    ] {
        assert_only_unconfined(&line.replace("{}", &folder.to_string()));
    }
}

#[test]
fn the_mode_and_times_of_a_file_elsewhere_cannot_be_changed() {
    let outside = tempfile::NamedTempFile::new().unwrap();
    chmod(outside.path(), 0o600);
    let facts = || {
        fs::metadata(outside.path())
            .map(|found| (found.permissions().mode(), found.modified().unwrap()))
            .unwrap()
    };
    let (before, line) = (
        facts(),
        format!(
            "chmod 666 {0}; touch -c -d 2001-01-01 {0}",
            outside.path().display()
        ),
    );
    succeeds(&line, Verifiers::default());
    assert_eq!(facts(), before);
    succeeds(&line, Verifiers::default().unconfined());
    assert!(facts().0 != before.0 && facts().1 != before.1);
}

#[test]
fn no_socket_can_be_reached() {
    let (tcp, udp) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        UdpSocket::bind("127.0.0.1:0").unwrap(),
    );
    assert_only_unconfined(&format!(
        "echo > /dev/tcp/127.0.0.1/{}",
        tcp.local_addr().unwrap().port()
    ));
    assert_only_unconfined(&format!(
        "echo > /dev/udp/127.0.0.1/{}",
        udp.local_addr().unwrap().port()
    ));
}

#[test]
fn memory_and_file_size_are_limited_and_the_group_cannot_be_left() {
    assert_only_unconfined("truncate -s 2G sparse");
    assert_only_unconfined("ulimit -v 8000000");
    assert_only_unconfined("setsid -w true");
}

#[test]
fn processes_are_limited_just_where_they_can_be_counted_apart() {
    let mut unshare = Command::new("unshare");
    let apart = unshare.args(["--user", "--mount", "--propagation=unchanged", "true"]);
    let limited = "test $(ulimit -Hu) = 1024";
    assert_eq!(
        succeeds(limited, Verifiers::default()),
        apart.output().unwrap().status.success()
    );
}

#[test]
fn a_replay_is_confined_too() {
    let outside = tempfile::tempdir().unwrap();
    let mark = outside.path().join("mark");
    let kernel = kernel_with(
        &package(&[], &tested_by(RUNS_THE_CANDIDATE)),
        Verifiers::default().unconfined(),
    );
    let episode = submit(
        &kernel,
        Json::Null,
        Some(&creating(
            "candidate",
            &format!("echo > {}", mark.display()),
        )),
    );
    fs::remove_file(&mark).unwrap();
    assert_eq!(
        replay(&published(&episode).1, &Verifiers::default()).outcome,
        Outcome::Mismatch
    );
    assert!(!mark.exists());
}

#[test]
fn confinement_enters_no_id() {
    let package = package(&[], &tested_by("echo quiet"));
    let receipt = |verifiers| {
        submit(
            &kernel_with(&package, verifiers),
            Json::Null,
            Some(&creating("new", "x")),
        )
        .receipt
        .clone()
    };
    assert_eq!(
        receipt(Verifiers::default()),
        receipt(Verifiers::default().unconfined())
    );
}
