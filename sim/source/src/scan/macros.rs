//! Macro calls and attributes, whose tokens may follow any grammar.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use syn::Lit;
use syn::visit::Visit;

use super::{Scanner, start};
use crate::aliases::Path;
use crate::facts::{MacroCall, Role};
use crate::outline::{name_of, segments};
use crate::{literal, macro_body};

impl Scanner<'_> {
    /// Lists what can be known of tokens whose grammar is unknown.
    fn raw_tokens(&mut self, tokens: TokenStream) {
        let mut path = Path::new();
        let mut colons = 0;
        for token in tokens {
            match token {
                TokenTree::Punct(punct) if punct.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Ident(ident) => {
                    if colons != 2 {
                        path.clear();
                    }
                    path.push(name_of(&ident));
                    self.record(Role::Other, path.clone(), ident.span().byte_range());
                    self.visit_ident(&ident);
                }
                TokenTree::Group(group) => self.raw_tokens(group.stream()),
                TokenTree::Literal(literal) => self.visit_lit(&Lit::new(literal)),
                TokenTree::Punct(_) => {}
            }
            colons = 0;
        }
    }

    pub(super) fn macro_call(&mut self, call: &syn::Macro, declares: bool) {
        let Some(last) = call.path.segments.last() else {
            return;
        };
        let (name, at) = (name_of(&last.ident), start(&last.ident));
        if name == "include" {
            self.facts.inclusions.push((None, at));
        }
        self.visit_path(&call.path);
        let first_use = self.facts.uses.len();
        // Among items, what parses as Rust may still mean anything.
        let statements =
            macro_body::statements(call).filter(|_| !declares || name == "thread_local");
        match &statements {
            Some(statements) => {
                self.scoped(|scanner| statements.iter().for_each(|it| scanner.visit_stmt(it)))
            }
            None => self.raw_tokens(call.tokens.clone()),
        }
        let meanings = self.facts.uses[first_use..]
            .iter()
            .flat_map(|used| &*used.meanings);
        let names = meanings.flatten().cloned().collect();
        self.facts.macros.push(MacroCall {
            name,
            at,
            names,
            readable: statements.is_some(),
            declares,
        });
    }

    pub(super) fn attribute(&mut self, attribute: &syn::Attribute) {
        let at = attribute.pound_token.span.byte_range().start;
        match &attribute.meta {
            meta if meta.path().is_ident("doc") => {}
            syn::Meta::NameValue(pair) if pair.path.is_ident("path") => {
                let file = literal::values(&pair.value)
                    .ok()
                    .and_then(|mut values| values.pop());
                self.facts.inclusions.push((file.map(|(file, _)| file), at));
            }
            syn::Meta::List(list) => {
                let first = list.tokens.clone().into_iter();
                let first = first.take_while(
                    |token| !matches!(token, TokenTree::Punct(p) if p.as_char() == ','),
                );
                let first = first.collect::<TokenStream>().to_string();
                let names = self.meanings(segments(&list.path), at);
                for name in names
                    .iter()
                    .filter_map(|path| path.last())
                    .collect::<BTreeSet<_>>()
                {
                    self.facts
                        .attributes
                        .push((name.clone(), first.clone(), at));
                }
                self.raw_tokens(list.tokens.clone());
            }
            meta => self.visit_meta(meta),
        }
    }
}
