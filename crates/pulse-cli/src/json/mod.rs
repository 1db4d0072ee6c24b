//! JSON through `serde_json`, in little memory, with its keys in order and its numbers exact.

mod formatter;
mod input;
mod mistake;
mod output;
mod page;
mod piece;
mod splitter;

use std::borrow::Cow;
use std::fmt;

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

pub(crate) use formatter::harmless;
pub(crate) use input::{DEFAULT_MAX_MIB, JsonLimits, input_name};
pub(crate) use mistake::{Mistake, Within, excerpt};
pub(crate) use output::{Entry, Formatted, ListOf, ObjectOf, one_line, write, write_indented};
pub(crate) use page::Document;
pub(crate) use piece::{Entries, Field, Piece};

pub(crate) type Key = Cow<'static, str>;

/// A small value to be written, such as a header. `Display` gives it on one line.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Json {
    /// Written as it is: a number, `true`, `false` or `null`.
    Literal(Cow<'static, str>),
    Text(String),
    List(Vec<Json>),
    Object(Vec<(Key, Json)>),
}

impl Json {
    pub(crate) const NULL: Self = Self::Literal(Cow::Borrowed("null"));

    pub(crate) fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub(crate) fn list(items: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    pub(crate) fn object(entries: impl IntoIterator<Item = (impl Into<Key>, Self)>) -> Self {
        Self::Object(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Literal(literal) => {
                let raw: &RawValue = serde_json::from_str(literal).map_err(S::Error::custom)?;
                raw.serialize(serializer)
            }
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Object(entries) => serializer.collect_map(entries.iter().map(|(k, v)| (k, v))),
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&one_line(self, usize::MAX))
    }
}

/// A [`Json::Object`] with fixed keys, of anything that converts.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::Json::Object(vec![$(($key.into(), $value.into())),*])
    };
}
pub(crate) use object;

macro_rules! literals {
    ($($type:ty),*) => {$(
        impl From<$type> for Json {
            fn from(value: $type) -> Self {
                Self::Literal(value.to_string().into())
            }
        }
    )*};
}
literals!(bool, u32, u64, usize);

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NULL, Into::into)
    }
}
