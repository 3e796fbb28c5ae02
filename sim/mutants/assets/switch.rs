//! The macro that gives a function one whole copy of its body for each mutant.
//!
//! Invariant: every token keeps its span, so each copy reports the user's own
//! file and lines. It is compiled by a bare `rustc`, and has no dependencies.
//!
//! In the body, `__racelaw_begin("name" { new })` and `__racelaw_end("name")`
//! enclose the tokens that the mutant replaces by `new`.

use proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};

/// Runs the copy that `RACELAW_MUTANT` names, or else the original.
#[proc_macro]
pub fn switch(input: TokenStream) -> TokenStream {
    expand(input, false)
}

/// The same, but a compile error anywhere in a copy points at its mutant's marker.
#[proc_macro]
pub fn blame(input: TokenStream) -> TokenStream {
    expand(input, true)
}

fn expand(input: TokenStream, blame: bool) -> TokenStream {
    let mut mutants = Vec::new();
    find_mutants(input.clone(), &mut mutants);
    let names: Vec<&str> = mutants.iter().map(|(name, _)| name.as_str()).collect();
    let mut output = code(&format!(
        "match {{
            extern crate std;
            static ACTIVE: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
            *ACTIVE.get_or_init(|| {{
                let active = std::env::var(\"RACELAW_MUTANT\").unwrap_or_default();
                [{}].iter().position(|name| *name == active).unwrap_or(usize::MAX)
            }})
        }}",
        names.join(",")
    ));
    let mut arms = TokenStream::new();
    for (index, (name, marker)) in mutants.iter().enumerate() {
        let body = copy(input.clone(), name);
        arms.extend(code(&format!("{index} =>")));
        arms.extend(if blame { respan(body, *marker) } else { body });
    }
    arms.extend(code("_ =>"));
    arms.extend(copy(input, ""));
    output.extend([TokenTree::Group(Group::new(Delimiter::Brace, arms))]);
    output
}

fn code(text: &str) -> TokenStream {
    text.parse().expect("the text is valid Rust")
}

fn is(token: &TokenTree, name: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string() == name)
}

/// The quoted name and the new code in a marker's parentheses.
fn read_marker(arguments: Option<TokenTree>) -> (String, TokenStream) {
    let Some(TokenTree::Group(arguments)) = arguments else {
        panic!("a marker has arguments");
    };
    let mut arguments = arguments.stream().into_iter();
    let name = arguments.next().expect("a marker has a name").to_string();
    match arguments.next() {
        Some(TokenTree::Group(new)) => (name, new.stream()),
        _ => (name, TokenStream::new()),
    }
}

fn find_mutants(tokens: TokenStream, mutants: &mut Vec<(String, Span)>) {
    let mut tokens = tokens.into_iter();
    while let Some(token) = tokens.next() {
        if is(&token, "__racelaw_begin") {
            let (name, _) = read_marker(tokens.next());
            if mutants.iter().all(|(known, _)| *known != name) {
                mutants.push((name, token.span()));
            }
        } else if let TokenTree::Group(group) = token {
            find_mutants(group.stream(), mutants);
        }
    }
}

fn within(token: TokenTree, change: impl FnOnce(TokenStream) -> TokenStream) -> TokenTree {
    let TokenTree::Group(group) = token else {
        return token;
    };
    let mut changed = Group::new(group.delimiter(), change(group.stream()));
    changed.set_span(group.span());
    changed.into()
}

/// The tokens with the edits of `mutant` made, and no marker left.
fn copy(tokens: TokenStream, mutant: &str) -> TokenStream {
    let mut output = Vec::new();
    let mut open = None;
    let mut tokens = tokens.into_iter();
    while let Some(token) = tokens.next() {
        let begins = is(&token, "__racelaw_begin");
        if !begins && !is(&token, "__racelaw_end") {
            output.push(within(token, |inner| copy(inner, mutant)));
            continue;
        }
        let (name, new) = read_marker(tokens.next());
        if name == mutant && begins {
            open = Some((output.len(), new));
        } else if let Some((start, new)) = open.take_if(|_| name == mutant) {
            let old = output.split_off(start);
            output.extend(fill(new, &old));
        }
    }
    output.into_iter().collect()
}

fn fill(new: TokenStream, old: &[TokenTree]) -> TokenStream {
    let filled = new.into_iter().flat_map(|token| match is(&token, "__racelaw_old") {
        true => old.to_vec(),
        false => vec![within(token, |inner| fill(inner, old))],
    });
    filled.collect()
}

fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let moved = tokens.into_iter().map(|token| {
        let mut token = within(token, |inner| respan(inner, span));
        token.set_span(token.span().located_at(span));
        token
    });
    moved.collect()
}
