//! The text of a part that failed or was inconclusive.
//!
//! Invariant: it reads where, the promise, what happened, and last the commands
//! that replay it. Whatever came from the law is indented and holds no control
//! character, so it cannot pass for a command or drive the terminal.

use std::fmt::Write;

use crate::{LawId, PartInfo, PartResult};

/// The lines of a law's own output that are shown.
const OUTPUT_LINES: usize = 30;

/// The two commands that show a failure again.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ReplayCommands {
    /// Repeats the whole search.
    pub by_seed: String,
    /// Runs the one schedule.
    pub by_token: String,
}

/// Explains why `part` of law `id` did not hold.
pub fn explain(
    id: &LawId,
    statement: &str,
    part: &PartInfo,
    result: &PartResult,
    replay: Option<&ReplayCommands>,
) -> String {
    let failure = result.failure.as_ref();
    let stated = format!("{}:{}", part.file, part.line);
    let location = failure.and_then(|failure| failure.location.as_ref());
    let happened = if failure.is_some() {
        "failed"
    } else {
        "is inconclusive"
    };
    let mut text = format!(
        "law {id} {happened} at {}",
        printable(location.unwrap_or(&stated))
    );
    if let Some(name) = &part.name {
        let _ = write!(text, ", in its part \"{}\"", printable(name));
    }
    text.push('\n');
    push_block(&mut text, statement.lines());
    match failure {
        Some(failure) => {
            push_block(&mut text, failure.explanation.trim_end().lines());
            let printed = failure.output.lines().count();
            if printed > 0 {
                text.push_str("\nthe end of what it printed:");
                let skipped = printed.saturating_sub(OUTPUT_LINES);
                push_block(&mut text, failure.output.lines().skip(skipped));
            }
        }
        None => push_block(
            &mut text,
            result.reason.iter().flat_map(|reason| reason.lines()),
        ),
    }
    if let Some(ReplayCommands { by_seed, by_token }) = replay {
        let scheduled = failure.is_some_and(|failure| failure.schedule.is_some());
        let (whole, single) = match scheduled {
            true => ("repeat the search", "replay this schedule"),
            false => ("run the law again", "run this part alone"),
        };
        let (by_seed, by_token) = (printable(by_seed), printable(by_token));
        let _ = write!(text, "\n{whole}:\n  {by_seed}\n{single}:\n  {by_token}\n");
    }
    text
}

/// One line of `text`, with its control characters spelled out.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_control() && c != '\t' {
            true => line.extend(c.escape_default()),
            false => line.push(c),
        }
    }
    line
}

fn push_block<'a>(text: &mut String, lines: impl Iterator<Item = &'a str>) {
    let mut lines = lines.peekable();
    if lines.peek().is_some() {
        text.push('\n');
    }
    for line in lines {
        let _ = writeln!(text, "{}", format!("  {}", printable(line)).trim_end());
    }
}
