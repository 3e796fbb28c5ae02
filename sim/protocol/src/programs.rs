//! Ending the programs that a law has started.
//!
//! Invariant: a worker leads a Unix session, which its programs stay in even once they
//! have a process group of their own or have lost their parent. Only that session is ended.

#[cfg(unix)]
use nix::sys::signal::{Signal, kill, killpg};
#[cfg(unix)]
use nix::unistd::{Pid, getsid, setsid};

/// Makes this process the leader of a new session.
pub fn gather() {
    // It fails only for a group's leader, which no supervisor starts.
    #[cfg(unix)]
    let _ = setsid();
}

/// Ends the session that `worker` leads or led, the worker itself last.
#[cfg(unix)]
pub fn end(worker: u32) {
    let leader = Pid::from_raw(worker.cast_signed());
    let mut ended = std::collections::BTreeSet::from([leader]);
    // A program can start another before its own turn comes, so look until none is new.
    loop {
        let known = ended.len();
        for process in processes().filter(|&it| getsid(Some(it)) == Ok(leader)) {
            if ended.insert(process) {
                let _ = kill(process, Signal::SIGKILL);
            }
        }
        if ended.len() == known {
            break;
        }
    }
    // With no `/proc`, the worker's own group is all that can be found.
    let _ = killpg(leader, Signal::SIGKILL);
}

/// Does nothing, since only Unix has sessions.
#[cfg(not(unix))]
pub fn end(_worker: u32) {}

#[cfg(unix)]
fn processes() -> impl Iterator<Item = Pid> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Some(Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)))
}
