//! The items that a file declares, and how users name them.
//!
//! Invariant: a name never depends on generic arguments or on layout.

use std::ops::Range;
use std::path::Path;

use syn::ext::IdentExt;
use syn::visit::{self, Visit};

use crate::span::{self, range_of};

/// What sort of thing an [`Item`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "these are Rust's own terms")]
pub enum Kind {
    Function,
    Constant,
    Struct,
    Enum,
    Field,
    Variant,
    Trait,
    Impl,
    Module,
    Alias,
    Macro,
}

/// One declaration.
#[derive(Clone)]
pub struct Item {
    /// What it is.
    pub kind: Kind,
    /// Its modules, its container and its name. An impl bears its type's name.
    pub path: Vec<String>,
    /// The trait of the impl that this is or is in.
    pub implements: Option<String>,
    /// The index of its container among the file's items.
    pub parent: Option<usize>,
    /// All of it, attributes included.
    pub range: Range<usize>,
    /// Where its name is.
    pub name_at: usize,
    /// What lies between its braces.
    pub inner: Option<Range<usize>>,
    /// A function's signature.
    pub signature: Option<syn::Signature>,
    /// Whether it is a member of a type, trait or impl.
    pub is_member: bool,
}

pub(crate) fn name_of(ident: &syn::Ident) -> String {
    ident.unraw().to_string()
}

pub(crate) fn segments(path: &syn::Path) -> Vec<String> {
    path.segments
        .iter()
        .map(|segment| name_of(&segment.ident))
        .collect()
}

/// The path of the type, seen through references.
pub(crate) fn type_path(ty: &syn::Type) -> Option<Vec<String>> {
    match ty {
        syn::Type::Path(ty) => Some(segments(&ty.path)),
        syn::Type::Reference(reference) => type_path(&reference.elem),
        syn::Type::Paren(inner) => type_path(&inner.elem),
        syn::Type::TraitObject(object) => object.bounds.iter().find_map(|bound| match bound {
            syn::TypeParamBound::Trait(bound) => Some(segments(&bound.path)),
            _ => None,
        }),
        _ => None,
    }
}

pub(crate) fn split_path(name: &str) -> Vec<String> {
    name.split("::")
        .map(|segment| segment.trim().to_owned())
        .collect()
}

impl Item {
    /// Its own name.
    pub fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    /// Its name, after its container's if it is a member.
    pub fn title(&self) -> String {
        let shown = if self.is_member { 2 } else { 1 };
        self.path[self.path.len() - shown..].join("::")
    }

    /// Whether `name`, as a user writes it, means this item.
    pub fn is_named(&self, name: &str) -> bool {
        let name = name.trim();
        let after_impl = name.strip_prefix("impl ");
        match (after_impl, after_impl.unwrap_or(name).split_once(" for ")) {
            (_, Some((implemented, rest))) => {
                self.implements.as_deref() == implemented.rsplit("::").next().map(str::trim)
                    && self.path.ends_with(&split_path(rest))
            }
            (Some(rest), None) => {
                self.kind == Kind::Impl
                    && self.implements.is_none()
                    && self.path.ends_with(&split_path(rest))
            }
            (None, None) => self.kind != Kind::Impl && self.path.ends_with(&split_path(name)),
        }
    }
}

/// The items of `file`, whose submodules would live in `folder`.
pub(crate) fn of(file: &syn::File, folder: &Path) -> Vec<Item> {
    let folders = folder
        .iter()
        .map(|name| name.to_string_lossy().into_owned());
    let mut outline = Outline {
        modules: folders.filter(|name| name != "src").collect(),
        items: Vec::new(),
        parent: None,
    };
    outline.visit_file(file);
    outline.items
}

struct Outline {
    modules: Vec<String>,
    items: Vec<Item>,
    parent: Option<usize>,
}

impl Outline {
    fn declare(&mut self, kind: Kind, name: &syn::Ident, range: Range<usize>) -> &mut Item {
        let parent = self.parent.map(|index| &self.items[index]);
        let mut path = parent.map_or(&self.modules, |parent| &parent.path).clone();
        path.push(name_of(name));
        let container =
            parent.filter(|parent| !matches!(parent.kind, Kind::Module | Kind::Function));
        let item = Item {
            kind,
            path,
            implements: container.and_then(|container| container.implements.clone()),
            parent: self.parent,
            range,
            name_at: name.span().byte_range().start,
            inner: None,
            signature: None,
            is_member: container.is_some(),
        };
        self.items.push(item);
        self.items.last_mut().expect("an item was just pushed")
    }

