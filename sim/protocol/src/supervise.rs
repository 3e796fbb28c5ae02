//! Runs one worker process, and accounts for it whatever it does.
//!
//! Invariant: only a reply from the worker makes a part hold. A worker that exits
//! without one, with any status, or that stops making progress, has failed. However it
//! ends, the programs that it started end with it.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use nanoserde::SerBin;

use crate::wire::{self, Piece, Reply};
use crate::{Failure, LawInfo, PartResult, Replayed, Request, RunPart, printable, programs};

/// How much of the end of a worker's output is kept.
const OUTPUT_KEPT: usize = 8 * 1024;
/// How often a silent worker is looked at.
const POLL: Duration = Duration::from_millis(20);
/// How long a worker that has finished may take to close its pipes.
const GRACE: Duration = Duration::from_millis(500);
const LISTING_TIMEOUT: Duration = Duration::from_secs(60);

/// Why a worker gave no result.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    /// The process could not be started or watched.
    #[error("cannot run the suite: {0}")]
    Process(#[from] io::Error),
    /// The program did not list any laws.
    #[error("it lists no laws: does its [[test]] section set `harness = false`? It said: {0}")]
    NotASuite(String),
    /// The worker turned the request down.
    #[error("{0}")]
    Refused(String),
    /// The caller asked for it to stop.
    #[error("the run was interrupted")]
    Stopped,
}

/// How a worker is watched.
#[derive(Clone, Copy, Default)]
pub struct Supervisor<'a> {
    /// Ends the worker once it is true.
    pub stop: Option<&'a AtomicBool>,
    /// Ends the worker at this moment.
    pub deadline: Option<Instant>,
    /// Passes what the law prints on to standard error as it comes.
    pub echo: bool,
    /// Is told how often the body has been started.
    pub on_progress: Option<&'a (dyn Fn(u64) + Sync)>,
}

enum Ending {
    Replied(Reply),
    Exited(ExitStatus),
    Hung,
    Stopped,
}

/// What has been seen of a worker so far.
#[derive(Default)]
struct Seen {
    runs: u64,
    output: VecDeque<u8>,
}

