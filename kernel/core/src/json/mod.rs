//! JSON values as ids see them.
//!
//! Invariant: reading and writing lose nothing that an id covers. An integer
//! keeps its digits at any size and never becomes a float, and an object
//! remembers the order of its keys.
//!
//! `serde_json` keeps these only behind features that would change it for
//! every other crate of a build, and it spells floats another way.

mod parse;
mod write;

use std::borrow::Cow;

pub use parse::{JsonError, JsonFault, MAX_DEPTH, Syntax};

/// A JSON value.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Json {
    /// `null`.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number written without a fraction or an exponent.
    Int(i64),
    /// The digits of an integer outside the range of `i64`.
    BigInt(Box<str>),
    /// Any other number. It must be finite.
    Float(f64),
    /// A string.
    Text(Cow<'static, str>),
    /// An array.
    Array(Vec<Json>),
    /// An object.
    Object(Object),
}

/// A JSON object. Two are equal if they hold the same members, in any order.
#[derive(Clone, Debug, Default)]
pub struct Object {
    /// Strictly ascending by key.
    members: Vec<Member>,
}

#[derive(Clone, Debug)]
struct Member {
    key: Cow<'static, str>,
    listed_at: usize,
    value: Json,
}

impl Object {
    fn find(&self, key: &str) -> Result<usize, usize> {
        self.members
            .binary_search_by(|member| (*member.key).cmp(key))
    }

    /// The value under `key`.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.find(key).ok().map(|at| &self.members[at].value)
    }

    /// Replaces the value under `key`, or lists it last.
    pub fn insert(&mut self, key: impl Into<Cow<'static, str>>, value: impl Into<Json>) {
        let (key, value) = (key.into(), value.into());
        match self.find(&key) {
            Ok(at) => self.members[at].value = value,
            Err(at) => {
                let last = self.members.iter().map(|member| member.listed_at).max();
                let listed_at = last.map_or(0, |last| last + 1);
                self.members.insert(
                    at,
                    Member {
                        key,
                        listed_at,
                        value,
                    },
                );
            }
        }
    }

    /// Takes out the value under `key`.
    pub fn remove(&mut self, key: &str) -> Option<Json> {
        self.find(key).ok().map(|at| self.members.remove(at).value)
    }

    /// The members, sorted by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Json)> {
        self.members
            .iter()
            .map(|member| (&*member.key, &member.value))
    }

    /// The members in the order that they were written in.
    pub fn listed(&self) -> impl Iterator<Item = (&str, &Json)> {
        let mut listed: Vec<&Member> = self.members.iter().collect();
        listed.sort_unstable_by_key(|member| member.listed_at);
        listed
            .into_iter()
            .map(|member| (&*member.key, &member.value))
    }

    /// The keys, sorted.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(key, _)| key)
    }

    /// The number of members.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

/// A key that comes twice keeps its first place and its last value.
impl<K: Into<Cow<'static, str>>> FromIterator<(K, Json)> for Object {
    fn from_iter<I: IntoIterator<Item = (K, Json)>>(pairs: I) -> Self {
        let mut members: Vec<Member> = (pairs.into_iter().enumerate())
            .map(|(listed_at, (key, value))| Member {
                key: key.into(),
                listed_at,
                value,
            })
            .collect();
        if members.is_sorted_by(|a, b| a.key < b.key) {
            return Self { members };
        }
        members.sort_by(|a, b| a.key.cmp(&b.key));
        members.dedup_by(|later, kept| {
            let repeated = later.key == kept.key;
            if repeated {
                kept.value = std::mem::take(&mut later.value);
            }
            repeated
        });
        Self { members }
    }
}

impl Json {
    /// An object of these members.
    pub fn object<K: Into<Cow<'static, str>>>(
        members: impl IntoIterator<Item = (K, Json)>,
    ) -> Self {
        Self::Object(members.into_iter().collect())
    }

    /// `{}`.
    pub fn empty_object() -> Self {
        Self::Object(Object::default())
    }

    /// An array of these items.
    pub fn array<T: Into<Json>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }

    /// A string that needs no copy.
    pub const fn literal(text: &'static str) -> Self {
        Self::Text(Cow::Borrowed(text))
    }

    /// This object with `key` set. Any other value counts as `{}`.
    #[must_use]
    pub fn with(self, key: impl Into<Cow<'static, str>>, value: impl Into<Json>) -> Self {
        let mut object = match self {
            Self::Object(object) => object,
            _ => Object::default(),
        };
        object.insert(key, value);
        Self::Object(object)
    }

    /// The value under `key`, if this is an object that has it. Indexing gives
    /// null instead of `None`.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.as_object()?.get(key)
    }

    /// Whether this is null.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The boolean, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(value) => Some(*value),
            _ => None,
        }
    }

    /// The integer, if this is one that fits.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Int(value) => Some(*value),
            _ => None,
        }
    }

    /// The nearest finite float, if this is any number.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(*value as f64),
            Self::BigInt(digits) => digits.parse().ok().filter(|value: &f64| value.is_finite()),
            Self::Float(value) => Some(*value),
            _ => None,
        }
    }

    /// The string, if this is one.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The items, if this is an array.
    pub fn as_array(&self) -> Option<&[Json]> {
        match self {
            Self::Array(items) => Some(items),
            _ => None,
        }
    }

    /// The members, if this is an object.
    pub fn as_object(&self) -> Option<&Object> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }
}

impl std::ops::Index<&str> for Json {
    type Output = Json;

    fn index(&self, key: &str) -> &Json {
        static NULL: Json = Json::Null;
        self.get(key).unwrap_or(&NULL)
    }
}

impl From<bool> for Json {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i64> for Json {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<usize> for Json {
    fn from(value: usize) -> Self {
        i64::try_from(value).map_or_else(|_| Self::BigInt(value.to_string().into()), Self::Int)
    }
}

/// A float that is not finite has no spelling, and becomes null.
impl From<f64> for Json {
    fn from(value: f64) -> Self {
        if value.is_finite() {
            Self::Float(value)
        } else {
            Self::Null
        }
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        Self::Text(Cow::Owned(text))
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Json {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
