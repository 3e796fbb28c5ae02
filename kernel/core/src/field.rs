//! Typed reading of a document's fields.
//!
//! Invariant: a field of the wrong shape is named by its whole path. Absent
//! and null are one case here, though ids tell them apart.

use std::time::Duration;

use crate::glob::Glob;
use crate::json::Json;
use crate::refusal::{AdmissionCode, Refusal};
use crate::text::safe_path;

/// A field that is not what it must be.
#[derive(Clone, Debug, thiserror::Error)]
#[error("`{path}` must be {expected}")]
pub(crate) struct Misshapen {
    path: String,
    expected: &'static str,
}

impl From<Misshapen> for Refusal {
    fn from(field: Misshapen) -> Self {
        AdmissionCode::DocumentMalformed.because(field)
    }
}

pub(crate) type Read<T> = Result<T, Misshapen>;

/// A value, and where in its document it is.
pub(crate) struct Field<'a> {
    pub value: &'a Json,
    path: String,
}

impl<'a> Field<'a> {
    pub fn root(name: &str, value: &'a Json) -> Self {
        Self {
            value,
            path: name.to_owned(),
        }
    }

    pub fn must_be(&self, expected: &'static str) -> Misshapen {
        Misshapen {
            path: self.path.clone(),
            expected,
        }
    }

    /// A member of this object. An absent object has none.
    pub fn at(&self, key: &str) -> Read<Self> {
        match self.value {
            Json::Null | Json::Object(_) => Ok(Self {
                value: &self.value[key],
                path: format!("{}.{key}", self.path),
            }),
            _ => Err(self.must_be("an object")),
        }
    }

    pub fn optional<T>(&self, read: impl FnOnce(&Self) -> Read<T>) -> Read<Option<T>> {
        (!self.value.is_null()).then(|| read(self)).transpose()
    }

    /// An object's members, in the order that they are listed in.
    pub fn members(&self) -> Read<Vec<(&'a str, Self)>> {
        let object = self
            .value
            .as_object()
            .ok_or_else(|| self.must_be("an object"))?;
        object
            .listed()
            .map(|(key, _)| Ok((key, self.at(key)?)))
            .collect()
    }

    pub fn list<T>(&self, mut read: impl FnMut(&Self) -> Read<T>) -> Read<Vec<T>> {
        let items = self
            .value
            .as_array()
            .ok_or_else(|| self.must_be("an array"))?;
        (items.iter().enumerate())
            .map(|(at, value)| {
                read(&Self {
                    value,
                    path: format!("{}[{at}]", self.path),
                })
            })
            .collect()
    }

    /// As [`list`](Self::list), an absent array being empty.
    pub fn list_or_empty<T>(&self, read: impl FnMut(&Self) -> Read<T>) -> Read<Vec<T>> {
        Ok(self.optional(|field| field.list(read))?.unwrap_or_default())
    }

    pub fn text(&self) -> Read<String> {
        self.value
            .as_str()
            .map(str::to_owned)
            .ok_or_else(|| self.must_be("a string"))
    }

    pub fn flag(&self) -> Read<bool> {
        self.value
            .as_bool()
            .ok_or_else(|| self.must_be("true or false"))
    }

    pub fn integer(&self) -> Read<i64> {
        self.value
            .as_i64()
            .ok_or_else(|| self.must_be("an integer"))
    }

    pub fn count(&self) -> Read<usize> {
        usize::try_from(self.integer()?).map_err(|_| self.must_be("zero or more"))
    }

    pub fn number(&self) -> Read<f64> {
        self.value.as_f64().ok_or_else(|| self.must_be("a number"))
    }

    pub fn seconds(&self) -> Read<Duration> {
        Duration::try_from_secs_f64(self.number()?)
            .map_err(|_| self.must_be("a number of seconds, zero or more"))
    }

    pub fn safe_path(&self) -> Read<String> {
        safe_path(&self.text()?)
            .ok_or_else(|| self.must_be("a relative path that stays inside its folder"))
    }

    pub fn glob(&self) -> Read<Glob> {
        Ok(Glob::new(&self.text()?))
    }
}