    /// Visits the members of the item declared last.
    fn enter(&mut self, braces: Option<&syn::token::Brace>, members: impl FnOnce(&mut Self)) {
        let index = self.items.len() - 1;
        self.items[index].inner = braces.map(|braces| {
            let whole = braces.span.join().byte_range();
            whole.start + 1..whole.end - 1
        });
        let outer = self.parent.replace(index);
        members(self);
        self.parent = outer;
    }

    fn function(
        &mut self,
        range: Range<usize>,
        signature: &syn::Signature,
        body: Option<&syn::Block>,
    ) {
        self.declare(Kind::Function, &signature.ident, range)
            .signature = Some(signature.clone());
        if let Some(body) = body {
            self.enter(Some(&body.brace_token), |outline| outline.visit_block(body));
        }
    }
}

impl Visit<'_> for Outline {
    fn visit_item(&mut self, node: &syn::Item) {
        use syn::Item as I;
        let (kind, name, braces) = match node {
            I::Fn(item) => {
                let range = span::of_function(&item.attrs, &item.vis, &item.sig, &item.block);
                return self.function(range, &item.sig, Some(&item.block));
            }
            I::Impl(item) => return self.visit_item_impl(item),
            I::Const(item) => (Kind::Constant, &item.ident, None),
            I::Static(item) => (Kind::Constant, &item.ident, None),
            I::Enum(item) => (Kind::Enum, &item.ident, Some(&item.brace_token)),
            I::Trait(item) => (Kind::Trait, &item.ident, Some(&item.brace_token)),
            I::Type(item) => (Kind::Alias, &item.ident, None),
            I::Mod(item) => (
                Kind::Module,
                &item.ident,
                item.content.as_ref().map(|(braces, _)| braces),
            ),
            I::Macro(syn::ItemMacro {
                ident: Some(name), ..
            }) => (Kind::Macro, name, None),
            I::Struct(item) => match &item.fields {
                syn::Fields::Named(fields) => {
                    (Kind::Struct, &item.ident, Some(&fields.brace_token))
                }
                _ => (Kind::Struct, &item.ident, None),
            },
            _ => return,
        };
        self.declare(kind, name, range_of(node));
        self.enter(braces, |outline| visit::visit_item(outline, node));
    }

    fn visit_item_impl(&mut self, node: &syn::ItemImpl) {
        let name = type_path(&node.self_ty).and_then(|mut path| path.pop());
        let at = node.impl_token.span;
        let item = self.declare(
            Kind::Impl,
            &syn::Ident::new(name.as_deref().unwrap_or("_"), at),
            span::of_impl(node),
        );
        item.implements = node
            .trait_
            .as_ref()
            .and_then(|(path, _)| segments(path).pop());
        self.enter(Some(&node.brace_token), |outline| {
            visit::visit_item_impl(outline, node)
        });
    }

    fn visit_impl_item(&mut self, node: &syn::ImplItem) {
        match node {
            syn::ImplItem::Fn(item) => {
                let range = span::of_function(&item.attrs, &item.vis, &item.sig, &item.block);
                self.function(range, &item.sig, Some(&item.block));
            }
            syn::ImplItem::Const(item) => {
                _ = self.declare(Kind::Constant, &item.ident, range_of(node))
            }
            syn::ImplItem::Type(item) => _ = self.declare(Kind::Alias, &item.ident, range_of(node)),
            _ => {}
        }
    }

    fn visit_trait_item(&mut self, node: &syn::TraitItem) {
        match node {
            syn::TraitItem::Fn(item) => {
                self.function(range_of(node), &item.sig, item.default.as_ref())
            }
            syn::TraitItem::Const(item) => {
                _ = self.declare(Kind::Constant, &item.ident, range_of(node))
            }
            syn::TraitItem::Type(item) => {
                _ = self.declare(Kind::Alias, &item.ident, range_of(node))
            }
            _ => {}
        }
    }

    fn visit_variant(&mut self, node: &syn::Variant) {
        self.declare(Kind::Variant, &node.ident, range_of(node));
        self.enter(None, |outline| visit::visit_variant(outline, node));
    }

    fn visit_field(&mut self, node: &syn::Field) {
        if let Some(name) = &node.ident {
            self.declare(Kind::Field, name, range_of(node));
        }
    }
}
