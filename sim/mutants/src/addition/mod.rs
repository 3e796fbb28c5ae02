//! Fits added items, fields and variants.
//!
//! Invariant: an addition is inert only if code that does not name it behaves
//! as before. A name that is already in use could be shadowed, so is not inert.

mod items;
mod members;
mod overriding;
mod struct_literals;

use syn::Attribute;
use syn::parse::{Parse, ParseStream, Parser};

pub(crate) use self::items::items;
pub(crate) use self::members::members;
use crate::codebase::{Codebase, File};
use crate::patch::{Name, Patch, Ride};
use crate::{Misfit, fragment};

const HARMLESS_ATTRIBUTES: [&str; 9] = [
    "allow",
    "cfg",
    "derive",
    "doc",
    "error",
    "expect",
    "inline",
    "must_use",
    "track_caller",
];
const NAME_IN_USE: &str = "it adds a name that is already in use";

fn parse<P: Parser>(parser: P, expected: &'static str, code: &str) -> Result<P::Output, Misfit> {
    fragment::inserted("add", code)?;
    parser.parse_str(code).map_err(|error| Misfit::BadAddition {
        expected,
        reason: error.to_string(),
    })
}

fn many<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    let mut all = Vec::new();
    while !input.is_empty() {
        all.push(input.parse()?);
    }
    Ok(all)
}

fn attributes(code: &str) -> Vec<Attribute> {
    let leading = |input: ParseStream| {
        Ok((
            Attribute::parse_outer(input)?,
            input.parse::<proc_macro2::TokenStream>()?,
        ))
    };
    leading
        .parse_str(code)
        .map(|(attributes, _)| attributes)
        .unwrap_or_default()
}

fn is_one_of(path: &syn::Path, names: &[&str]) -> bool {
    path.segments
        .last()
        .is_some_and(|last| names.iter().any(|name| last.ident == name))
}

fn insertion(file: &File, at: usize, text: String, ride: Ride) -> Patch {
    let has_effect = attributes(&text)
        .iter()
        .any(|it| !is_one_of(it.path(), &HARMLESS_ATTRIBUTES));
    let ride = if has_effect {
        Ride::Never("it adds an item with an attribute that may have an effect")
    } else {
        ride
    };
    Patch {
        file: file.rust.path.clone(),
        range: at..at,
        text,
        ride,
    }
}

fn inert(names: impl IntoIterator<Item = String>, is_member: bool) -> Ride {
    Ride::Inert {
        declares: names
            .into_iter()
            .map(|text| Name { text, is_member })
            .collect(),
    }
}

fn member_name(member: &syn::ImplItem) -> Option<String> {
    match member {
        syn::ImplItem::Fn(it) => Some(it.sig.ident.to_string()),
        syn::ImplItem::Const(it) => Some(it.ident.to_string()),
        _ => None,
    }
}

fn member_ride(code: &Codebase, file: &File, names: Option<Vec<String>>) -> Result<Ride, Misfit> {
    let Some(names) = names else {
        return Ok(Ride::Never("it adds an associated type or a macro call"));
    };
    for name in &names {
        if code
            .neighbours_with(file, name)?
            .iter()
            .any(|file| file.names(name))
        {
            return Ok(Ride::Never(NAME_IN_USE));
        }
    }
    Ok(inert(names, true))
}
