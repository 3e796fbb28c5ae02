//! Applying one file's hunks.
//!
//! Invariant: every context and removed line equals the source's, at the very
//! place that its hunk names.

use super::DiffError;
use crate::text::excerpt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    Context,
    Removed,
    Added,
}

pub(super) struct Line<'a> {
    /// Its line in the diff.
    pub number: usize,
    pub sign: Sign,
    pub text: &'a str,
    /// Whether a "no newline" marker follows it.
    pub marked: bool,
}

pub(super) struct Hunk<'a> {
    /// The line of its header in the diff.
    pub number: usize,
    pub old_start: usize,
    pub old_count: usize,
    pub lines: Vec<Line<'a>>,
}

pub(super) fn patch(path: &str, source: &str, hunks: &[Hunk]) -> Result<String, DiffError> {
    let misplaced = |line| DiffError::Misplaced {
        line,
        path: path.to_owned(),
    };
    let old: Vec<&str> = source.split_terminator('\n').collect();
    let (mut new, mut next) = (Vec::with_capacity(old.len()), 0);
    for hunk in hunks {
        let start = match hunk.old_count {
            0 => hunk.old_start.min(old.len()),
            _ => hunk.old_start.saturating_sub(1),
        };
        new.extend_from_slice(old.get(next..start).ok_or_else(|| misplaced(hunk.number))?);
        next = start;
        for line in &hunk.lines {
            if line.sign != Sign::Added {
                let found = *old.get(next).ok_or_else(|| misplaced(line.number))?;
                if found != line.text {
                    return Err(DiffError::Stale {
                        line: line.number,
                        path: path.to_owned(),
                        found: excerpt(found),
                    });
                }
                next += 1;
            }
            if line.sign != Sign::Removed {
                new.push(line.text);
            }
        }
    }
    new.extend_from_slice(&old[next..]);

    let mut marked = hunks
        .iter()
        .flat_map(|hunk| &hunk.lines)
        .filter(|line| line.marked)
        .peekable();
    let final_newline = match marked.peek() {
        Some(_) => marked.all(|line| line.sign == Sign::Removed),
        None => source.is_empty() || source.ends_with('\n'),
    };
    if final_newline && !new.is_empty() {
        new.push("");
    }
    Ok(new.join("\n"))
}
