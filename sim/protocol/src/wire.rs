//! The bytes between a supervisor and its worker.
//!
//! The request is the worker's whole standard input. Replies share its standard
//! output with whatever the law prints: each is a marker, a length, a newline and
//! that many bytes.

use std::io::{self, BufRead, Read, Write};

use nanoserde::{DeBin, SerBin};

use crate::{LawInfo, Replayed, Request};

/// The argument that makes a suite a worker. [`VERSION`] follows it.
pub const WORKER_FLAG: &str = "--racelaw-worker";

/// Changes whenever a request or a reply changes shape.
pub const VERSION: &str = "1";

/// The exit status of a worker that speaks another version. It says why on standard error.
pub const OTHER_VERSION: u8 = 78;

/// The argument that makes a suite replay in place. An id, a token and perhaps a step follow it.
pub const DEBUG_FLAG: &str = "--racelaw-replay";

const MARKER: &[u8] = b"\x1eracelaw-reply ";

/// The longest piece of a law's output that is held at once.
const MAX_LINE: u64 = 64 * 1024;

/// What a worker says. Each variant but `Progress` is its last word.
#[derive(Clone, Debug, SerBin, DeBin)]
pub enum Reply {
    /// The body has been started this many times.
    Progress(u64),
    /// The suite's laws.
    Listed(Vec<LawInfo>),
    /// The result of a search or a replay.
    Finished(Replayed),
    /// The request makes no sense, for this reason.
    Refused(String),
}

/// A piece of a worker's standard output.
pub(crate) enum Piece {
    Reply(Reply),
    Printed(Vec<u8>),
}

/// Reads a worker's request.
pub fn read_request(mut input: impl Read) -> io::Result<Request> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    decode(&bytes)
}

/// Writes one reply in one piece.
pub fn write_reply(mut output: impl Write, reply: &Reply) -> io::Result<()> {
    let body = reply.serialize_bin();
    // The newline ends whatever the law left half printed.
    let length = format!("{}\n", body.len());
    output.write_all(&[b"\n", MARKER, length.as_bytes(), &body].concat())?;
    output.flush()
}

/// Reads the next reply or printed line, or `None` at the end.
pub(crate) fn read_piece(input: &mut impl BufRead) -> io::Result<Option<Piece>> {
    let mut line = Vec::new();
    if input.take(MAX_LINE).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line == b"\n" && input.fill_buf()?.starts_with(&MARKER[..1]) {
        return Ok(Some(Piece::Printed(Vec::new())));
    }
    let length = line.strip_prefix(MARKER).and_then(|digits| {
        let digits = str::from_utf8(digits).ok()?;
        digits.trim_end().parse::<u64>().ok()
    });
    let Some(length) = length else {
        return Ok(Some(Piece::Printed(line)));
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body)?;
    decode(&body).map(|reply| Some(Piece::Reply(reply)))
}

fn decode<T: DeBin>(bytes: &[u8]) -> io::Result<T> {
    T::deserialize_bin(bytes).map_err(|error| io::Error::other(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_found_after_a_half_printed_line() {
        let mut bytes = b"no newline".to_vec();
        write_reply(&mut bytes, &Reply::Progress(7)).unwrap();
        let input = &mut bytes.as_slice();

        let printed = read_piece(input).unwrap();
        assert!(matches!(printed, Some(Piece::Printed(line)) if line == b"no newline\n"));
        let reply = read_piece(input).unwrap();
        assert!(matches!(reply, Some(Piece::Reply(Reply::Progress(7)))));
        assert!(read_piece(input).unwrap().is_none());
    }
}
