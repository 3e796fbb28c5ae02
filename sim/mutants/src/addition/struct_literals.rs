//! Finds the literals of a struct, which an added field must be given a value in.

use std::rc::Rc;

use racelaw_source::syntax::{Kind, macro_statements};
use syn::visit::{self, Visit};

use super::is_one_of;
use crate::Misfit;
use crate::codebase::{Codebase, File};

/// Where the fields begin in each literal of the struct `name` that has no `..base`.
pub(super) fn literals(
    code: &Codebase,
    home: &File,
    name: &str,
) -> Result<Vec<(Rc<File>, usize)>, Misfit> {
    struct Literals<'a> {
        name: &'a str,
        is_self: bool,
        found: Vec<usize>,
    }
    impl Visit<'_> for Literals<'_> {
        fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
            let is_self =
                matches!(&*block.self_ty, syn::Type::Path(ty) if is_one_of(&ty.path, &[self.name]));
            let outer = std::mem::replace(&mut self.is_self, is_self);
            visit::visit_item_impl(self, block);
            self.is_self = outer;
        }

        fn visit_macro(&mut self, call: &syn::Macro) {
            macro_statements(call)
                .iter()
                .flatten()
                .for_each(|statement| self.visit_stmt(statement));
        }

        fn visit_expr_struct(&mut self, literal: &syn::ExprStruct) {
            // `Slot::Session { .. }` builds a variant, whatever struct shares its name.
            let owner = literal.path.segments.iter().rev().nth(1);
            let is_variant =
                owner.is_some_and(|it| it.ident.to_string().starts_with(char::is_uppercase));
            let is_ours = is_one_of(&literal.path, &[self.name])
                || self.is_self && literal.path.is_ident("Self");
            if is_ours && !is_variant && literal.rest.is_none() {
                self.found
                    .push(literal.brace_token.span.open().byte_range().end);
            }
            visit::visit_expr_struct(self, literal);
        }
    }
    let mut places = Vec::new();
    for file in code.neighbours_with(home, name)? {
        let has_its_own = file
            .rust
            .items
            .iter()
            .any(|item| item.kind == Kind::Struct && item.name() == name);
        if file.rust.path == home.rust.path || !has_its_own {
            let mut literals = Literals {
                name,
                is_self: false,
                found: Vec::new(),
            };
            literals.visit_file(&file.rust.syntax);
            places.extend(literals.found.into_iter().map(|at| (file.clone(), at)));
        }
    }
    Ok(places)
}
