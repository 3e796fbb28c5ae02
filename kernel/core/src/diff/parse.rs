//! Reading a diff into sections.
//!
//! Invariant: a hunk's counts decide where it ends, and nothing that looks like
//! a change to a file is skipped in silence, bar git's binary blocks.

use super::DiffError;
use super::hunk::{Hunk, Line, Sign};
use super::names;

/// What a section does to its path. A name is the file that it starts from.
pub(super) enum Action {
    Change,
    Create,
    Delete,
    Rename(String),
    Copy(String),
}

pub(super) struct Section<'a> {
    pub path: String,
    pub action: Action,
    pub hunks: Vec<Hunk<'a>>,
}

/// What the lines after `diff --git` declare.
#[derive(Default)]
struct Declared {
    action: Option<Action>,
    /// The new name of a rename or a copy.
    moved_to: Option<String>,
    binary: bool,
}

const SAFE_NAME: &str = "a relative path that stays inside the tree";

pub(super) fn sections(diff: &str) -> Result<Vec<Section<'_>>, DiffError> {
    let mut reader = Reader {
        lines: diff.split_terminator('\n').collect(),
        at: 0,
    };
    let mut sections = Vec::new();
    while let Some(line) = reader.peek() {
        if let Some(names) = line.strip_prefix("diff --git ") {
            sections.extend(reader.git_block(names)?);
        } else if line.starts_with("--- ") {
            sections.push(reader.section(Declared::default())?);
        } else if header(line).is_some() && !sections.is_empty() {
            return Err(reader.expected("`---` and `+++` lines before this hunk"));
        } else {
            reader.at += 1;
        }
    }
    if sections.is_empty() {
        Err(DiffError::NoSection)
    } else {
        Ok(sections)
    }
}

/// The old start, the old count and the new count of `@@ -o[,m] +n[,k]`.
fn header(line: &str) -> Option<[usize; 3]> {
    fn number(text: &str) -> Option<(usize, &str)> {
        let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        (!digits.is_empty()).then(|| (digits.parse().unwrap_or(usize::MAX), rest))
    }
    fn range(text: &str) -> Option<(usize, usize, &str)> {
        let (start, rest) = number(text)?;
        let (count, rest) = rest.strip_prefix(',').map_or(Some((1, rest)), number)?;
        Some((start, count, rest))
    }
    let (old_start, old_count, rest) = range(line.strip_prefix("@@ -")?)?;
    let (_, new_count, _) = range(rest.strip_prefix(" +")?)?;
    Some([old_start, old_count, new_count])
}

struct Reader<'a> {
    lines: Vec<&'a str>,
    at: usize,
}

