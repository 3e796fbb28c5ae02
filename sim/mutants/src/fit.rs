//! Fits a mutant's edits to the source.
//!
//! Invariant: each edit fits in exactly one place, and together they change
//! something. Anything else is an error that says where.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use racelaw_source::syntax::{Item, Kind};

use crate::codebase::{Codebase, File, Located};
use crate::format::{Action, Edit, Target};
use crate::fragment;
use crate::patch::{Patch, Ride};
use crate::pattern::Pattern;
use crate::precedence::parenthesized;
use crate::switching::{free_arms_of_added_variants, ride};
use crate::{Misfit, Mutant, addition, render};

pub(crate) fn fit(code: &Codebase, mutant: &Mutant) -> Result<Vec<Patch>, Misfit> {
    let mut patches = Vec::new();
    let mut initializers = Vec::new();
    for edit in &mutant.edits {
        match &edit.action {
            _ if code.is_other_file(&edit.source) => patches.push(replace_text(code, edit)?),
            Action::AddItems { beside, code: new } => {
                patches.extend(addition::items(code, &edit.source, beside.as_deref(), new)?)
            }
            Action::AddTo {
                container,
                code: new,
                init,
            } => {
                let added = addition::members(code, &edit.source, container, new, init.as_deref())?;
                patches.extend(added.patches);
                initializers.extend(added.initializers);
            }
            _ => patches.push(edit_code(code, edit)?),
        }
    }
    // A literal that the mutant itself rewrites is its author's to complete.
    initializers.retain(|initializer| !patches.iter().any(|patch| patch.overlaps(initializer)));
    patches.extend(initializers);
    free_arms_of_added_variants(&mut patches);

    let mut changes = false;
    for (index, patch) in patches.iter().enumerate() {
        code.check_editable(&patch.file)?;
        let text = code.text(&patch.file)?;
        if patches[..index]
            .iter()
            .any(|earlier| earlier.overlaps(patch))
        {
            return Err(Misfit::Overlap(place(&patch.file, &text, &patch.range)));
        }
        changes |= is_change(code, patch, &text[patch.range.clone()]);
    }
    if changes {
        Ok(patches)
    } else {
        Err(Misfit::NoChange)
    }
}

fn is_change(code: &Codebase, patch: &Patch, old: &str) -> bool {
    let new = render::replacement(patch, old);
    if code.is_other_file(&patch.file) {
        return new != old;
    }
    let tokens = |text: &str| {
        fragment::lex("with", text)
            .map(|tokens| fragment::one_line(&tokens))
            .ok()
    };
    tokens(&new) != tokens(old)
}

fn edit_code(code: &Codebase, Edit { source, action }: &Edit) -> Result<Patch, Misfit> {
    let function = |name: &str| {
        let has_body = |item: &Item| item.kind == Kind::Function && item.inner.is_some();
        let Located { file, item } = code.item(source, "function with a body", name, has_body)?;
        Ok::<_, Misfit>((file, item.inner.expect("it has a body")))
    };
    let (file, range, text) = match action {
        Action::Replace { target, with } => {
            let (file, range) = find(code, source, "replace", target)?;
            let text = fragment::one_line(&fragment::lex("with", with)?);
            let text = parenthesized(&file, &range, text);
            (file, range, text)
        }
        Action::Before { target, insert } => {
            let (file, range) = find(code, source, "before", target)?;
            (
                file,
                range.start..range.start,
                fragment::inserted("insert", insert)?,
            )
        }
        Action::After { target, insert } => {
            let (file, range) = find(code, source, "after", target)?;
            (
                file,
                range.end..range.end,
                fragment::inserted("insert", insert)?,
            )
        }
        Action::Prepend {
            function: name,
            insert,
        } => {
            let (file, body) = function(name)?;
            (
                file,
                body.start..body.start,
                fragment::inserted("insert", insert)?,
            )
        }
        Action::Body {
            function: name,
            body: new,
        } => {
            let (file, body) = function(name)?;
            (file, body, fragment::one_line(&fragment::lex("body", new)?))
        }
        Action::Remove { item } => return remove(code, source, item),
        Action::AddItems { .. } | Action::AddTo { .. } => {
            unreachable!("additions are fitted elsewhere")
        }
    };
    Ok(Patch {
        file: file.rust.path.clone(),
        ride: ride(&file, &range),
        range,
        text,
    })
}

