//! The `#[law]` attribute. Use it through the `racelaw` crate.

mod expand;
mod function;
mod settings;

use proc_macro::TokenStream;

/// Makes a function a law, or a part of one. Its doc comment is the statement.
///
/// ```text
/// /// A job is claimed by exactly one worker.
/// #[law(B2, prove)]
/// fn a_second_claim_is_refused<R: Runtime>() { .. }
///
/// #[law(B2, part = "source", once)]
/// fn the_claim_locks_once() { .. }
/// ```
///
/// The function takes no arguments, or one with `inputs`. It may be `async`, may have one type
/// parameter for the runtime, and may return `Result<(), E>`.
///
/// | Setting | Meaning |
/// | --- | --- |
/// | `part = "NAME"` | A further part of the law with this id. |
/// | `once` | Runs once, unsimulated. |
/// | `prove` | Anything short of a proof is inconclusive. |
/// | `inputs = STRATEGY` | A `proptest` strategy for the function's argument. |
/// | `schedules = N` | The most schedules that the search may run. |
/// | `strategy = NAME` | A variant of `racelaw::Strategy`. |
/// | `faults = N`, `stalls = N` | The most of each in one schedule. |
/// | `seams_only` | Tasks share state only through racelaw's primitives. |
/// | `max_steps = N` | The steps after which a schedule is a livelock. |
/// | `stack_size = BYTES` | The stack of each task. |
/// | `timeout = SECONDS` | The real time that one run of the function may take. |
#[proc_macro_attribute]
pub fn law(settings: TokenStream, item: TokenStream) -> TokenStream {
    let item = proc_macro2::TokenStream::from(item);
    // The function is kept even beside an error, so that an editor still sees it.
    match expand::registration(settings.into(), item.clone()) {
        Ok(registration) => quote::quote!(#item #registration),
        Err(error) => {
            let error = error.into_compile_error();
            quote::quote!(#[allow(dead_code)] #item #error)
        }
    }
    .into()
}