impl<'a> Reader<'a> {
    fn peek(&self) -> Option<&'a str> {
        self.lines.get(self.at).copied()
    }

    fn expected(&self, expected: &'static str) -> DiffError {
        DiffError::Malformed {
            line: self.at + 1,
            expected,
        }
    }

    fn git_block(&mut self, names: &str) -> Result<Option<Section<'a>>, DiffError> {
        let unnamed = self.expected(SAFE_NAME);
        self.at += 1;
        let mut declared = self.declarations()?;
        if declared.binary {
            return Ok(None);
        }
        if matches!(declared.action, Some(Action::Rename(_) | Action::Copy(_)))
            != declared.moved_to.is_some()
        {
            return Err(self.expected("both the `from` and the `to` of a rename or copy"));
        }
        if self.peek().is_some_and(|line| line.starts_with("--- ")) {
            return self.section(declared).map(Some);
        }
        let Some(action) = declared.action.take() else {
            return Ok(None);
        };
        let path = declared
            .moved_to
            .or_else(|| names::repeated(names))
            .ok_or(unnamed)?;
        Ok(Some(Section {
            path,
            action,
            hunks: Vec::new(),
        }))
    }

    fn declarations(&mut self) -> Result<Declared, DiffError> {
        let mut declared = Declared::default();
        while let Some(line) = self.peek() {
            let name = |field| names::bare(field).ok_or_else(|| self.expected(SAFE_NAME));
            let words: Vec<&str> = line.splitn(3, ' ').collect();
            match words[..] {
                ["rename", "from", from] => declared.action = Some(Action::Rename(name(from)?)),
                ["copy", "from", from] => declared.action = Some(Action::Copy(name(from)?)),
                ["rename" | "copy", "to", to] => declared.moved_to = Some(name(to)?),
                ["new", "file", _] => declared.action = Some(Action::Create),
                ["deleted", "file", _] => declared.action = Some(Action::Delete),
                ["new", "mode", _] => drop(declared.action.get_or_insert(Action::Change)),
                ["Binary", "files", _] | ["GIT", "binary", "patch"] => declared.binary = true,
                ["old", "mode", _]
                | ["similarity" | "dissimilarity", "index", _]
                | ["index", ..] => {}
                _ => break,
            }
            self.at += 1;
        }
        Ok(declared)
    }

    fn side(&mut self, prefix: &str) -> Result<Option<String>, DiffError> {
        let field = self.peek().and_then(|line| line.strip_prefix(prefix));
        let field = field.ok_or_else(|| self.expected("a `+++` line after the `---` line"))?;
        let name = names::side(field).ok_or_else(|| self.expected(SAFE_NAME))?;
        self.at += 1;
        Ok(name)
    }

    fn section(&mut self, declared: Declared) -> Result<Section<'a>, DiffError> {
        let disagree =
            self.expected("one file's name after both `---` and `+++`, or a declared rename");
        let (old, new) = (self.side("--- ")?, self.side("+++ ")?);
        let (path, action) = match (declared.action, old, new) {
            (Some(moved @ (Action::Rename(_) | Action::Copy(_))), old, new) => {
                match (&moved, old, new) {
                    (Action::Rename(from) | Action::Copy(from), Some(old), Some(new))
                        if *from == old && declared.moved_to.as_ref() == Some(&new) =>
                    {
                        (new, moved)
                    }
                    _ => return Err(disagree),
                }
            }
            (_, None, Some(new)) => (new, Action::Create),
            (_, Some(old), None) => (old, Action::Delete),
            (_, Some(old), Some(new)) if old == new => (new, Action::Change),
            _ => return Err(disagree),
        };
        let mut hunks = vec![self.hunk()?];
        loop {
            let empty = self.lines[self.at..]
                .iter()
                .take_while(|line| line.is_empty())
                .count();
            if self
                .lines
                .get(self.at + empty)
                .copied()
                .and_then(header)
                .is_none()
            {
                break;
            }
            self.at += empty;
            hunks.push(self.hunk()?);
        }
        match self.peek() {
            None | Some("" | "-- ") => {}
            Some(line)
                if ["--- ", "diff ", "Index: "]
                    .iter()
                    .any(|start| line.starts_with(start)) => {}
            Some(_) => return Err(self.expected("an empty line or the next file, since the hunk has all the lines that its header counts")),
        }
        Ok(Section {
            path,
            action,
            hunks,
        })
    }

    fn hunk(&mut self) -> Result<Hunk<'a>, DiffError> {
        let counts = self
            .peek()
            .and_then(header)
            .ok_or_else(|| self.expected("a hunk header"))?;
        let [old_start, old_count, new_count] = counts;
        self.at += 1;
        let mut hunk = Hunk {
            number: self.at,
            old_start,
            old_count,
            lines: Vec::new(),
        };
        let (mut old_left, mut new_left) = (old_count, new_count);
        loop {
            let line = self.peek();
            let sign = match line.map(|line| line.bytes().next()) {
                Some(Some(b'\\')) => {
                    hunk.lines
                        .last_mut()
                        .into_iter()
                        .for_each(|last| last.marked = true);
                    self.at += 1;
                    continue;
                }
                _ if old_left == 0 && new_left == 0 => return Ok(hunk),
                Some(None | Some(b' ')) if old_left > 0 && new_left > 0 => Sign::Context,
                Some(Some(b'-')) if old_left > 0 => Sign::Removed,
                Some(Some(b'+')) if new_left > 0 => Sign::Added,
                _ => return Err(self.expected("as many lines as the hunk's header counts")),
            };
            old_left -= usize::from(sign != Sign::Added);
            new_left -= usize::from(sign != Sign::Removed);
            self.at += 1;
            let text = line.and_then(|line| line.get(1..)).unwrap_or_default();
            hunk.lines.push(Line {
                number: self.at,
                sign,
                text,
                marked: false,
            });
        }
    }
}
