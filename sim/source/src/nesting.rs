//! Refuses code whose tree would be too deep for the stack.
//!
//! Parsing a tree, walking it and dropping it all recurse: once for a bracket, and once for each
//! link of a chain such as `a + b + c`, `else if` or `Vec<Vec<T>>`. Both are counted on the tokens.

use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree, token_stream};

const MAX_BRACKETS: usize = 64;
const MAX_LINKS: usize = 1000;
/// What a link counts for if the parser takes far more stack for it than for an operator.
const HEAVY: usize = 5;
const GENERIC: usize = MAX_LINKS / MAX_BRACKETS;

/// The tokens within one pair of brackets.
struct Level {
    tokens: token_stream::IntoIter,
    /// The links of the chains that these brackets are in.
    outer: usize,
    /// The links of the chain that is being read.
    links: usize,
    /// Its unclosed `<`, within which a comma does not end it.
    generics: usize,
    previous: Previous,
}

#[derive(Clone, Copy, PartialEq)]
enum Previous {
    TypeName,
    Braces,
    /// The first character of an operator of several.
    Joint(char),
    Operand,
    Operator,
}

impl Level {
    fn new(tokens: TokenStream, outer: usize) -> Self {
        Self {
            tokens: tokens.into_iter(),
            outer,
            links: 0,
            generics: 0,
            previous: Previous::Operator,
        }
    }

    fn end_chain(&mut self) {
        (self.links, self.generics) = (0, 0);
    }

    fn word(&mut self, word: &str) -> Previous {
        if self.previous == Previous::Braces && word != "else" && word != "as" {
            self.end_chain();
        }
        self.links += match word {
            "as" | "else" | "if" => 1,
            "break" | "fn" | "match" | "return" | "while" | "yield" => HEAVY,
            _ if word.starts_with(char::is_uppercase) => return Previous::TypeName,
            _ => return Previous::Operand,
        };
        Previous::Operator
    }

    fn punctuation(&mut self, sign: char, spacing: Spacing) -> Previous {
        match (self.previous, sign) {
            (_, ';') | (Previous::Joint('='), '>') => self.end_chain(),
            (_, ',') if self.generics == 0 => self.end_chain(),
            // The `!` of an inner attribute, of which a long module comment has hundreds.
            (Previous::Joint('#'), _) | (_, ',' | ':' | '\'') => {}
            (previous, '#') => {
                if previous == Previous::Braces {
                    self.end_chain();
                }
                return Previous::Joint('#');
            }
            (Previous::TypeName, '<') => {
                self.generics += 1;
                self.links += GENERIC;
            }
            (Previous::Joint('-'), '>') => {}
            // `LIMIT << 1` and `LIMIT <= n` opened nothing after all.
            (_, '>') | (Previous::Joint('<'), '<' | '=') if self.generics > 0 => {
                self.generics -= 1;
                self.links -= GENERIC;
            }
            (_, '&') => self.links += HEAVY,
            _ => self.links += 1,
        }
        match spacing {
            Spacing::Joint => Previous::Joint(sign),
            Spacing::Alone => Previous::Operator,
        }
    }
}

/// Fails with the place, what nests too deep there, and its limit.
pub(crate) fn check(tokens: &TokenStream) -> Result<(), (Span, &'static str, usize)> {
    let mut open = vec![Level::new(tokens.clone(), 0)];
    while let Some(level) = open.last_mut() {
        let Some(token) = level.tokens.next() else {
            open.pop();
            continue;
        };
        level.previous = match &token {
            TokenTree::Ident(word) => level.word(&word.to_string()),
            TokenTree::Punct(sign) => level.punctuation(sign.as_char(), sign.spacing()),
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Previous::Braces,
            TokenTree::Group(_) => {
                // A call or an index, as in `f()()`.
                level.links += usize::from(level.previous == Previous::Operand);
                Previous::Operand
            }
            TokenTree::Literal(_) => Previous::Operand,
        };
        let links = level.outer + level.links;
        if links > MAX_LINKS {
            return Err((token.span(), "operators", MAX_LINKS));
        }
        if let TokenTree::Group(group) = token {
            if open.len() > MAX_BRACKETS {
                return Err((group.span(), "brackets", MAX_BRACKETS));
            }
            open.push(Level::new(group.stream(), links));
        }
    }
    Ok(())
}
