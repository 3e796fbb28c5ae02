//! What the simulated disk lets a crash or a fault do.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use racelaw::disk::{Action, Fault, SimDisk};
use racelaw::seams::{Disk, DiskFile, Open};
use racelaw::{Explorer, Replay, Strategy, Verdict, thread};

fn at(path: &str) -> &Path {
    Path::new(path)
}

fn text(disk: &SimDisk, path: &str) -> String {
    let bytes = disk.without_faults().read(at(path));
    bytes.map_or("absent".into(), |bytes| String::from_utf8(bytes).unwrap())
}

fn holding(path: &str, bytes: &str) -> SimDisk {
    let disk = SimDisk::new();
    let calm = disk.without_faults();
    calm.create_dir_all(at(path).parent().unwrap()).unwrap();
    calm.write(at(path), bytes.as_bytes()).unwrap();
    calm.sync_filesystem(at("/")).unwrap();
    disk
}

/// Requires a proof to end in exactly these ways, and returns its number of schedules.
#[track_caller]
fn ends_in(ends: &[&str], faults: u32, body: fn() -> String) -> u64 {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let record = seen.clone();
    let outcome = Explorer::new()
        .strategy(Strategy::Exhaustive)
        .faults(faults)
        .seams_only(true)
        .run(move || {
            let end = body();
            record.lock().unwrap().insert(end);
        });
    assert_eq!(outcome.verdict(), Verdict::Proved, "{outcome}");
    let expected: BTreeSet<String> = ends.iter().map(|end| end.to_string()).collect();
    assert_eq!(*seen.lock().unwrap(), expected);
    outcome.schedules()
}

#[test]
fn an_unsynced_write_is_lost_torn_zeroed_or_kept() {
    ends_in(&["absent", "", "ab", "\0\0\0\0", "abcd"], 0, || {
        let disk = SimDisk::new();
        disk.write(at("/file"), b"abcd").unwrap();
        text(&disk.restart(), "/file")
    });
}

#[test]
fn a_later_write_can_outlive_an_earlier_one() {
    ends_in(&["..", "a.", ".b", "ab"], 0, || {
        let disk = holding("/file", "..");
        let mut file = disk.open(at("/file"), Open::Update).unwrap();
        file.write_all(b"a").unwrap();
        file.write_all(b"b").unwrap();
        text(&disk.restart(), "/file")
    });
}

#[test]
fn syncing_a_file_keeps_its_bytes_and_not_its_name() {
    ends_in(&["absent", "abcd"], 0, || {
        let disk = SimDisk::new();
        disk.write(at("/file"), b"abcd").unwrap();
        disk.open(at("/file"), Open::Read).unwrap().sync().unwrap();
        text(&disk.restart(), "/file")
    });
}

#[test]
fn syncing_a_folder_keeps_its_names_and_not_their_bytes() {
    ends_in(&["", "\0", "a"], 0, || {
        let disk = SimDisk::new();
        disk.write(at("/file"), b"a").unwrap();
        disk.sync_dir(at("/")).unwrap();
        text(&disk.restart(), "/file")
    });
}

#[test]
fn renames_survive_whole_and_in_order() {
    let ends = ["x absent absent", "absent x absent", "absent absent x"];
    ends_in(&ends, 0, || {
        let disk = holding("/in/a", "x");
        disk.rename(at("/in/a"), at("/b")).unwrap();
        disk.rename(at("/b"), at("/c")).unwrap();
        let disk = disk.restart();
        let [c, b, a] = ["/c", "/b", "/in/a"].map(|path| text(&disk, path));
        [a, b, c].join(" ")
    });
}

#[test]
fn a_file_moved_out_of_a_removed_folder_is_never_stranded() {
    ends_in(&["x absent", "absent x"], 0, || {
        let disk = holding("/in/a", "x");
        disk.rename(at("/in/a"), at("/b")).unwrap();
        disk.remove_dir(at("/in")).unwrap();
        let disk = disk.restart();
        ["/in/a", "/b"].map(|path| text(&disk, path)).join(" ")
    });
}

#[test]
fn what_one_restart_saw_the_next_sees_too() {
    ends_in(&["true"], 0, || {
        let disk = SimDisk::new();
        disk.write(at("/file"), b"abcd").unwrap();
        let disk = disk.restart();
        (text(&disk, "/file") == text(&disk.restart(), "/file")).to_string()
    });
}

