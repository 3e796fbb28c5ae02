//! Items that are added to a file or a module.

use std::path::Path;

use racelaw_source::syntax::Kind;

use super::{NAME_IN_USE, inert, insertion, is_one_of, many, member_name, member_ride, parse};
use crate::Misfit;
use crate::codebase::{Codebase, File, Located};
use crate::fragment::one_line;
use crate::patch::{Patch, Ride};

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

pub(super) fn items_at(
    code: &Codebase,
    file: &File,
    at: usize,
    new: &str,
) -> Result<Vec<Patch>, Misfit> {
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
