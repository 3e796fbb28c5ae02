//! Reading JSON.
//!
//! Invariant: time is linear in the input, bar sorting keys, and recursion
//! stops at the stated depth.

use std::str::FromStr;

use super::write::plain_prefix;
use super::{Json, Object};

/// The most arrays and objects that a document may nest.
pub const MAX_DEPTH: usize = 128;

/// What a reader accepts beyond the grammar.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    /// The most arrays and objects that may nest.
    pub max_depth: usize,
    /// Whether a key may come twice in an object, its last value winning.
    pub duplicate_keys: bool,
    /// Whether a leading byte-order mark is skipped.
    pub byte_order_mark: bool,
}

impl Syntax {
    /// For files that people save.
    pub const FILE: Self = Self {
        max_depth: MAX_DEPTH,
        duplicate_keys: true,
        byte_order_mark: true,
    };
}

/// Why some bytes are not JSON, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{fault} at line {line}, column {column}")]
pub struct JsonError {
    /// What is wrong.
    pub fault: JsonFault,
    /// The line, from 1.
    pub line: usize,
    /// The byte of that line, from 1.
    pub column: usize,
}

/// The ways in which bytes fail to be JSON.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum JsonFault {
    #[error("text that is not UTF-8")]
    NotUtf8,
    #[error("a byte-order mark")]
    ByteOrderMark,
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("{0}, which JSON does not allow,")]
    Foreign(&'static str),
    #[error("a bad escape (a backslash is written `\\\\`, and `\\u` takes four hex digits)")]
    Escape,
    #[error("a number too large for a float")]
    Overflow,
    #[error("an unpaired surrogate escape")]
    Surrogate,
    #[error("a raw control character in a string")]
    Control,
    #[error("a repeated key in the object that ends")]
    DuplicateKey,
    #[error("nesting deeper than {0}")]
    TooDeep(usize),
}

impl Json {
    /// Reads a file's bytes, by [`Syntax::FILE`].
    pub fn parse(bytes: &[u8]) -> Result<Self, JsonError> {
        Self::parse_with(bytes, Syntax::FILE)
    }

    /// Reads one value with nothing after it.
    pub fn parse_with(bytes: &[u8], syntax: Syntax) -> Result<Self, JsonError> {
        let locate = |fault, at: usize| {
            let lines = || bytes[..at].rsplit(|&byte| byte == b'\n');
            let column = lines().next().map_or(0, <[u8]>::len) + 1;
            JsonError {
                fault,
                line: lines().count(),
                column,
            }
        };
        let text =
            str::from_utf8(bytes).map_err(|bad| locate(JsonFault::NotUtf8, bad.valid_up_to()))?;
        let mut reader = Reader {
            text,
            at: 0,
            syntax,
        };
        let read = reader.document();
        read.map_err(|fault| locate(reader.explained(fault), reader.at))
    }
}

impl FromStr for Json {
    type Err = JsonError;

    fn from_str(text: &str) -> Result<Self, JsonError> {
        Self::parse(text.as_bytes())
    }
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    syntax: Syntax,
}

