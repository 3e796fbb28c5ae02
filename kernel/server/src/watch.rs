//! Watching a connection's bytes, to know which limit applies.
//!
//! Invariant: a connection always has a deadline, unless its request is being
//! answered and its writes are going through.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};

use episode_ors::Surface;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::time::Instant;

use crate::Limits;
use crate::dialect::surface_of;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Idle {
        since: Instant,
    },
    Head {
        since: Instant,
    },
    Answering,
    /// The whole reply is handed over, and may not have left yet.
    Flushing,
}

pub(crate) struct Seen {
    pub phase: Phase,
    /// The HTTP library could not read a head, and its bare refusal was held back.
    pub unreadable: bool,
    blocked_since: Option<Instant>,
    /// What has been read since the connection was last idle, until a request begins.
    head: Vec<u8>,
}

impl Seen {
    pub fn is_between_requests(&self) -> bool {
        matches!(self.phase, Phase::Idle { .. } | Phase::Head { .. })
    }

    pub fn deadline(&self, limits: &Limits) -> Option<Instant> {
        match self.phase {
            Phase::Idle { since } => since.checked_add(limits.idle_time),
            Phase::Head { since } => since.checked_add(limits.head_time),
            Phase::Answering | Phase::Flushing => {
                self.blocked_since?.checked_add(limits.write_time)
            }
        }
    }

    pub fn surface(&self) -> Surface {
        let target = self.head.split(|&byte| byte == b' ').nth(1);
        surface_of(target.unwrap_or_default())
    }

    /// hyper drops this header from a request that is also chunked, so only the bytes tell.
    pub fn declared_a_length(&self) -> bool {
        let lines = self.head.trim_ascii_start().split(|&byte| byte == b'\n');
        lines
            .take_while(|line| !line.trim_ascii().is_empty())
            .filter_map(|line| line.split(|&byte| byte == b':').next())
            .any(|name| name.eq_ignore_ascii_case(b"content-length"))
    }
}

#[derive(Clone)]
pub(crate) struct Watch(Arc<Mutex<Seen>>);

/// Lives as long as a request's reply is being made.
pub(crate) struct Answering(Watch);

impl Drop for Answering {
    fn drop(&mut self) {
        self.0.seen().phase = Phase::Flushing;
    }
}

impl Watch {
    pub fn new() -> Self {
        let since = Instant::now();
        Self(Arc::new(Mutex::new(Seen {
            phase: Phase::Idle { since },
            unreadable: false,
            blocked_since: None,
            head: Vec::new(),
        })))
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin_answer(&self) -> Answering {
        let mut seen = self.seen();
        (seen.phase, seen.head) = (Phase::Answering, Vec::new());
        Answering(self.clone())
    }
}

/// The socket as the HTTP library sees it. Closing it is left to its owner.
pub(crate) struct Watched<'a> {
    pub stream: &'a mut TcpStream,
    pub watch: Watch,
}

impl AsyncRead for Watched<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut *self.stream).poll_read(context, buffer))?;
        let (fresh, mut seen) = (&buffer.filled()[before..], self.watch.seen());
        if matches!(seen.phase, Phase::Idle { .. }) && !fresh.is_empty() {
            let since = Instant::now();
            seen.phase = Phase::Head { since };
        }
        if seen.is_between_requests() {
            seen.head.extend_from_slice(fresh);
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Watched<'_> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, watch } = self.get_mut();
        let mut seen = watch.seen();
        if seen.is_between_requests() {
            seen.unreadable = true;
            return Poll::Ready(Ok(bytes.len()));
        }
        let written = Pin::new(&mut **stream).poll_write(context, bytes);
        seen.blocked_since =
            (written.is_pending()).then(|| seen.blocked_since.unwrap_or_else(Instant::now));
        written
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        let mut seen = self.watch.seen();
        if seen.phase == Phase::Flushing {
            let since = Instant::now();
            seen.phase = Phase::Idle { since };
        }
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
