//! Lets an override of a default method ride in the shared build.
//!
//! The default body gets a second name in its trait, and the override calls
//! that unless its mutant is active. The body stays on its own lines.

use quote::{format_ident, quote};
use racelaw_source::syntax::{Item, Kind};
use syn::{FnArg, Signature};

use crate::Misfit;
use crate::codebase::{Codebase, File};
use crate::fragment::one_line;
use crate::patch::{Override, Patch, Ride};

/// How `member` rides, if it overrides a default of a trait in the same crate.
pub(super) fn ride(
    code: &Codebase,
    file: &File,
    block: &Item,
    member: &syn::ImplItem,
) -> Result<Option<Ride>, Misfit> {
    let (Some(implemented), syn::ImplItem::Fn(method)) = (&block.implements, member) else {
        return Ok(None);
    };
    let name = method.sig.ident.to_string();
    let title = format!("{implemented}::{name}");
    for home in code.neighbours_with(file, implemented)? {
        let is_default = |item: &&Item| {
            item.kind == Kind::Function && item.inner.is_some() && item.title() == title
        };
        let Some(default) = home.rust.items.iter().find(is_default) else {
            continue;
        };
        let (signature, fallback) = forwarding(
            default
                .signature
                .as_ref()
                .expect("a function has a signature"),
        );
        let support = |range, text| Patch {
            file: home.rust.path.clone(),
            range,
            text,
            ride: Ride::Inert {
                declares: Vec::new(),
            },
        };
        let support = vec![
            support(
                default.range.start..default.range.start,
                format!("{signature} {{ {fallback} }}"),
            ),
            support(
                default.name_at..default.name_at + name.len(),
                second_name(&method.sig).to_string(),
            ),
        ];
        let (signature, fallback) = forwarding(&method.sig);
        let bindings = parameters(&method.sig).enumerate().map(|(index, pattern)| {
            let parameter = format_ident!("__racelaw_{index}");
            quote!(let #pattern = #parameter;)
        });
        let block = &method.block;
        let body = one_line(&quote!(#(#bindings)* #block));
        return Ok(Some(Ride::Override(Box::new(Override {
            method: name,
            signature,
            body,
            fallback,
            support,
        }))));
    }
    // Whether it overrides a default or not cannot be seen from here.
    let is_known = code.neighbours_with(file, implemented)?.iter().any(|home| {
        home.rust
            .items
            .iter()
            .any(|item| item.kind == Kind::Trait && item.name() == implemented)
    });
    Ok((!is_known).then_some(Ride::Never(
        "it overrides a method of another crate's trait",
    )))
}

fn second_name(signature: &Signature) -> syn::Ident {
    format_ident!("__racelaw_default_{}", signature.ident)
}

fn parameters(signature: &Signature) -> impl Iterator<Item = &syn::Pat> {
    signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(&*typed.pat),
        FnArg::Receiver(_) => None,
    })
}

/// The signature with standard parameter names, and a call that hands them to the default body.
fn forwarding(signature: &Signature) -> (String, String) {
    let mut standard = signature.clone();
    let mut names = Vec::new();
    for input in &mut standard.inputs {
        if let FnArg::Typed(typed) = input {
            let name = format_ident!("__racelaw_{}", names.len());
            *typed.pat = syn::parse_quote!(#name);
            names.push(name);
        }
    }
    let receiver = signature.receiver().map(|_| quote!(self,));
    let wait = signature.asyncness.map(|_| quote!(.await));
    let default = second_name(signature);
    (
        one_line(&standard),
        one_line(&quote!(Self::#default(#receiver #(#names),*) #wait)),
    )
}