fn remove(code: &Codebase, source: &Path, name: &str) -> Result<Patch, Misfit> {
    let Located { file, item } = code.item(source, "item", name, |_| true)?;
    let mut range = item.range;
    if let Some(rest) = file.rust.text[range.end..].trim_start().strip_prefix(',') {
        range.end = file.rust.text.len() - rest.len();
    }
    Ok(Patch {
        file: file.rust.path.clone(),
        range,
        text: String::new(),
        ride: Ride::Never("it removes an item"),
    })
}

fn find(
    code: &Codebase,
    source: &Path,
    key: &'static str,
    target: &Target,
) -> Result<(Rc<File>, Range<usize>), Misfit> {
    let pattern = Pattern::new(key, &target.code)?;
    let (regions, within): (Vec<_>, _) = match &target.within {
        Some(name) => {
            let items = code.items(source, "item", name, |_| true)?;
            let within = format!(
                "`{name}` at {}",
                items[0].file.rust.place(items[0].item.name_at)
            );
            (
                items
                    .into_iter()
                    .map(|it| (it.file, it.item.range))
                    .collect(),
                within,
            )
        }
        None => {
            let files = code.files_with(source, "")?.into_iter();
            (
                files.map(|file| (file, 0..usize::MAX)).collect(),
                source.display().to_string(),
            )
        }
    };
    let mut matches = Vec::new();
    for (file, region) in regions {
        let found = pattern.find(file.tokens(), &region).into_iter();
        let shipped = found.filter(|range| {
            !file
                .rust
                .test_code
                .iter()
                .any(|test| test.contains(&range.start))
        });
        matches.extend(shipped.map(|range| (file.clone(), range)));
    }
    choose(matches, target, within, |(file, range)| {
        file.rust.place(range.start)
    })
}

fn choose<T>(
    mut matches: Vec<T>,
    target: &Target,
    within: String,
    place: impl Fn(&T) -> String,
) -> Result<T, Misfit> {
    let code = target.code.split_whitespace().collect::<Vec<_>>().join(" ");
    match (matches.len(), target.nth) {
        (0, _) => Err(Misfit::NoMatch { code, within }),
        (1, None) => Ok(matches.remove(0)),
        (_, None) => Err(Misfit::SeveralMatches {
            code,
            places: matches.iter().map(place).collect(),
        }),
        (found, Some(nth)) if (1..=found).contains(&nth) => Ok(matches.remove(nth - 1)),
        (found, Some(nth)) => Err(Misfit::NoSuchMatch { code, nth, found }),
    }
}

fn replace_text(code: &Codebase, edit: &Edit) -> Result<Patch, Misfit> {
    let Action::Replace {
        target: target @ Target { within: None, .. },
        with,
    } = &edit.action
    else {
        return Err(Misfit::NotRust(edit.source.clone()));
    };
    if target.code.is_empty() {
        return Err(Misfit::Unanchored);
    }
    let file: PathBuf = edit
        .source
        .components()
        .filter(|part| part.as_os_str() != ".")
        .collect();
    let text = code.text(&file)?;
    let as_saved = |new: &str| {
        if text.contains("\r\n") {
            new.replace('\n', "\r\n")
        } else {
            new.to_owned()
        }
    };
    let old = as_saved(&target.code);
    let matches = text
        .match_indices(&old)
        .map(|(at, _)| at..at + old.len())
        .collect();
    let place = |range: &Range<usize>| place(&file, &text, range);
    let range = choose(matches, target, file.display().to_string(), place)?;
    Ok(Patch {
        file,
        range,
        text: as_saved(with),
        ride: Ride::Never("it edits a file that is not Rust"),
    })
}

fn place(file: &Path, text: &str, range: &Range<usize>) -> String {
    let line = text[..range.start].matches('\n').count() + 1;
    format!("{}:{line}", file.display())
}
