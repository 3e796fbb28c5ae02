//! Keeps a replaced operand one operand, so that `2` to `1 + 1` in `2 * n` means `(1 + 1) * n`.

use std::ops::Range;

use racelaw_source::syntax::range_of;
use syn::Expr;
use syn::visit::{self, Visit};

use crate::codebase::File;
use crate::fragment;
use crate::patch::covers;

/// Whether `new` would bind less tightly than the operand that it replaces.
pub(crate) fn needs_parentheses(file: &File, range: &Range<usize>, new: &str) -> bool {
    struct Operands<'a> {
        wanted: &'a Range<usize>,
        found: bool,
    }
    impl Visit<'_> for Operands<'_> {
        fn visit_item(&mut self, item: &syn::Item) {
            if covers(&range_of(item), self.wanted) {
                visit::visit_item(self, item);
            }
        }

        fn visit_impl_item(&mut self, item: &syn::ImplItem) {
            if covers(&range_of(item), self.wanted) {
                visit::visit_impl_item(self, item);
            }
        }

        fn visit_expr(&mut self, expression: &Expr) {
            let operands: &[&Expr] = match expression {
                Expr::Binary(it) => &[&it.left, &it.right],
                Expr::Unary(it) => &[&it.expr],
                Expr::Reference(it) => &[&it.expr],
                Expr::Cast(it) => &[&it.expr],
                Expr::Try(it) => &[&it.expr],
                Expr::Await(it) => &[&it.base],
                Expr::Field(it) => &[&it.base],
                Expr::MethodCall(it) => &[&it.receiver],
                _ => &[],
            };
            // A `let` in a chain of conditions cannot stand in parentheses.
            self.found |= operands
                .iter()
                .any(|it| !matches!(it, Expr::Let(_)) && range_of(it) == *self.wanted);
            visit::visit_expr(self, expression);
        }
    }
    let is_loose = matches!(
        syn::parse_str(new),
        Ok(Expr::Binary(_) | Expr::Unary(_) | Expr::Reference(_) | Expr::Cast(_))
    );
    is_loose && !fragment::words(new).contains("let") && {
        let mut operands = Operands {
            wanted: range,
            found: false,
        };
        operands.visit_file(&file.rust.syntax);
        operands.found
    }
}