impl Reader<'_> {
    /// Names what people bring from other formats, where that is what stopped the reading.
    fn explained(&self, fault: JsonFault) -> JsonFault {
        let (before, rest) = self.text.as_bytes().split_at(self.at);
        let after_comma = before.trim_ascii_end().ends_with(b",");
        JsonFault::Foreign(match (&fault, rest) {
            (JsonFault::Expected(_), [b'/', b'/' | b'*', ..] | [b'#', ..]) => "a comment",
            (JsonFault::Expected(_), [b'`', b'`', b'`', ..]) => "a Markdown fence",
            (JsonFault::Expected(_), _) if rest.starts_with(b"NaN") => "`NaN`",
            (JsonFault::Expected(_), _) if rest.starts_with(b"Infinity") => "`Infinity`",
            (JsonFault::Expected(_), [b']' | b'}', ..]) if after_comma => {
                "a comma before a closing bracket"
            }
            _ => return fault,
        })
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.text.as_bytes()[self.at..].starts_with(word.as_bytes());
        if found {
            self.at += word.len();
        }
        found
    }

    fn skip_space(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t' | b'\n' | b'\r')) {
            self.at += 1;
        }
    }

    fn token(&mut self, word: &str) -> bool {
        self.skip_space();
        self.eat(word)
    }

    fn document(&mut self) -> Result<Json, JsonFault> {
        if self.eat("\u{feff}") && !self.syntax.byte_order_mark {
            self.at = 0;
            return Err(JsonFault::ByteOrderMark);
        }
        let value = self.value(0)?;
        self.skip_space();
        match self.peek() {
            None => Ok(value),
            Some(_) => Err(JsonFault::Expected("the end of the text")),
        }
    }

    fn value(&mut self, depth: usize) -> Result<Json, JsonFault> {
        self.skip_space();
        match self.peek() {
            Some(b'[' | b'{') if depth == self.syntax.max_depth => Err(JsonFault::TooDeep(depth)),
            Some(b'[') => {
                let items = self.sequence("]", "`,` or `]`", |reader| reader.value(depth + 1))?;
                Ok(Json::Array(items))
            }
            Some(b'{') => self.object(depth + 1),
            Some(b'"') => self.string().map(Json::from),
            Some(b'-' | b'0'..=b'9') => self.number(),
            _ if self.eat("null") => Ok(Json::Null),
            _ if self.eat("true") => Ok(Json::Bool(true)),
            _ if self.eat("false") => Ok(Json::Bool(false)),
            Some(_) => Err(JsonFault::Expected("a value")),
            None => Err(JsonFault::Expected("a value, but the text ends")),
        }
    }

    /// Reads from an opening bracket to `close`.
    fn sequence<T>(
        &mut self,
        close: &str,
        separators: &'static str,
        mut item: impl FnMut(&mut Self) -> Result<T, JsonFault>,
    ) -> Result<Vec<T>, JsonFault> {
        self.at += 1;
        let mut items = Vec::new();
        while !self.token(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(JsonFault::Expected(separators));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn object(&mut self, depth: usize) -> Result<Json, JsonFault> {
        let members = self.sequence("}", "`,` or `}`", |reader| {
            reader.skip_space();
            if reader.peek() != Some(b'"') {
                return Err(JsonFault::Expected("a key in double quotes"));
            }
            let key = reader.string()?;
            if !reader.token(":") {
                return Err(JsonFault::Expected("`:`"));
            }
            Ok((key, reader.value(depth)?))
        })?;
        let written = members.len();
        let object = Object::from_iter(members);
        if object.len() < written && !self.syntax.duplicate_keys {
            return Err(JsonFault::DuplicateKey);
        }
        Ok(Json::Object(object))
    }

    fn digits(&mut self) -> Result<(), JsonFault> {
        let start = self.at;
        while matches!(self.peek(), Some(b'0'..=b'9')) {
            self.at += 1;
        }
        if self.at == start {
            Err(JsonFault::Expected("a digit"))
        } else {
            Ok(())
        }
    }

    fn number(&mut self) -> Result<Json, JsonFault> {
        let start = self.at;
        self.eat("-");
        if !self.eat("0") {
            self.digits()?;
        }
        let integer_end = self.at;
        if self.eat(".") {
            self.digits()?;
        }
        if self.eat("e") || self.eat("E") {
            let _signed = self.eat("+") || self.eat("-");
            self.digits()?;
        }
        let token = &self.text[start..self.at];
        if self.at == integer_end {
            return Ok(token
                .parse()
                .map_or_else(|_| Json::BigInt(token.into()), Json::Int));
        }
        let float = token.parse().ok().filter(|float: &f64| float.is_finite());
        float.map(Json::Float).ok_or(JsonFault::Overflow)
    }

    fn string(&mut self) -> Result<String, JsonFault> {
        self.at += 1;
        let mut string = String::new();
        loop {
            let start = self.at;
            self.at += plain_prefix(&self.text.as_bytes()[start..]);
            string.push_str(&self.text[start..self.at]);
            match self.peek() {
                Some(b'"') => break,
                Some(b'\\') => string.push(self.escape()?),
                Some(_) => return Err(JsonFault::Control),
                None => return Err(JsonFault::Expected("a closing `\"`")),
            }
        }
        self.at += 1;
        Ok(string)
    }

    fn escape(&mut self) -> Result<char, JsonFault> {
        if self.eat("\\u") {
            let first = self.code_unit()?;
            let paired = (0xd800..0xdc00).contains(&first) && self.eat("\\u");
            let second = if paired {
                Some(self.code_unit()?)
            } else {
                None
            };
            let decoded = char::decode_utf16([first].into_iter().chain(second)).next();
            return decoded.and_then(Result::ok).ok_or(JsonFault::Surrogate);
        }
        self.at += 1;
        let escaped = match self.peek() {
            Some(same @ (b'"' | b'\\' | b'/')) => same.into(),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => return Err(JsonFault::Escape),
        };
        self.at += 1;
        Ok(escaped)
    }

    fn code_unit(&mut self) -> Result<u16, JsonFault> {
        let unit = (self.text.get(self.at..self.at + 4))
            .filter(|digits| !digits.starts_with('+'))
            .and_then(|digits| u16::from_str_radix(digits, 16).ok())
            .ok_or(JsonFault::Escape)?;
        self.at += 4;
        Ok(unit)
    }
}
