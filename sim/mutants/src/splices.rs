//! Many changes to the text of some files, made at once.
//!
//! Invariant: every offset is one of the real text, whatever else is spliced in before it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Text by file, named from the workspace root.
pub(crate) type Texts = BTreeMap<PathBuf, String>;

/// The order of what is written at one offset.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Open,
    End,
    Addition,
    Override,
    Begin,
    Close,
}

struct Splice {
    end: usize,
    text: String,
    authors: Vec<usize>,
}

/// The splices of one file, by where they start.
type InFile = BTreeMap<(usize, Rank), Vec<Splice>>;

#[derive(Default)]
pub(crate) struct Splices(BTreeMap<PathBuf, InFile>);

/// Writes in one file, for one mutant or for none.
pub(crate) struct Pen<'a> {
    splices: &'a mut InFile,
    author: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Spliced {
    pub texts: Texts,
    /// Which mutant wrote which bytes of them.
    pub authors: Vec<(PathBuf, Range<usize>, usize)>,
}

impl Pen<'_> {
    pub fn insert(&mut self, at: usize, rank: Rank, text: String) {
        self.replace(at..at, rank, text);
    }

    pub fn replace(&mut self, Range { start, end }: Range<usize>, rank: Rank, text: String) {
        let authors = self.author.into_iter().collect();
        let here = self.splices.entry((start, rank)).or_default();
        here.push(Splice { end, text, authors });
    }

    /// As `replace`, but the same text in the same place is written once.
    pub fn share(&mut self, range: Range<usize>, rank: Rank, text: String) {
        let mut here = self
            .splices
            .get_mut(&(range.start, rank))
            .into_iter()
            .flatten();
        match here.find(|known| known.end == range.end && known.text == text) {
            Some(known) => known.authors.extend(self.author),
            None => self.replace(range, rank, text),
        }
    }
}

impl Splices {
    pub fn by(&mut self, author: Option<usize>, file: &Path) -> Pen<'_> {
        let splices = self.0.entry(file.to_owned()).or_default();
        Pen { splices, author }
    }

    pub fn apply(self, real: &Texts) -> Spliced {
        let mut spliced = Spliced::default();
        for (file, splices) in self.0 {
            let (old, mut new, mut copied) = (&real[&file], String::new(), 0);
            for ((start, _), here) in splices {
                for Splice { end, text, authors } in here {
                    new.push_str(&old[copied..start]);
                    let written = new.len()..new.len() + text.len();
                    let credit = |author| (file.clone(), written.clone(), author);
                    spliced.authors.extend(authors.into_iter().map(credit));
                    new.push_str(&text);
                    copied = end;
                }
            }
            new.push_str(&old[copied..]);
            spliced.texts.insert(file, new);
        }
        spliced
    }
}
