//! Tells a literal from a computed value.
//!
//! Invariant: an expression counts as literal only if every value that it can
//! have is written out in it.

use quote::ToTokens;
use syn::{Expr, Lit, Stmt};

use crate::outline::segments;
use crate::span::{self, range_of};

/// Methods and constructors that change a literal's type and not its value.
const CONVERSIONS: [&str; 5] = ["into", "to_owned", "to_string", "as_str", "as_bytes"];
const WRAPPERS: [&str; 4] = ["Some", "Ok", "String::from", "Cow::Borrowed"];

/// Each value with its offset, or the offset of the first part that is computed.
pub(crate) type Values = Result<Vec<(String, usize)>, usize>;

pub(crate) fn text(literal: &Lit) -> String {
    match literal {
        Lit::Str(string) => string.value(),
        Lit::ByteStr(bytes) => String::from_utf8_lossy(&bytes.value()).into_owned(),
        Lit::CStr(string) => string.value().to_string_lossy().into_owned(),
        Lit::Char(character) => character.value().to_string(),
        Lit::Int(number) => number.base10_digits().to_owned(),
        Lit::Float(number) => number.base10_digits().to_owned(),
        other => other.to_token_stream().to_string(),
    }
}

pub(crate) fn values(expression: &Expr) -> Values {
    match expression {
        Expr::Lit(literal) => Ok(vec![(
            text(&literal.lit),
            literal.lit.span().byte_range().start,
        )]),
        Expr::Unary(syn::ExprUnary {
            op: syn::UnOp::Neg(minus),
            expr,
            ..
        }) => match &**expr {
            Expr::Lit(number) => Ok(vec![(
                format!("-{}", text(&number.lit)),
                range_of(minus).start,
            )]),
            _ => Err(range_of(minus).start),
        },
        Expr::Paren(inner) => values(&inner.expr),
        Expr::Reference(inner) => values(&inner.expr),
        // A `break` can give a labelled block any value.
        Expr::Block(inner) if inner.label.is_none() => block_values(&inner.block),
        Expr::Array(array) => all(&array.elems),
        Expr::Match(choice) => all(choice.arms.iter().map(|arm| &*arm.body)),
        Expr::If(syn::ExprIf {
            then_branch,
            else_branch: Some((_, otherwise)),
            ..
        }) => Ok([block_values(then_branch)?, values(otherwise)?].concat()),
        Expr::MethodCall(call)
            if call.args.is_empty() && CONVERSIONS.iter().any(|name| call.method == name) =>
        {
            values(&call.receiver)
        }
        Expr::Call(call) if is_wrapper(&call.func) => all(&call.args),
        other => Err(span::start_of(other)),
    }
}

pub(crate) fn block_values(block: &syn::Block) -> Values {
    match block.stmts.last() {
        Some(Stmt::Expr(tail, None)) => values(tail),
        // What it returns is collected with the function's other `return`s.
        Some(Stmt::Expr(Expr::Return(_), _)) => Ok(Vec::new()),
        _ => Err(span::of_braces(&block.brace_token).start),
    }
}

fn all<'a>(expressions: impl IntoIterator<Item = &'a Expr>) -> Values {
    let each: Result<Vec<_>, _> = expressions.into_iter().map(values).collect();
    Ok(each?.concat())
}

fn is_wrapper(function: &Expr) -> bool {
    matches!(function, Expr::Path(path) if WRAPPERS.contains(&&*segments(&path.path).join("::")))
}
