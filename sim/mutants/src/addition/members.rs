//! What is added to a trait, an impl, an enum or a struct.

use std::ops::Range;
use std::path::Path;

use quote::ToTokens;
use racelaw_source::syntax::{Item, Kind};
use syn::punctuated::Punctuated;
use syn::{Attribute, Token};

use super::items::items_at;
use super::struct_literals::literals;
use super::{
    attributes, inert, insertion, is_one_of, many, member_name, member_ride, overriding, parse,
};
use crate::Misfit;
use crate::codebase::{Codebase, File, Located};
use crate::fragment::{self, one_line};
use crate::patch::{Patch, Ride};

/// Derives under which an unused field, or an unused last variant, changes nothing that a law relies on.
const FIELD_DERIVES: [&str; 3] = ["Clone", "Debug", "Default"];
const VARIANT_DERIVES: [&str; 11] = [
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Eq",
    "Error",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Serialize",
];

#[derive(Default)]
pub(crate) struct Added {
    pub patches: Vec<Patch>,
    /// What gives an added field its value in each literal of its struct.
    pub initializers: Vec<Patch>,
}

/// `add` with `to`.
pub(crate) fn members(
    code: &Codebase,
    source: &Path,
    container: &str,
    new: &str,
    init: Option<&str>,
) -> Result<Added, Misfit> {
    let what = "trait, impl, inline module, enum or struct with named fields";
    let has_members = |item: &Item| item.inner.is_some() && item.kind != Kind::Function;
    let Located { file, item } = code.item(source, what, container, has_members)?;
    let end = item.inner.as_ref().expect("it has members").end;
    if init.is_some() != (item.kind == Kind::Struct) {
        return Err(Misfit::Init);
    }
    let mut added = Added::default();
    let patches = &mut added.patches;
    match item.kind {
        Kind::Module => *patches = items_at(code, &file, end, new)?,
        Kind::Trait => {
            for member in parse(many::<syn::TraitItem>, "items of a trait", new)? {
                let name = match &member {
                    syn::TraitItem::Fn(it) => Some(vec![it.sig.ident.to_string()]),
                    _ => None,
                };
                let ride = member_ride(code, &file, name)?;
                patches.push(insertion(&file, end, one_line(&member), ride));
            }
        }
        Kind::Impl => {
            for member in parse(many::<syn::ImplItem>, "items of an impl", new)? {
                let ride = match overriding::ride(code, &file, &item, &member)? {
                    Some(ride) => ride,
                    None => member_ride(code, &file, member_name(&member).map(|name| vec![name]))?,
                };
                patches.push(insertion(&file, end, one_line(&member), ride));
            }
        }
        Kind::Enum => {
            let variants = Punctuated::<syn::Variant, Token![,]>::parse_terminated;
            for it in parse(variants, "variants", new)? {
                patches.push(list_member(&file, &item, &it, &it.ident, &VARIANT_DERIVES));
            }
        }
        _ => {
            let new = new.trim_end().trim_end_matches(',');
            let field = parse(syn::Field::parse_named, "one field", new)?;
            let name = field.ident.as_ref().expect("the field is named");
            patches.push(list_member(&file, &item, &field, name, &FIELD_DERIVES));
            let value = fragment::inserted("init", init.unwrap_or_default())?;
            for (file, at) in literals(code, &file, item.name())? {
                let (text, ride) = (format!("{name}: {value},"), inert([name.to_string()], true));
                added.initializers.push(insertion(&file, at, text, ride));
            }
        }
    }
    Ok(added)
}

/// Puts a field or variant last, so that the others keep their order and their discriminants.
fn list_member(
    file: &File,
    list: &Item,
    member: &impl ToTokens,
    name: &syn::Ident,
    harmless: &[&str],
) -> Patch {
    let is_harmless = |attribute: &Attribute| {
        let derived =
            attribute.parse_args_with(Punctuated::<syn::Path, Token![,]>::parse_terminated);
        !attribute.path().is_ident("derive")
            || derived.is_ok_and(|paths| paths.iter().all(|it| is_one_of(it, harmless)))
    };
    let ride = match attributes(&file.rust.text[list.range.clone()])
        .iter()
        .all(is_harmless)
    {
        true => inert([name.to_string()], true),
        false => Ride::Never("it extends a type whose derives would show the addition"),
    };
    let Range { start, end } = list.inner.clone().expect("it has members");
    let last = fragment::lex("to", &file.rust.text[start..end])
        .ok()
        .and_then(|tokens| tokens.into_iter().last());
    let text = match last {
        Some(last) if last.to_string() != "," => format!(", {}", one_line(member)),
        _ => format!("{},", one_line(member)),
    };
    insertion(file, end, text, ride)
}
