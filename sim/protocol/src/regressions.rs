//! The file of saved failures, which every run tries first.
//!
//! Invariant: saving only ever appends, and a line that cannot be read is an
//! error and never ignored.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{LawId, LawToken, PartInfo, printable};

/// The file's name, beside the `Cargo.toml` of a suite's package.
const REGRESSIONS_FILE: &str = "racelaw-regressions.txt";

const FORMAT: &str = "1";
const HEADER: &str = "# Schedules that once broke a law. Every run tries them first.\n";

/// One saved failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Regression {
    /// The law that it broke.
    pub id: LawId,
    /// The part and the schedule.
    pub token: LawToken,
}

/// The saved failures of one package.
#[derive(Clone, Debug)]
pub struct Regressions {
    path: PathBuf,
    entries: Vec<Regression>,
}

/// Why the file cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum RegressionsError {
    #[error("cannot use {path}: {source}")]
    Io { path: PathBuf, source: io::Error },
    #[error("{path}:{line}: expected a law's id and then a token")]
    Line { path: PathBuf, line: usize },
    #[error("{path} has format {found}, and this racelaw reads format {FORMAT}")]
    Format { path: PathBuf, found: String },
}

impl Regressions {
    /// Reads the file in `package`. No file means no entries.
    pub fn load(package: &Path) -> Result<Self, RegressionsError> {
        let path = package.join(REGRESSIONS_FILE);
        match fs::read_to_string(&path) {
            Ok(text) => Self::parse(path, &text),
            Err(source) if source.kind() == io::ErrorKind::NotFound => Self::parse(path, ""),
            Err(source) => Err(RegressionsError::Io { path, source }),
        }
    }

    fn parse(path: PathBuf, text: &str) -> Result<Self, RegressionsError> {
        let mut entries = Vec::new();
        // A comment must end at a lone carriage return too, or it would hide the entries after it.
        let lines = text.lines().flat_map(|line| line.split('\r'));
        for (line, content) in (1..).zip(lines) {
            let content = content.trim_start_matches('\u{feff}');
            let content = content.split('#').next().unwrap_or_default();
            match content.split_whitespace().collect::<Vec<_>>()[..] {
                [] => {}
                [key, found] if key.eq_ignore_ascii_case("format") => {
                    if found != FORMAT {
                        let found = printable(found);
                        return Err(RegressionsError::Format { path, found });
                    }
                }
                [id, token] => match id.parse() {
                    Ok(id) => entries.push(Regression {
                        id,
                        token: LawToken::split(token),
                    }),
                    Err(_) => return Err(RegressionsError::Line { path, line }),
                },
                _ => return Err(RegressionsError::Line { path, line }),
            }
        }
        Ok(Self { path, entries })
    }

    /// Where the file is, or would be.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every entry.
    pub fn entries(&self) -> &[Regression] {
        &self.entries
    }

    /// The saved schedules of one part.
    pub fn schedules(&self, id: &LawId, part: &PartInfo) -> Vec<String> {
        let own = |entry: &&Regression| entry.id == *id && entry.token.part == part.name;
        let entries = self.entries.iter().filter(own);
        entries.map(|entry| entry.token.schedule.clone()).collect()
    }

    /// Appends `entry` with a remark, unless it is there already.
    pub fn save(&mut self, entry: Regression, remark: &str) -> Result<(), RegressionsError> {
        if self.entries.contains(&entry) {
            return Ok(());
        }
        let line = format!("{} {}  # {}\n", entry.id, entry.token, printable(remark));
        let appended = || -> io::Result<()> {
            let mut file = OpenOptions::new()
                .create(true)
                .append(true)
                .open(&self.path)?;
            let lead = match fs::read(&self.path)?.last() {
                None => format!("{HEADER}format {FORMAT}\n"),
                Some(b'\n') => String::new(),
                Some(_) => "\n".to_owned(),
            };
            file.write_all((lead + &line).as_bytes())
        }();
        let path = self.path.clone();
        appended.map_err(|source| RegressionsError::Io { path, source })?;
        self.entries.push(entry);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Vec<Regression>, String> {
        let parsed = Regressions::parse("saved.txt".into(), text);
        parsed
            .map(|file| file.entries)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn a_bom_and_other_line_ends_change_nothing() {
        let clean = parse("format 1\nK2 free:abc\n").unwrap();
        assert_eq!(clean[0].token.part.as_deref(), Some("free"));
        let windows = parse("\u{feff}FORMAT 1\r\n\r\n  k2\tfree:abc # why\r\n");
        assert_eq!(windows.unwrap(), clean);
        assert_eq!(parse("# Saved.\rformat 1\rK2 free:abc\r").unwrap(), clean);
    }

    #[test]
    fn a_bad_line_or_a_newer_format_is_named() {
        let bad = parse("format 1\nK2\n").unwrap_err();
        assert_eq!(bad, "saved.txt:2: expected a law's id and then a token");
        let newer = parse("format 2\n").unwrap_err();
        assert_eq!(
            newer,
            "saved.txt has format 2, and this racelaw reads format 1"
        );
    }
}
