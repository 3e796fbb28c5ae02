//! Real processes, each in a process group of its own.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{self, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Access, access};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::{Exit, Interruptible, Processes};
use crate::Real;

/// How long output is awaited from a process that has left the killed group.
const DRAIN_LIMIT: Duration = Duration::from_secs(1);
/// The least and the most time between two looks at a silent process.
const SHORTEST_PAUSE: Duration = Duration::from_micros(100);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// The pipes that are still open, each with the writer that it feeds.
struct Pipes<'a>(Vec<(File, &'a mut dyn Write)>);

impl Pipes<'_> {
    /// Waits up to `pause` for output and passes it on. Says whether anything happened.
    fn pump(&mut self, pause: Duration) -> io::Result<bool> {
        let mut watched: Vec<_> = (self.0.iter())
            .map(|(pipe, _)| PollFd::new(pipe, PollFlags::IN))
            .collect();
        let pause = Timespec::try_from(pause).map_err(io::Error::other)?;
        match poll(&mut watched, Some(&pause)) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let ready: Vec<usize> = (0..watched.len())
            .filter(|&at| !watched[at].revents().is_empty())
            .collect();
        let mut buffer = [0; 16 << 10];
        for &at in ready.iter().rev() {
            let (pipe, sink) = &mut self.0[at];
            match pipe.read(&mut buffer)? {
                0 => drop(self.0.remove(at)),
                count => sink.write_all(&buffer[..count])?,
            }
        }
        Ok(!ready.is_empty())
    }
}

/// A program that was just written is busy for as long as another thread's
/// child, between fork and exec, still has it open.
fn spawn(command: &mut Command) -> io::Result<Child> {
    for _ in 0..100 {
        match command.spawn() {
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy => {
                thread::sleep(LONGEST_PAUSE);
            }
            spawned => return spawned,
        }
    }
    command.spawn()
}

/// Says whether the leader ended within `limit`. It is left unreaped, so
/// that its group's id cannot pass to another process before the kill.
fn watch(leader: Pid, pipes: &mut Pipes, limit: Duration, stop: &AtomicBool) -> io::Result<bool> {
    let started = Instant::now();
    let unreaped = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let mut pause = SHORTEST_PAUSE;
    while waitid(WaitId::Pid(leader), unreaped)?.is_none() {
        if stop.load(Ordering::SeqCst) {
            return Err(ErrorKind::Interrupted.into());
        }
        let Some(left) = limit.checked_sub(started.elapsed()) else {
            return Ok(false);
        };
        pause = match pipes.pump(pause.min(left))? {
            true => SHORTEST_PAUSE,
            false => LONGEST_PAUSE.min(pause * 2),
        };
    }
    Ok(true)
}

impl Processes for Real {
    fn find(&self, name: &OsStr) -> Option<PathBuf> {
        env::split_paths(&env::var_os("PATH")?)
            .filter_map(|folder| path::absolute(folder.join(name)).ok())
            .find(|file| file.is_file() && access(file, Access::EXEC_OK).is_ok())
    }

    fn run(
        &self,
        command: Command,
        limit: Duration,
        stdout: &mut dyn Write,
        stderr: &mut dyn Write,
    ) -> io::Result<Exit> {
        Interruptible::default().run(command, limit, stdout, stderr)
    }
}

impl Processes for Interruptible {
    fn find(&self, name: &OsStr) -> Option<PathBuf> {
        Real.find(name)
    }

    fn run(
        &self,
        mut command: Command,
        limit: Duration,
        stdout: &mut dyn Write,
        stderr: &mut dyn Write,
    ) -> io::Result<Exit> {
        command.stdin(Stdio::null()).process_group(0);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = spawn(&mut command)?;
        let leader = Pid::from_child(&child);
        let ends = [
            child.stdout.take().map(OwnedFd::from),
            child.stderr.take().map(OwnedFd::from),
        ];
        let mut pipes = Pipes(
            ends.into_iter()
                .flatten()
                .map(File::from)
                .zip([stdout as &mut dyn Write, stderr])
                .collect(),
        );

        let in_time = watch(leader, &mut pipes, limit, &self.0);
        // Either kill may find nothing left to kill.
        let _ = kill_process_group(leader, Signal::KILL);
        let _ = child.kill();
        let status = child.wait()?;
        let in_time = in_time?;
        let killed = Instant::now();
        while !pipes.0.is_empty() && killed.elapsed() < DRAIN_LIMIT {
            pipes.pump(LONGEST_PAUSE)?;
        }
        Ok(match (in_time, status.code()) {
            (false, _) => Exit::TimedOut,
            (true, Some(code)) => Exit::Code(code),
            (true, None) => Exit::Signal(status.signal().unwrap_or_default()),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    const LONG: Duration = Duration::from_secs(60);

    fn shell(on: &dyn Processes, script: &str, limit: Duration) -> io::Result<(Exit, String)> {
        let mut command = Command::new(on.find("sh".as_ref()).unwrap());
        command.args(["-c", script]);
        let (mut out, mut err) = (Vec::new(), Vec::new());
        let exit = on.run(command, limit, &mut out, &mut err)?;
        Ok((exit, String::from_utf8([out, err].join(&b'|')).unwrap()))
    }

    #[test]
    fn the_leader_decides_the_exit_even_if_a_child_holds_its_pipes() {
        let ran = shell(
            &Real,
            "sleep 100 & printf out; printf err >&2; exit 3",
            LONG,
        );
        assert_eq!(ran.unwrap(), (Exit::Code(3), "out|err".to_owned()));
    }

    #[test]
    fn a_signal_and_a_deadline_are_told_apart() {
        assert_eq!(shell(&Real, "kill -9 $$", LONG).unwrap().0, Exit::Signal(9));
        let slow = shell(&Real, "sleep 100", Duration::from_millis(20));
        assert_eq!(slow.unwrap().0, Exit::TimedOut);
    }

    #[test]
    fn a_set_flag_interrupts_the_run() {
        let stopped = shell(&Interruptible(Arc::new(true.into())), "sleep 100", LONG);
        assert_eq!(stopped.unwrap_err().kind(), io::ErrorKind::Interrupted);
    }
}
