//! Keeps one operand one operand, so that `2` to `1 + 1` in `2 * n` means `(1 + 1) * n`, and
//! `a + b` to `$old * 2` means `(a + b) * 2`.

use std::ops::Range;

use racelaw_source::syntax::range_of;
use syn::parse::Parser;
use syn::visit::{self, Visit};
use syn::{Block, Expr};

use crate::codebase::File;
use crate::fragment::{self, OLD};
use crate::patch::covers;

/// `new`, with the parentheses that it needs to stand in place of the bytes at `range`.
pub(crate) fn parenthesized(file: &File, range: &Range<usize>, mut new: String) -> String {
    if new.contains(OLD) && is_loose(&file.rust.text[range.clone()]) {
        let mut operands = Operands {
            within: None,
            found: Vec::new(),
        };
        let statements = Block::parse_within.parse_str(&new).unwrap_or_default();
        statements.iter().for_each(|it| operands.visit_stmt(it));
        operands
            .found
            .retain(|operand| new[operand.clone()] == *OLD);
        operands.found.sort_by_key(|operand| operand.start);
        for operand in operands.found.into_iter().rev() {
            new.replace_range(operand, &format!("({OLD})"));
        }
    }
    if is_loose(&new) {
        let mut operands = Operands {
            within: Some(range),
            found: Vec::new(),
        };
        operands.visit_file(&file.rust.syntax);
        if operands.found.contains(range) {
            return format!("({new})");
        }
    }
    new
}

/// Whether `code` is an expression that a neighbouring operator could split.
fn is_loose(code: &str) -> bool {
    // A `let` in a chain of conditions cannot stand in parentheses.
    !fragment::words(code).contains("let")
        && matches!(
            syn::parse_str(code),
            Ok(Expr::Binary(_) | Expr::Unary(_) | Expr::Reference(_) | Expr::Cast(_))
        )
}

/// Lists where the operands are.
struct Operands<'a> {
    /// Blocks that do not hold these bytes are passed over.
    within: Option<&'a Range<usize>>,
    found: Vec<Range<usize>>,
}

impl Visit<'_> for Operands<'_> {
    fn visit_block(&mut self, block: &Block) {
        let braces = block.brace_token.span.join().byte_range();
        if self.within.is_none_or(|within| covers(&braces, within)) {
            visit::visit_block(self, block);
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
            Expr::Index(it) => &[&it.expr],
            Expr::MethodCall(it) => &[&it.receiver],
            _ => &[],
        };
        let plain = operands.iter().filter(|it| !matches!(it, Expr::Let(_)));
        self.found.extend(plain.map(range_of));
        visit::visit_expr(self, expression);
    }
}