#[test]
fn what_nobody_looks_at_costs_no_schedules() {
    let schedules = ends_in(&["0"], 0, || {
        let disk = holding("/scratch/old", "");
        for number in 0..30 {
            disk.write(at(&format!("/scratch/{number}")), b"ab")
                .unwrap();
        }
        let disk = disk.restart();
        disk.remove_dir_all(at("/scratch")).unwrap();
        disk.list(at("/")).unwrap().len().to_string()
    });
    assert_eq!(schedules, ends_in(&[""], 0, String::new));
}

#[test]
fn a_full_disk_cuts_a_write_short_until_it_has_room() {
    ends_in(&["abcd", "ab then abcd"], 1, || {
        let disk = holding("/file", "").with_faults(&[Fault::Full]);
        let mut file = disk.open(at("/file"), Open::Update).unwrap();
        let Err(error) = file.write_all(b"abcd") else {
            return text(&disk, "/file");
        };
        assert_eq!(error.kind(), ErrorKind::StorageFull);
        assert!(disk.create_dir(at("/more")).is_err());
        let short = text(&disk, "/file");
        disk.make_room();
        file.write_all(b"cd").unwrap();
        format!("{short} then {}", text(&disk, "/file"))
    });
}

#[test]
fn a_sync_that_succeeds_after_a_failed_one_may_have_stored_nothing() {
    ends_in(&["new", "old"], 1, || {
        let disk = holding("/file", "old");
        let calm = disk.without_faults();
        let mut file = calm.open(at("/file"), Open::Update).unwrap();
        file.write_all(b"new").unwrap();
        let flaky = disk.with_faults(&[Fault::WriteError]);
        while flaky.sync_filesystem(at("/")).is_err() {}
        assert_eq!(text(&disk, "/file"), "new");
        text(&disk.restart(), "/file")
    });
}

#[test]
fn a_crash_after_many_unsynced_changes_takes_no_more_than_their_size() {
    let disk = holding("/log", "");
    let mut log = disk.open(at("/log"), Open::Append).unwrap();
    for _ in 0..20_000 {
        log.write_all(&[1; 100]).unwrap();
        disk.rename(at("/log"), at("/away")).unwrap();
        disk.rename(at("/away"), at("/log")).unwrap();
    }
    assert_eq!(text(&disk.restart(), "/log"), "");
}

#[test]
fn handles_from_before_a_crash_are_dead() {
    let disk = holding("/file", "old");
    let mut file = disk.open(at("/file"), Open::Append).unwrap();
    let restarted = disk.restart();
    assert!(disk.has_crashed() && !restarted.has_crashed());
    assert!(file.write_all(b"late").is_err() && disk.read(at("/file")).is_err());
    assert_eq!(text(&restarted, "/file"), "old");
}

#[test]
fn an_interceptor_can_fail_an_operation() {
    let disk = holding("/file", "old").intercepted_by(|operation| match operation.action {
        Action::Remove => Err(ErrorKind::PermissionDenied.into()),
        _ => Ok(()),
    });
    assert!(disk.remove_file(at("/file")).is_err());
    assert_eq!(text(&disk, "/file"), "old");
}

#[test]
fn tasks_race_on_the_disk() {
    ends_in(&["a", "b", "ab", "ba"], 0, || {
        let disk = holding("/file", "");
        let add = move |disk: SimDisk, letter: &'static str| {
            move || {
                let grown = text(&disk, "/file") + letter;
                let draft = format!("/{letter}");
                disk.write(at(&draft), grown.as_bytes()).unwrap();
                disk.rename(at(&draft), at("/file")).unwrap();
            }
        };
        let other = thread::spawn(add(disk.clone(), "a"));
        add(disk.clone(), "b")();
        other.join().unwrap();
        text(&disk, "/file")
    });
}

#[test]
fn a_rename_before_the_sync_is_caught_explained_and_replayed() {
    fn save(disk: &SimDisk) -> io::Result<()> {
        disk.write(at("/draft"), b"new")?;
        disk.rename(at("/draft"), at("/file"))?;
        disk.sync_filesystem(at("/"))
    }
    let body = || {
        let disk = holding("/file", "old").with_faults(&[Fault::Crash]);
        drop(save(&disk));
        assert!(["old", "new"].contains(&&*text(&disk.restart(), "/file")));
    };
    let outcome = Explorer::new().faults(1).run(body);
    let failure = outcome.failure().expect("a crash can leave the file empty");
    let story = failure.to_string();
    for told in [
        "the power fails",
        "the crash kept the unsynced rename of /draft to /file",
        "the crash lost unsynced write 1 of 1",
    ] {
        assert!(story.contains(told), "{told:?} is not in\n{story}");
    }
    let replay = Explorer::new().faults(1).replay(failure.token(), body);
    assert!(matches!(replay, Replay::Reproduced(_)));
}
