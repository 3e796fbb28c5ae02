//! The code that enters a function in its suite.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Error, Result};

use crate::function::Function;
use crate::settings::Settings;

pub(crate) fn registration(settings: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let settings: Settings = syn::parse2(settings)?;
    let function: Function = syn::parse2(item)?;
    let Function { docs, name, .. } = &function;
    if docs.is_empty() && settings.part.is_none() {
        let message = "a law needs a doc comment, which is its statement; \
                       a further part of a law needs `part = \"NAME\"`";
        return Err(Error::new(name.span(), message));
    }
    if function.is_async && settings.once() {
        let message = "a `once` part has no executor: make this a plain function that starts one";
        return Err(Error::new(name.span(), message));
    }
    let id = &settings.id;
    let part = match &settings.part {
        Some(part) => quote!(::core::option::Option::Some(#part)),
        None => quote!(::core::option::Option::None),
    };
    let fields = settings
        .fields
        .iter()
        .map(|(name, value)| quote!(#name: #value));
    let runtime = match settings.once() {
        true => quote!(::racelaw::seams::Real),
        false => quote!(::racelaw::Sim),
    };
    let body = match (&settings.inputs, function.arguments.is_empty()) {
        (None, true) => {
            let body = body(&function, &runtime);
            quote!(::racelaw::__suite::Body::Plain(#body))
        }
        (Some(inputs), false) => generated(inputs, body(&function, &runtime)),
        (None, false) => {
            let message = "a law takes no arguments, unless `inputs = STRATEGY` generates one";
            return Err(Error::new_spanned(&function.arguments, message));
        }
        (Some(inputs), true) => {
            return Err(Error::new_spanned(
                inputs,
                "with `inputs`, a law takes one argument",
            ));
        }
    };
    let (probe, peers) = peers(&function, &settings);
    Ok(quote! {
        const _: () = {
            // Without `main!` nothing would run this law, and nothing would say so.
            use crate::the_root_of_a_suite_must_call_racelaw_main as _;
            #probe
            ::racelaw::__suite::submit! {
                ::racelaw::__suite::Part {
                    id: ::core::stringify!(#id),
                    name: #part,
                    function: ::core::stringify!(#name),
                    docs: &[#(#docs),*],
                    file: ::core::file!(),
                    line: ::core::line!(),
                    settings: ::racelaw::__suite::Settings {
                        #(#fields,)*
                        ..::racelaw::__suite::Settings::DEFAULT
                    },
                    body: #body,
                    peers: #peers,
                }
            }
        };
    })
}

/// The search and the replay of a law whose `body` uses a generated `__input`.
fn generated(inputs: &TokenStream, body: TokenStream) -> TokenStream {
    let body = quote!(|__input| ::racelaw::__suite::one_schedule(#body));
    let with = quote!(::racelaw::inputs::WithInputs);
    quote!(::racelaw::__suite::Body::Generated {
        run: |explorer| #with::run_with(explorer, #inputs, #body),
        replay: |explorer, token| #with::replay_with(explorer, token, #inputs, #body),
    })
}

/// A closure that runs the law on `runtime`.
fn body(function: &Function, runtime: &TokenStream) -> TokenStream {
    let name = &function.name;
    let input = (!function.arguments.is_empty()).then(|| quote!(__input));
    let mut call = match function.runtime() {
        Some(_) => quote_spanned!(name.span()=> #name::<#runtime>(#input)),
        None => quote_spanned!(name.span()=> #name(#input)),
    };
    if function.is_async {
        call = quote_spanned!(name.span()=> ::racelaw::task::block_on(#call));
    }
    quote_spanned!(name.span()=> || ::racelaw::__suite::Conclusion::conclude(#call))
}

/// The law's bodies for the other backends, and the items that they need.
///
/// An inherent constant shadows a trait's only where its bounds hold, so a backend
/// that lacks something the law asks of `R` gets `None` and not a compile error.
fn peers(function: &Function, settings: &Settings) -> (TokenStream, TokenStream) {
    let portable = !function.is_async && !settings.once() && settings.inputs.is_none();
    let Some(runtime) = function.runtime().filter(|_| portable) else {
        return (quote!(), quote!(::core::option::Option::None));
    };
    let body = body(function, &quote!(#runtime));
    let (parameters, _, bounds) = function.generics.split_for_impl();
    let probe = quote! {
        struct __Probe<R>(::core::marker::PhantomData<R>);
        impl<R> ::racelaw::__suite::NoBody for __Probe<R> {}
        #[allow(unused_imports)]
        use ::racelaw::__suite::NoBody as _;
        #[allow(dead_code)]
        impl #parameters __Probe<#runtime> #bounds {
            const BODY: ::core::option::Option<fn()> = ::core::option::Option::Some(#body);
        }
    };
    let peers = quote! {
        ::core::option::Option::Some(::racelaw::__suite::PeerBodies {
            shuttle: __Probe::<::racelaw::__suite::Shuttle>::BODY,
            loom: __Probe::<::racelaw::__suite::Loom>::BODY,
            threads: __Probe::<::racelaw::__suite::Threads>::BODY,
        })
    };
    (probe, peers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn refused(settings: &str, item: &str, why: &str) {
        let expanded = registration(settings.parse().unwrap(), item.parse().unwrap());
        let error = expanded.unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }

    const LAW: &str = "/// Holds.\nfn holds() {}";

    #[test]
    fn a_malformed_id_is_refused() {
        for id in ["", "k1", "K", "K01", "\"K1\"", "once"] {
            refused(id, LAW, "a law starts with its id");
        }
    }

    #[test]
    fn a_setting_that_would_do_nothing_is_refused() {
        refused(
            "K1, proof",
            LAW,
            "unknown setting `proof`; there are: part,",
        );
        refused("K1, faults = 1, faults = 2", LAW, "`faults` is given twice");
        refused("K1, faults", LAW, "`faults` needs a value");
        refused("K1, prove = false", LAW, "`prove` takes no value");
        refused("K1, inputs = 0..9", LAW, "takes one argument");
        refused("K1, inputs = 0..9, prove", LAW, "at best sampled");
        refused("K1, inputs = 0..9, once", LAW, "`inputs` has no effect");
        refused("K1, prove, once", LAW, "`prove` has no effect");
        refused(
            "K1, part = \"a b\"",
            LAW,
            "a part's name goes into replay commands",
        );
    }

    #[test]
    fn a_function_that_cannot_be_a_law_is_refused() {
        refused("K1", "fn holds() {}", "needs a doc comment");
        refused("K1, once", "/// S.\nasync fn holds() {}", "has no executor");
        refused(
            "K1",
            "/// S.\nstruct Holds;",
            "goes on a plain or async function",
        );
        refused("K1", "/// S.\nfn holds(n: u8) {}", "takes no arguments");
        refused(
            "K1",
            "/// S.\nfn holds<A, B>() {}",
            "at most one generic parameter",
        );
        refused(
            "K1",
            "/// S.\n#[tokio::test] async fn holds() {}",
            "is not a #[test]",
        );
    }
}
