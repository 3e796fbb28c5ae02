//! The signature of a law's function. Its body is never parsed.

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream};
use syn::token::Brace;
use syn::{Attribute, Error, Expr, Generics, Ident, Meta, Result, ReturnType, Token, Visibility};

pub(crate) struct Function {
    /// The lines of its doc comment.
    pub docs: Vec<Expr>,
    pub is_async: bool,
    pub name: Ident,
    pub generics: Generics,
    /// What is between its parentheses.
    pub arguments: TokenStream,
}

impl Function {
    /// The type parameter that stands for the runtime.
    pub fn runtime(&self) -> Option<&Ident> {
        self.generics
            .type_params()
            .next()
            .map(|parameter| &parameter.ident)
    }
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let docs = docs(input.call(Attribute::parse_outer)?)?;
        input.parse::<Visibility>()?;
        let is_async = input.parse::<Option<Token![async]>>()?.is_some();
        if input.parse::<Option<Token![fn]>>()?.is_none() {
            return Err(input.error("#[law] goes on a plain or async function"));
        }
        let name = input.parse()?;
        let mut generics: Generics = input.parse()?;
        if generics.params.len() > 1 || generics.params.len() != generics.type_params().count() {
            let message = "a law has at most one generic parameter, the runtime: <R: Runtime>";
            return Err(Error::new_spanned(generics, message));
        }
        let arguments;
        syn::parenthesized!(arguments in input);
        let arguments = arguments.parse()?;
        input.parse::<ReturnType>()?;
        if !input.peek(Brace) {
            generics.where_clause = input.parse()?;
        }
        input.parse::<TokenTree>()?;
        Ok(Self {
            docs,
            is_async,
            name,
            generics,
            arguments,
        })
    }
}

fn docs(attributes: Vec<Attribute>) -> Result<Vec<Expr>> {
    let mut docs = Vec::new();
    for attribute in attributes {
        let last = attribute.path().segments.last();
        let named = |name| last.is_some_and(|segment| segment.ident == name);
        if ["test", "ignore", "should_panic"].into_iter().any(named) {
            let message = "a law is not a #[test]: remove this, and use racelaw::skip to skip it";
            return Err(Error::new_spanned(attribute, message));
        }
        if let Meta::NameValue(doc) = attribute.meta
            && doc.path.is_ident("doc")
        {
            docs.push(doc.value);
        }
    }
    Ok(docs)
}
