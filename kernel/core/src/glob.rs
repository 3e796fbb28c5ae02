//! Globs over whole paths.
//!
//! Invariant: every string is a glob, and matching takes at most the product
//! of the two lengths. The `glob` crates refuse some patterns that packages
//! hold, and give `**` a meaning that it does not have here.

/// A pattern of `?`, `[…]`, `[!…]` and a `*` that crosses `/`. Case matters.
#[derive(Clone, Debug)]
pub struct Glob(Vec<Token>);

#[derive(Clone, Debug)]
enum Token {
    Star,
    /// One character, inside these ranges or, if negated, outside them.
    One {
        ranges: Vec<(char, char)>,
        negated: bool,
    },
}

impl Glob {
    /// Reads a pattern. A `[` that is never closed stands for itself.
    pub fn new(pattern: &str) -> Self {
        let pattern: Vec<char> = pattern.chars().collect();
        let (mut rest, mut tokens) = (&pattern[..], Vec::new());
        while let [first, after @ ..] = rest {
            let itself = || {
                (
                    Token::One {
                        ranges: vec![(*first, *first)],
                        negated: false,
                    },
                    after,
                )
            };
            let token;
            (token, rest) = match first {
                '*' => (Token::Star, after),
                '?' => (
                    Token::One {
                        ranges: Vec::new(),
                        negated: true,
                    },
                    after,
                ),
                '[' => class(after).unwrap_or_else(itself),
                _ => itself(),
            };
            tokens.push(token);
        }
        Self(tokens)
    }

    /// Whether the whole of `path` matches.
    pub fn matches(&self, path: &str) -> bool {
        let (mut token, mut rest) = (0, path.chars());
        // Only the latest star ever needs to take more.
        let mut star = None;
        loop {
            match (self.0.get(token), rest.clone().next()) {
                (None, None) => return true,
                (Some(Token::Star), _) => star = Some((token, rest.clone())),
                (Some(Token::One { ranges, negated }), Some(next))
                    if ranges
                        .iter()
                        .any(|&(low, high)| (low..=high).contains(&next))
                        != *negated =>
                {
                    rest.next();
                }
                _ => {
                    let Some((at, after)) = &mut star else {
                        return false;
                    };
                    if after.next().is_none() {
                        return false;
                    }
                    (token, rest) = (*at, after.clone());
                }
            }
            token += 1;
        }
    }
}

/// Reads what follows a `[`. A `]` that comes first is a member.
fn class(text: &[char]) -> Option<(Token, &[char])> {
    let (negated, text) = text
        .strip_prefix(&['!'])
        .map_or((false, text), |text| (true, text));
    let end = 1 + text.get(1..)?.iter().position(|&c| c == ']')?;
    let (mut members, mut ranges) = (&text[..end], Vec::new());
    while let [low, '-', high, rest @ ..] | [low @ high, rest @ ..] = members {
        ranges.push((*low, *high));
        members = rest;
    }
    Some((Token::One { ranges, negated }, &text[end + 1..]))
}

/// Whether any of `globs` matches `path`.
pub(crate) fn any_matches(globs: &[Glob], path: &str) -> bool {
    globs.iter().any(|glob| glob.matches(path))
}
