//! Takes test code out of a syntax tree.
//!
//! Invariant: only code that no build but a test build holds is removed, so
//! `cfg(not(test))` and `cfg(any(test, unix))` stay.

use std::ops::Range;
use std::path::PathBuf;

use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Meta, Token};

use crate::span::{self, range_of};

#[derive(Default)]
pub(crate) struct Removed<'a> {
    text: &'a str,
    pub ranges: Vec<Range<usize>>,
    /// Test modules that live in files of their own.
    pub modules: Vec<PathBuf>,
    inline_modules: PathBuf,
}

/// Whether the word `test` stands anywhere as it would in an attribute. It spares most files a walk.
pub fn may_hold_tests(text: &str) -> bool {
    let mut followers = text.split("test").skip(1);
    followers.any(|after| after.trim_start().starts_with([']', ')', '(', ',', '/']))
}

pub(crate) fn remove<'a>(file: &mut syn::File, text: &'a str) -> Removed<'a> {
    let mut removed = Removed {
        text,
        ..Removed::default()
    };
    if !may_hold_tests(text) {
        return removed;
    }
    if file.attrs.iter().any(marks_test) {
        removed.ranges.push(0..usize::MAX);
        file.items.clear();
    }
    removed.visit_file_mut(file);
    removed
}

fn marks_test(attribute: &Attribute) -> bool {
    let path = attribute.path();
    path.segments
        .last()
        .is_some_and(|last| last.ident == "test")
        || path.is_ident("cfg")
            && attribute
                .parse_args()
                .is_ok_and(|condition| needs_test(&condition))
}

fn needs_test(condition: &Meta) -> bool {
    let Meta::List(list) = condition else {
        return condition.path().is_ident("test");
    };
    let terms = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
    terms.is_ok_and(|terms| {
        list.path.is_ident("all") && terms.iter().any(needs_test)
            || list.path.is_ident("any") && terms.iter().all(needs_test)
    })
}

/// Reads the attributes from the tokens, since `syn` has no accessor that all nodes share.
fn is_test(node: &impl ToTokens) -> bool {
    let leading = |input: ParseStream| {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<proc_macro2::TokenStream>()?;
        Ok(attributes)
    };
    let tokens = node.to_token_stream();
    let first = tokens.clone().into_iter().next();
    matches!(first, Some(proc_macro2::TokenTree::Punct(hash)) if hash.as_char() == '#')
        && leading
            .parse2(tokens)
            .is_ok_and(|attributes| attributes.iter().any(marks_test))
}

impl Removed<'_> {
    fn may_hold_tests(&self, braces: &syn::token::Brace) -> bool {
        may_hold_tests(&self.text[span::of_braces(braces)])
    }

    fn keeps(&mut self, node: &impl ToTokens) -> bool {
        let test = is_test(node);
        if test {
            self.ranges.push(range_of(node));
        }
        !test
    }

    fn filter_items(&mut self, items: &mut Vec<syn::Item>) {
        items.retain(|item| {
            let attributes = match item {
                syn::Item::Fn(it) => Some(&it.attrs),
                syn::Item::Impl(it) => Some(&it.attrs),
                _ => None,
            };
            // Those two are most of a file, and need not be printed.
            let is_plain = attributes.is_some_and(|all| !all.iter().any(marks_test));
            let kept = is_plain || self.keeps(item);
            if let (false, syn::Item::Mod(module)) = (kept, item) {
                self.modules
                    .push(self.inline_modules.join(module.ident.to_string()));
            }
            kept
        });
    }

    fn filter_list<T: ToTokens>(&mut self, list: &mut Punctuated<T, Token![,]>) {
        let pairs = std::mem::take(list).into_pairs();
        *list = pairs.filter(|pair| self.keeps(pair.value())).collect();
    }
}

impl VisitMut for Removed<'_> {
    fn visit_file_mut(&mut self, file: &mut syn::File) {
        self.filter_items(&mut file.items);
        visit_mut::visit_file_mut(self, file);
    }

    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        self.inline_modules.push(module.ident.to_string());
        if let Some((_, items)) = &mut module.content {
            self.filter_items(items);
        }
        visit_mut::visit_item_mod_mut(self, module);
        self.inline_modules.pop();
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        if !self.may_hold_tests(&block.brace_token) {
            return;
        }
        block.items.retain(|item| self.keeps(item));
        visit_mut::visit_item_impl_mut(self, block);
    }

    fn visit_item_trait_mut(&mut self, block: &mut syn::ItemTrait) {
        block.items.retain(|item| self.keeps(item));
        visit_mut::visit_item_trait_mut(self, block);
    }

    fn visit_item_enum_mut(&mut self, item: &mut syn::ItemEnum) {
        self.filter_list(&mut item.variants);
        visit_mut::visit_item_enum_mut(self, item);
    }

    fn visit_fields_named_mut(&mut self, fields: &mut syn::FieldsNamed) {
        self.filter_list(&mut fields.named);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        if !self.may_hold_tests(&block.brace_token) {
            return;
        }
        block.stmts.retain(|statement| self.keeps(statement));
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_match_mut(&mut self, choice: &mut syn::ExprMatch) {
        choice
            .arms
            .retain(|arm| arm.attrs.is_empty() || self.keeps(arm));
        visit_mut::visit_expr_match_mut(self, choice);
    }
}
