//! Writes patches into the text of the files that they edit.
//!
//! Invariant: every line of the real source keeps its number.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::fragment::{self, OLD};
use crate::patch::{Override, Patch, Ride};

/// Text by file, named from the workspace root.
pub(crate) type Texts = BTreeMap<PathBuf, String>;

/// What stands in place of `old`, with as many line ends.
pub(crate) fn replacement(patch: &Patch, old: &str) -> String {
    if patch.file.extension().is_none_or(|end| end != "rs") {
        return patch.text.clone();
    }
    match patch.text.split_once(OLD) {
        Some((before, after)) => {
            let flat = fragment::lex("with", old)
                .map(|tokens| fragment::one_line(&tokens))
                .unwrap_or_default();
            format!(" {before}{old}{} ", after.replace(OLD, &flat))
        }
        None => format!(" {} {}", patch.text, "\n".repeat(old.matches('\n').count())),
    }
}

/// The files that one mutant changes, as a person would have edited them.
pub(crate) fn plain(real: &Texts, patches: &[Patch]) -> Texts {
    let mut splices = Splices::default();
    for patch in patches {
        let text = replacement(patch, &real[&patch.file][patch.range.clone()]);
        let rank = if patch.range.is_empty() {
            Rank::Addition
        } else {
            Rank::Begin
        };
        splices.add(&patch.file, patch.range.clone(), rank, text, None);
    }
    splices.apply(real).texts
}

/// The files of the shared build.
#[derive(Default)]
pub(crate) struct Shared {
    pub texts: Texts,
    /// Which mutant wrote which bytes of them.
    pub authors: Vec<(PathBuf, Range<usize>, usize)>,
}

/// One mutant in the shared build: its index, its name and its patches.
pub(crate) type Rider<'a> = (usize, &'a str, &'a [Patch]);

/// Writes all `riders` in at once. `switch` names the macro that chooses among them.
pub(crate) fn shared(real: &Texts, riders: &[Rider], switch: &str) -> Shared {
    let open = format!("::racelaw_switch::{switch}!({{");
    let begin = |name: &str, new: &str| format!(" __racelaw_begin(\"{name}\" {{ {new} }}) ");
    let end = |name: &str| format!(" __racelaw_end(\"{name}\") ");
    let mut splices = Splices::default();
    let mut overrides: BTreeMap<_, Vec<(usize, &str, &Override)>> = BTreeMap::new();
    for &(index, name, patches) in riders {
        for patch @ Patch {
            file, range, text, ..
        } in patches
        {
            let (start, finish) = (range.start..range.start, range.end..range.end);
            match &patch.ride {
                Ride::Switched { host } => {
                    splices.add_once(file, host.start..host.start, Rank::Open, open.clone(), None);
                    splices.add_once(file, host.end..host.end, Rank::Close, "})".to_owned(), None);
                    if range.is_empty() {
                        splices.add(
                            file,
                            start,
                            Rank::Addition,
                            begin(name, text) + &end(name),
                            Some(index),
                        );
                    } else {
                        splices.add(file, start, Rank::Begin, begin(name, text), Some(index));
                        splices.add(file, finish, Rank::End, end(name), Some(index));
                    }
                }
                Ride::Inert { .. } => splices.add_once(
                    file,
                    start,
                    Rank::Addition,
                    format!(" {text} "),
                    Some(index),
                ),
                Ride::Override(it) => {
                    for Patch {
                        file, range, text, ..
                    } in &it.support
                    {
                        splices.add_once(
                            file,
                            range.clone(),
                            Rank::Addition,
                            format!(" {text} "),
                            Some(index),
                        );
                    }
                    overrides
                        .entry((file, range.start, &it.method))
                        .or_default()
                        .push((index, name, it));
                }
                Ride::Never(_) => unreachable!("such a mutant is built alone"),
            }
        }
    }
    for ((file, at, _), all) in overrides {
        let (
            first,
            _,
            Override {
                signature,
                fallback,
                ..
            },
        ) = all[0];
        splices.add(
            file,
            at..at,
            Rank::Override,
            format!(" {signature} {{ {open}"),
            Some(first),
        );
        for &(index, name, it) in &all {
            splices.add(
                file,
                at..at,
                Rank::Override,
                begin(name, &it.body),
                Some(index),
            );
        }
        let ends: String = all.iter().map(|(_, name, _)| end(name)).collect();
        splices.add(
            file,
            at..at,
            Rank::Override,
            format!("{fallback}{ends} }}) }} "),
            Some(first),
        );
    }
    splices.apply(real)
}

/// The order of what is written at one offset.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Open,
    End,
    Addition,
    Override,
    Begin,
    Close,
}

struct Splice {
    range: Range<usize>,
    rank: Rank,
    text: String,
    authors: Vec<usize>,
}

#[derive(Default)]
struct Splices(BTreeMap<PathBuf, Vec<Splice>>);

impl Splices {
    fn add(
        &mut self,
        file: &Path,
        range: Range<usize>,
        rank: Rank,
        text: String,
        author: Option<usize>,
    ) {
        let splice = Splice {
            range,
            rank,
            text,
            authors: author.into_iter().collect(),
        };
        self.0.entry(file.to_owned()).or_default().push(splice);
    }

    /// As `add`, unless the same text is already there.
    fn add_once(
        &mut self,
        file: &Path,
        range: Range<usize>,
        rank: Rank,
        text: String,
        author: Option<usize>,
    ) {
        let mut known = self.0.get_mut(file).into_iter().flatten();
        match known.find(|splice| splice.range == range && splice.text == text) {
            Some(splice) => splice.authors.extend(author),
            None => self.add(file, range, rank, text, author),
        }
    }

    fn apply(self, real: &Texts) -> Shared {
        let mut shared = Shared::default();
        for (file, mut splices) in self.0 {
            splices.sort_by_key(|splice| (splice.range.start, splice.rank));
            let (old, mut new, mut copied) = (&real[&file], String::new(), 0);
            for Splice {
                range,
                text,
                authors,
                ..
            } in splices
            {
                new.push_str(&old[copied..range.start]);
                let written = new.len()..new.len() + text.len();
                shared.authors.extend(
                    authors
                        .into_iter()
                        .map(|author| (file.clone(), written.clone(), author)),
                );
                new.push_str(&text);
                copied = range.end;
            }
            new.push_str(&old[copied..]);
            shared.texts.insert(file, new);
        }
        shared
    }
}
