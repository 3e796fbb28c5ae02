//! Writes patches into the text of the files that they edit.
//!
//! Invariant: every line of the real source keeps its number.

use std::collections::BTreeMap;

use crate::fragment::{self, OLD};
use crate::patch::{Override, Patch, Ride};
use crate::splices::{Rank, Spliced, Splices, Texts};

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
        splices
            .by(None, &patch.file)
            .replace(patch.range.clone(), rank, text);
    }
    splices.apply(real).texts
}

/// One mutant in the shared build.
#[derive(Clone, Copy)]
pub(crate) struct Rider<'a> {
    pub index: usize,
    pub name: &'a str,
    pub patches: &'a [Patch],
}

impl Rider<'_> {
    fn begin(&self, new: &str) -> String {
        format!(" __racelaw_begin(\"{}\" {{ {new} }}) ", self.name)
    }

    fn end(&self) -> String {
        format!(" __racelaw_end(\"{}\") ", self.name)
    }
}

/// Writes all `riders` in at once. `switch` names the macro that chooses among them.
pub(crate) fn shared(real: &Texts, riders: &[Rider], switch: &str) -> Spliced {
    let open = format!("::racelaw_switch::{switch}!({{");
    let mut splices = Splices::default();
    let mut overrides: BTreeMap<_, Vec<(&Rider, &Override)>> = BTreeMap::new();
    for rider in riders {
        for patch in rider.patches {
            let (file, range) = (&patch.file, &patch.range);
            match &patch.ride {
                Ride::Switched { host } => {
                    let mut common = splices.by(None, file);
                    common.share(host.start..host.start, Rank::Open, open.clone());
                    common.share(host.end..host.end, Rank::Close, "})".to_owned());
                    let mut own = splices.by(Some(rider.index), file);
                    let begin = rider.begin(&patch.text);
                    if range.is_empty() {
                        own.insert(range.start, Rank::Addition, begin + &rider.end());
                    } else {
                        own.insert(range.start, Rank::Begin, begin);
                        own.insert(range.end, Rank::End, rider.end());
                    }
                }
                Ride::Inert { .. } => add_inert(&mut splices, rider, patch),
                Ride::Override(it) => {
                    for support in &it.support {
                        add_inert(&mut splices, rider, support);
                    }
                    let method = (file, range.start, &it.method);
                    overrides.entry(method).or_default().push((rider, it));
                }
                Ride::Never(_) => unreachable!("such a mutant is built alone"),
            }
        }
    }
    for ((file, at, _), all) in overrides {
        let mut write = |rider: &Rider, text| {
            splices
                .by(Some(rider.index), file)
                .insert(at, Rank::Override, text);
        };
        let (first, method) = all[0];
        write(first, format!(" {} {{ {open}", method.signature));
        for (rider, it) in &all {
            write(rider, rider.begin(&it.body));
        }
        let ends: String = all.iter().map(|(rider, _)| rider.end()).collect();
        write(first, format!("{}{ends} }}) }} ", method.fallback));
    }
    splices.apply(real)
}

fn add_inert(splices: &mut Splices, rider: &Rider, patch: &Patch) {
    let text = format!(" {} ", patch.text);
    splices
        .by(Some(rider.index), &patch.file)
        .share(patch.range.clone(), Rank::Addition, text);
}
