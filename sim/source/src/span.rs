//! Where a node of the tree lies in its file.
//!
//! `syn` finds a span by printing the whole node, which for nested nodes costs more than parsing
//! them. The large and common ones are therefore read off their first and last tokens.

use std::ops::Range;

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::token::Brace;
use syn::{AttrStyle, Attribute, Expr, Visibility};

/// The bytes that `node` covers.
pub fn range_of(node: &impl ToTokens) -> Range<usize> {
    node.span().byte_range()
}

/// The braces and what lies between them.
pub(crate) fn of_braces(braces: &Brace) -> Range<usize> {
    braces.span.join().byte_range()
}

pub(crate) fn of_function(
    attributes: &[Attribute],
    visibility: &Visibility,
    signature: &syn::Signature,
    body: &syn::Block,
) -> Range<usize> {
    let start = attributes_start(attributes).unwrap_or_else(|| match visibility {
        Visibility::Inherited => range_of(signature).start,
        _ => range_of(visibility).start,
    });
    start..of_braces(&body.brace_token).end
}

pub(crate) fn of_impl(block: &syn::ItemImpl) -> Range<usize> {
    let keyword = block
        .unsafety
        .as_ref()
        .map_or(block.impl_token.span, |it| it.span);
    let start = attributes_start(&block.attrs).unwrap_or(keyword.byte_range().start);
    start..of_braces(&block.brace_token).end
}

fn attributes_start(attributes: &[Attribute]) -> Option<usize> {
    let outer = attributes
        .first()
        .filter(|it| matches!(it.style, AttrStyle::Outer))?;
    Some(outer.pound_token.span.byte_range().start)
}

/// Where `expression` begins, attributes aside.
pub(crate) fn start_of(expression: &Expr) -> usize {
    let first = match expression {
        Expr::Await(it) => return start_of(&it.base),
        Expr::Binary(it) => return start_of(&it.left),
        Expr::Call(it) => return start_of(&it.func),
        Expr::Field(it) => return start_of(&it.base),
        Expr::MethodCall(it) => return start_of(&it.receiver),
        Expr::Try(it) => return start_of(&it.expr),
        Expr::Closure(it) => it.inputs_begin.span,
        Expr::If(it) => it.if_token.span,
        Expr::Macro(it) => it.mac.path.span(),
        Expr::Struct(it) => it.path.span(),
        other => other.span(),
    };
    first.byte_range().start
}
