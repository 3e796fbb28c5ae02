//! Decides where an edit of existing code is chosen at run time.
//!
//! Invariant: the choice is between whole copies of a block, so types, moves and
//! the order of drops are those that the edit would have alone.

use std::ops::Range;

use racelaw_source::syntax::range_of;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Stmt};

use crate::codebase::File;
use crate::fragment::OLD;
use crate::patch::{Patch, Ride, covers};

/// How an edit of these bytes can be chosen at run time.
pub(crate) fn ride(file: &File, range: &Range<usize>) -> Ride {
    let mut functions = file
        .rust
        .items
        .iter()
        .filter_map(|item| item.signature.as_ref().zip(item.inner.clone()));
    let Some((signature, body)) = functions.find(|(_, body)| covers(body, range)) else {
        return Ride::Never("it edits code outside the body of a function");
    };
    if signature.constness.is_some() {
        return Ride::Never("it edits a const fn");
    }
    let is_opaque = matches!(&signature.output, syn::ReturnType::Type(_, ty) if matches!(**ty, syn::Type::ImplTrait(_)));
    match is_opaque
        .then(|| returned_block(&file.rust.text, &body))
        .flatten()
    {
        // Two copies of an `async` block have two types, so the choice is made inside it.
        Some(block) if covers(&block, range) => Ride::Switched { host: block },
        Some(_) => Ride::Never(
            "it edits a function that returns `impl Trait`, outside its final `async` block",
        ),
        None => Ride::Switched { host: body },
    }
}

/// The content of the `async` block that ends the function body at `body`.
fn returned_block(text: &str, body: &Range<usize>) -> Option<Range<usize>> {
    let statements = syn::Block::parse_within
        .parse_str(&text[body.clone()])
        .ok()?;
    let Stmt::Expr(Expr::Async(returned), None) = statements.last()? else {
        return None;
    };
    let block = range_of(&returned.block);
    Some(body.start + block.start + 1..body.start + block.end - 1)
}

/// Every copy of a `match` needs the arms for an added variant, and they run only where it is built.
pub(crate) fn free_arms_of_added_variants(patches: &mut [Patch]) {
    let declared = patches
        .iter()
        .flat_map(Patch::declares)
        .filter(|name| name.is_member);
    let variants: Vec<String> = declared.map(|name| name.text.clone()).collect();
    let arms = |input: ParseStream| {
        let mut patterns = Vec::new();
        while !input.is_empty() {
            patterns.push(input.parse::<syn::Arm>()?.pat);
        }
        Ok(patterns)
    };
    let is_added = |pattern: &syn::Pat| {
        let path = match pattern {
            syn::Pat::Path(it) => &it.path,
            syn::Pat::Struct(it) => &it.path,
            syn::Pat::TupleStruct(it) => &it.path,
            _ => return false,
        };
        path.segments
            .last()
            .is_some_and(|last| variants.contains(&last.ident.to_string()))
    };
    for patch in patches
        .iter_mut()
        .filter(|patch| patch.range.is_empty() && !patch.text.contains(OLD))
    {
        if arms
            .parse_str(&patch.text)
            .is_ok_and(|patterns| !patterns.is_empty() && patterns.iter().all(is_added))
        {
            patch.ride = Ride::Inert {
                declares: Vec::new(),
            };
        }
    }
}
