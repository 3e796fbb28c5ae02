//! Fits added items, fields and variants.
//!
//! Invariant: an addition is inert only if code that does not name it behaves
//! as before. A name that is already in use could be shadowed, so is not inert.

use std::ops::Range;
use std::path::Path;

use quote::ToTokens;
use racelaw_source::syntax::{Item, Kind};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Attribute, Token};

use crate::codebase::{Codebase, File, Located};
use crate::fragment::{self, one_line};
use crate::patch::{Name, Patch, Ride};
use crate::struct_literals::literals;
use crate::{Misfit, overriding};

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
const NAME_IN_USE: &str = "it adds a name that is already in use";

#[derive(Default)]
pub(crate) struct Added {
    pub patches: Vec<Patch>,
    /// What gives an added field its value in each literal of its struct.
    pub initializers: Vec<Patch>,
}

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

pub(crate) fn is_one_of(path: &syn::Path, names: &[&str]) -> bool {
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

/// `add`, with `beside` or with nothing.
pub(crate) fn items(
    code: &Codebase,
    source: &Path,
    beside: Option<&str>,
    new: &str,
) -> Result<Vec<Patch>, Misfit> {
    let (file, module) = match beside {
        Some(name) => {
            let Located { file, item } = code.item(source, "item", name, |_| true)?;
            let items = &file.rust.items;
            let mut containers = std::iter::successors(item.parent, |&index| items[index].parent);
            let module = containers
                .find(|&index| items[index].kind == Kind::Module)
                .and_then(|index| items[index].inner.clone());
            (file, module)
        }
        None => match &code.files_with(source, "")?[..] {
            [file] => (file.clone(), None),
            _ => return Err(Misfit::SeveralFiles(source.to_owned())),
        },
    };
    items_at(
        code,
        &file,
        module.map_or(file.rust.text.len(), |module| module.end),
        new,
    )
}

fn items_at(code: &Codebase, file: &File, at: usize, new: &str) -> Result<Vec<Patch>, Misfit> {
    let items = parse(many::<syn::Item>, "items", new)?;
    let own_types: Vec<String> = items
        .iter()
        .filter(|it| !matches!(it, syn::Item::Use(_) | syn::Item::Type(_)))
        .filter_map(declared)
        .flatten()
        .collect();
    let mut patches = Vec::new();
    for item in &items {
        let ride = match (item, declared(item)) {
            (syn::Item::Impl(block), _) => impl_ride(code, file, block, &own_types)?,
            (_, Some(names)) if names.iter().any(|name| file.names(name)) => {
                Ride::Never(NAME_IN_USE)
            }
            (_, Some(names)) => inert(names, false),
            (_, None) => Ride::Never("it adds a macro call or a glob import"),
        };
        // The file may end in a comment with no line end.
        let lead = if at == file.rust.text.len() { "\n" } else { "" };
        patches.push(insertion(
            file,
            at,
            format!("{lead}{}", one_line(item)),
            ride,
        ));
    }
    Ok(patches)
}

/// The names that `item` brings into its module, if they can be told.
fn declared(item: &syn::Item) -> Option<Vec<String>> {
    use syn::Item as I;
    let name = match item {
        I::Const(it) => &it.ident,
        I::Enum(it) => &it.ident,
        I::Fn(it) => &it.sig.ident,
        I::Static(it) => &it.ident,
        I::Struct(it) => &it.ident,
        I::Trait(it) => &it.ident,
        I::Type(it) => &it.ident,
        I::Use(it) => return imported(&it.tree),
        I::Macro(it) if is_one_of(&it.mac.path, &["thread_local"]) => return Some(Vec::new()),
        _ => return None,
    };
    Some(vec![name.to_string()])
}

fn imported(tree: &syn::UseTree) -> Option<Vec<String>> {
    match tree {
        syn::UseTree::Path(path) => imported(&path.tree),
        syn::UseTree::Group(group) => Some(
            group
                .items
                .iter()
                .map(imported)
                .collect::<Option<Vec<_>>>()?
                .concat(),
        ),
        syn::UseTree::Rename(rename) if rename.rename == "_" => Some(Vec::new()),
        syn::UseTree::Rename(rename) => Some(vec![rename.rename.to_string()]),
        syn::UseTree::Name(name) => Some(vec![name.ident.to_string()]),
        syn::UseTree::Glob(_) => None,
    }
}

fn impl_ride(
    code: &Codebase,
    file: &File,
    block: &syn::ItemImpl,
    own_types: &[String],
) -> Result<Ride, Misfit> {
    let own_types: Vec<&str> = own_types.iter().map(String::as_str).collect();
    if matches!(&*block.self_ty, syn::Type::Path(ty) if is_one_of(&ty.path, &own_types)) {
        return Ok(inert([], false));
    }
    if block.trait_.is_some() {
        return Ok(Ride::Never("it implements a trait for an existing type"));
    }
    member_ride(code, file, block.items.iter().map(member_name).collect())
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
    let inner = item.inner.clone().expect("it has members");
    if init.is_some() != (item.kind == Kind::Struct) {
        return Err(Misfit::Init);
    }
    let mut added = Added::default();
    match item.kind {
        Kind::Module => added.patches = items_at(code, &file, inner.end, new)?,
        Kind::Trait => {
            for member in parse(many::<syn::TraitItem>, "items of a trait", new)? {
                let name = match &member {
                    syn::TraitItem::Fn(it) => Some(vec![it.sig.ident.to_string()]),
                    _ => None,
                };
                added.patches.push(insertion(
                    &file,
                    inner.end,
                    one_line(&member),
                    member_ride(code, &file, name)?,
                ));
            }
        }
        Kind::Impl => {
            for member in parse(many::<syn::ImplItem>, "items of an impl", new)? {
                let ride = match overriding::ride(code, &file, &item, &member)? {
                    Some(ride) => ride,
                    None => member_ride(code, &file, member_name(&member).map(|name| vec![name]))?,
                };
                added
                    .patches
                    .push(insertion(&file, inner.end, one_line(&member), ride));
            }
        }
        Kind::Enum => {
            for variant in parse(
                Punctuated::<syn::Variant, Token![,]>::parse_terminated,
                "variants",
                new,
            )? {
                added.patches.push(list_member(
                    &file,
                    &item,
                    &variant,
                    &variant.ident,
                    &VARIANT_DERIVES,
                ));
            }
        }
        _ => {
            let field = parse(
                syn::Field::parse_named,
                "one field",
                new.trim_end().trim_end_matches(','),
            )?;
            let name = field.ident.as_ref().expect("the field is named");
            added
                .patches
                .push(list_member(&file, &item, &field, name, &FIELD_DERIVES));
            let value = format!(
                "{name}: {},",
                fragment::inserted("init", init.unwrap_or_default())?
            );
            for (file, at) in literals(code, &file, item.name())? {
                added.initializers.push(insertion(
                    &file,
                    at,
                    value.clone(),
                    inert([name.to_string()], true),
                ));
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
