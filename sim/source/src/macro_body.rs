//! Reads the arguments of a macro call as Rust.
//!
//! Invariant: either every token is accounted for, or the body is unreadable.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Block, Expr, Stmt, Token};

/// The code in the macro's arguments, if it can be read.
pub fn statements(call: &syn::Macro) -> Option<Vec<Stmt>> {
    let name = call.path.segments.last()?.ident.to_string();
    let expressions = match name.as_str() {
        "macro_rules" => return None,
        "matches" | "assert_matches" | "debug_assert_matches" => call.parse_body_with(pattern_test),
        "json" => call.parse_body_with(json),
        _ => call.parse_body_with(list),
    };
    match expressions {
        Ok(list) => Some(
            list.into_iter()
                .map(|expression| Stmt::Expr(expression, None))
                .collect(),
        ),
        Err(_) => call.parse_body_with(Block::parse_within).ok(),
    }
}

fn list(input: ParseStream) -> syn::Result<Vec<Expr>> {
    Ok(input
        .parse_terminated(syn::parse::Parse::parse, Token![,])?
        .into_iter()
        .collect())
}

/// `value, pattern if guard, rest…`, read as a `let` so that the pattern builds nothing.
fn pattern_test(input: ParseStream) -> syn::Result<Vec<Expr>> {
    let value: Expr = input.parse()?;
    let at: Span = input.parse::<Token![,]>()?.span;
    let mut read = vec![Expr::Let(syn::ExprLet {
        attrs: Vec::new(),
        let_token: Token![let](at),
        pat: Box::new(syn::Pat::parse_multi_with_leading_vert(input)?),
        eq_token: Token![=](at),
        expr: Box::new(value),
    })];
    if !input.is_empty() && input.parse::<Option<Token![if]>>()?.is_none() {
        input.parse::<Token![,]>()?;
    }
    read.extend(list(input)?);
    Ok(read)
}

/// Keys and values between `:` and `,`, where braces and square brackets hold more of the same.
fn json(input: ParseStream) -> syn::Result<Vec<Expr>> {
    let mut read = Vec::new();
    while !input.is_empty() {
        match nested_json(input) {
            Some(inner) => {
                read.extend(json.parse2(inner)?);
                input.parse::<TokenTree>()?;
            }
            None => read.push(input.parse()?),
        }
        if !input.is_empty() && input.parse::<Option<Token![:]>>()?.is_none() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(read)
}

fn nested_json(input: ParseStream) -> Option<TokenStream> {
    match input.cursor().token_tree()? {
        (TokenTree::Group(group), _) if group.delimiter() != Delimiter::Parenthesis => {
            Some(group.stream())
        }
        _ => None,
    }
}