impl Supervisor<'_> {
    /// Asks the suite that `command` starts for its laws.
    pub fn list(&self, command: Command) -> Result<Vec<LawInfo>, WorkerError> {
        match self.ask(command, &Request::List, LISTING_TIMEOUT)? {
            (Ending::Replied(Reply::Listed(laws)), _) => Ok(laws),
            (Ending::Exited(status), seen) if status.code() == Some(wire::OTHER_VERSION.into()) => {
                Err(WorkerError::Refused(seen.text()))
            }
            (_, seen) => Err(WorkerError::NotASuite(printable(&seen.text()))),
        }
    }

    /// Runs a part, allowing `timeout` for each run of its body.
    pub fn run(
        &self,
        command: Command,
        part: RunPart,
        timeout: Duration,
    ) -> Result<Replayed, WorkerError> {
        let (ending, seen) = self.ask(command, &Request::Run(part), timeout)?;
        let unanswered = |kind, message| {
            Replayed::Ran(PartResult::failed(Failure::unscheduled(
                kind, message, None,
            )))
        };
        let mut replayed = match ending {
            Ending::Replied(Reply::Finished(replayed)) => replayed,
            Ending::Exited(status) => {
                let message = format!("the law's process ended before the law did ({status})");
                unanswered("crash", message)
            }
            _ => {
                let seconds = timeout.as_secs();
                let message = format!(
                    "the law hung: one run of it took over {seconds} s\n\
                     if it is only slow, raise `timeout = {seconds}` in its #[law]"
                );
                unanswered("hang", message)
            }
        };
        if let Replayed::Ran(PartResult {
            failure: Some(failure),
            ..
        }) = &mut replayed
        {
            failure.output = seen.text();
        }
        Ok(replayed)
    }

    fn ask(
        &self,
        mut command: Command,
        request: &Request,
        timeout: Duration,
    ) -> Result<(Ending, Seen), WorkerError> {
        command.args([wire::WORKER_FLAG, wire::VERSION]);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let (sender, pieces) = mpsc::sync_channel(256);
        forward(
            child.stdout.take().expect("stdout is piped"),
            sender.clone(),
        );
        forward(child.stderr.take().expect("stderr is piped"), sender);
        let mut stdin = child.stdin.take().expect("stdin is piped");
        // A worker that dies before it reads is reported by its exit.
        let _ = stdin.write_all(&request.serialize_bin());
        drop(stdin);

        let mut seen = Seen::default();
        let mut ending = self.watch(&mut child, &pieces, timeout, &mut seen);
        if let Ok(ending @ (Ending::Replied(_) | Ending::Exited(_))) = &mut ending {
            self.drain(&pieces, ending, &mut seen);
        }
        let _ = child.kill();
        programs::end(child.id());
        child.wait()?;
        match ending? {
            Ending::Replied(Reply::Refused(reason)) => Err(WorkerError::Refused(reason)),
            Ending::Stopped => Err(WorkerError::Stopped),
            Ending::Exited(status) if self.died_of_interrupt(status) => Err(WorkerError::Stopped),
            ending => Ok((ending, seen)),
        }
    }

    fn watch(
        &self,
        child: &mut Child,
        pieces: &Receiver<Piece>,
        timeout: Duration,
        seen: &mut Seen,
    ) -> io::Result<Ending> {
        let mut advanced = Instant::now();
        loop {
            let runs = seen.runs;
            match pieces.recv_timeout(POLL) {
                Ok(piece) => {
                    if let Some(reply) = self.take(piece, seen) {
                        return Ok(Ending::Replied(reply));
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => thread::sleep(POLL),
            }
            if seen.runs != runs {
                advanced = Instant::now();
            }
            if let Some(status) = child.try_wait()? {
                return Ok(Ending::Exited(status));
            }
            if self.stopping() || self.deadline.is_some_and(|end| Instant::now() >= end) {
                return Ok(Ending::Stopped);
            }
            if advanced.elapsed() >= timeout {
                return Ok(Ending::Hung);
            }
        }
    }

    /// Reads what is still in the pipes. A process that the law left behind can
    /// hold them open, so this does not wait for their end.
    fn drain(&self, pieces: &Receiver<Piece>, ending: &mut Ending, seen: &mut Seen) {
        // A loaded machine must not turn a reply that is on its way into a crash.
        let patience = if matches!(ending, Ending::Exited(_)) {
            10
        } else {
            1
        };
        let end = Instant::now() + GRACE * patience;
        while let Some(left) = end.checked_duration_since(Instant::now())
            && let Ok(piece) = pieces.recv_timeout(left)
        {
            if let (Some(reply), Ending::Exited(_)) = (self.take(piece, seen), &ending) {
                *ending = Ending::Replied(reply);
            }
        }
    }

    /// Records a piece, and returns it if it is the worker's last word.
    fn take(&self, piece: Piece, seen: &mut Seen) -> Option<Reply> {
        match piece {
            Piece::Reply(Reply::Progress(runs)) => {
                seen.runs = runs;
                self.on_progress.inspect(|tell| tell(runs));
            }
            Piece::Reply(reply) => return Some(reply),
            Piece::Printed(bytes) if self.echo => drop(io::stderr().write_all(&bytes)),
            Piece::Printed(bytes) => {
                seen.output.extend(bytes);
                seen.output
                    .drain(..seen.output.len().saturating_sub(OUTPUT_KEPT));
            }
        }
        None
    }

    fn stopping(&self) -> bool {
        self.stop.is_some_and(|stop| stop.load(Ordering::SeqCst))
    }

    /// A signal can reach the worker too, which can die before our own handler has run.
    fn died_of_interrupt(&self, status: ExitStatus) -> bool {
        if self.stop.is_some() && status.code().is_none() && !self.stopping() {
            thread::sleep(POLL * 10);
        }
        self.stopping()
    }
}

impl Seen {
    fn text(self) -> String {
        let bytes = Vec::from(self.output);
        String::from_utf8_lossy(&bytes).trim().to_owned()
    }
}

fn forward(pipe: impl Read + Send + 'static, pieces: SyncSender<Piece>) {
    thread::spawn(move || {
        let mut pipe = BufReader::new(pipe);
        while let Ok(Some(piece)) = wire::read_piece(&mut pipe)
            && pieces.send(piece).is_ok()
        {}
    });
}
