//! The new code that a mutant brings.
//!
//! Invariant: it is put on one line, so that no line after it moves.

use std::collections::BTreeSet;
use std::path::Path;

use proc_macro2::{Group, Ident, Literal, TokenStream, TokenTree};
use quote::ToTokens;
use racelaw_source::syntax;

use crate::Misfit;

/// What `$old` becomes.
pub(crate) const OLD: &str = "__racelaw_old";

/// The tokens of `code`, which is the value of `key`.
pub(crate) fn lex(key: &'static str, code: &str) -> Result<TokenStream, Misfit> {
    syntax::lex(Path::new(key), code).map_err(|_| Misfit::Unbalanced(key))
}

/// The value of `key` on one line. It has no old code to refer to.
pub(crate) fn inserted(key: &'static str, code: &str) -> Result<String, Misfit> {
    let line = one_line(&lex(key, code)?);
    if line.contains(OLD) {
        Err(Misfit::StrayOld)
    } else {
        Ok(line)
    }
}

pub(crate) fn one_line(code: &impl ToTokens) -> String {
    flatten(code.to_token_stream()).to_string()
}

fn flatten(tokens: TokenStream) -> TokenStream {
    let mut flat: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let after_dollar =
            matches!(flat.last(), Some(TokenTree::Punct(last)) if last.as_char() == '$');
        let token = match token {
            TokenTree::Ident(ident) if after_dollar && ident == "old" => {
                flat.pop();
                Ident::new(OLD, ident.span()).into()
            }
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), flatten(group.stream())).into()
            }
            TokenTree::Literal(literal) if literal.to_string().contains('\n') => {
                match syn::Lit::new(literal.clone()) {
                    syn::Lit::Str(string) => Literal::string(&string.value()).into(),
                    syn::Lit::ByteStr(bytes) => Literal::byte_string(&bytes.value()).into(),
                    syn::Lit::CStr(string) => Literal::c_string(&string.value()).into(),
                    _ => literal.into(),
                }
            }
            other => other,
        };
        flat.push(token);
    }
    flat.into_iter().collect()
}

/// The identifiers in `text`, and the words of its comments and strings as well.
pub(crate) fn words(text: &str) -> BTreeSet<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .collect()
}

pub(crate) fn identifiers(tokens: TokenStream, found: &mut BTreeSet<String>) {
    for token in tokens {
        match token {
            TokenTree::Ident(ident) => _ = found.insert(ident.to_string()),
            TokenTree::Group(group) => identifiers(group.stream(), found),
            _ => {}
        }
    }
}
