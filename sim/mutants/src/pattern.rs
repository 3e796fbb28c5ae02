//! Finds a run of tokens in a file.
//!
//! Invariant: a match is a run of whole tokens within one pair of brackets, and
//! does not depend on spacing, comments, doc strings or trailing commas.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::{Misfit, fragment};

pub(crate) struct Token {
    shape: Shape,
    range: Range<usize>,
}

enum Shape {
    Leaf(String),
    Group(Delimiter, Vec<Token>),
    /// `...` in a pattern.
    Gap,
}

impl Token {
    fn is(&self, text: &str) -> bool {
        matches!(&self.shape, Shape::Leaf(leaf) if leaf == text)
    }

    fn is_gap(&self) -> bool {
        matches!(self.shape, Shape::Gap)
    }
}

/// The tokens in a form that is quick to compare. `gaps` makes `...` a wildcard.
pub(crate) fn tokens(stream: TokenStream, gaps: bool) -> Vec<Token> {
    let mut list: Vec<Token> = Vec::new();
    for tree in stream {
        let range = tree.span().byte_range();
        let shape = match tree {
            TokenTree::Group(group) => {
                Shape::Group(group.delimiter(), tokens(group.stream(), gaps))
            }
            leaf => Shape::Leaf(leaf.to_string()),
        };
        // A doc comment is lexed as `#[doc = "…"]`, with all its tokens at the comment's place.
        if let Shape::Group(Delimiter::Bracket, _) = shape
            && list.last().is_some_and(|last| last.range == range)
        {
            while list.pop_if(|last| last.range == range).is_some() {}
            continue;
        }
        list.push(Token { shape, range });
        if let [.., first, second, third] = &list[..]
            && gaps
            && [first, second, third].iter().all(|dot| dot.is("."))
            && third.range.end - first.range.start == 3
        {
            list.truncate(list.len() - 3);
            list.push(Token {
                shape: Shape::Gap,
                range: 0..0,
            });
        }
    }
    list
}

pub(crate) struct Pattern(Vec<Token>);

impl Pattern {
    pub fn new(key: &'static str, code: &str) -> Result<Self, Misfit> {
        let tokens = tokens(fragment::lex(key, code)?, true);
        if tokens.first().is_none_or(Token::is_gap) || tokens.last().is_some_and(Token::is_gap) {
            return Err(Misfit::Unanchored);
        }
        Ok(Self(tokens))
    }

    /// The bytes of each match that lies in `within`, in source order.
    pub fn find(&self, tokens: &[Token], within: &Range<usize>) -> Vec<Range<usize>> {
        let first = tokens.partition_point(|token| token.range.end <= within.start);
        let end = tokens.partition_point(|token| token.range.start < within.end);
        let tokens = &tokens[first..end.max(first)];
        let mut found = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            if let Some(length) = fit(&self.0, &tokens[index..], false) {
                found.push(token.range.start..tokens[index + length - 1].range.end);
            }
            if let Shape::Group(_, inner) = &token.shape {
                found.extend(self.find(inner, within));
            }
        }
        found.retain(|range| within.start <= range.start && range.end <= within.end);
        found
    }
}

/// How many of `tokens` the pattern takes at the least; all of them if `whole`.
///
/// Only the latest gap ever needs to grow, which keeps this quadratic at worst.
fn fit(pattern: &[Token], tokens: &[Token], whole: bool) -> Option<usize> {
    let (mut wanted, mut taken) = (0, 0);
    let mut gap = None;
    loop {
        match (pattern.get(wanted), tokens.get(taken)) {
            (None, rest) if rest.is_none() || !whole => return Some(taken),
            (Some(next), _) if next.is_gap() => {
                wanted += 1;
                gap = Some((wanted, taken));
            }
            (Some(next), Some(token)) if same(next, token) => {
                (wanted, taken) = (wanted + 1, taken + 1)
            }
            _ => {
                let (after, end) = gap.filter(|(_, end)| *end < tokens.len())?;
                (wanted, taken) = (after, end + 1);
                gap = Some((wanted, taken));
            }
        }
    }
}

fn same(pattern: &Token, token: &Token) -> bool {
    match (&pattern.shape, &token.shape) {
        (Shape::Leaf(wanted), Shape::Leaf(found)) => wanted == found,
        (Shape::Group(wanted, pattern), Shape::Group(found, tokens)) => {
            wanted == found
                && fit(
                    without_last_comma(pattern),
                    without_last_comma(tokens),
                    true,
                )
                .is_some()
        }
        _ => false,
    }
}

fn without_last_comma(tokens: &[Token]) -> &[Token] {
    match tokens {
        [rest @ .., last] if last.is(",") => rest,
        _ => tokens,
    }
}
