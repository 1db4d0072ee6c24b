//! Saved data without its Rust type.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{DataError, Limits, List, SaveId, codec};

/// Any saved value, with its field and variant names. It needs none of the game's types.
///
/// ```
/// # use pulse_format::Value;
/// #[derive(serde::Serialize)]
/// struct Chest {
///     gold: u32,
/// }
///
/// let chest = Value::of(&Chest { gold: 30 })?;
/// assert_eq!(chest.get("gold"), Some(&Value::Int(30)));
/// # Ok::<(), pulse_format::DataError>(())
/// ```
///
/// Floats are equal when their bits are, so a NaN equals itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    /// `()`, a unit struct, or the content of a unit variant.
    Unit,
    /// A `bool`.
    Bool(bool),
    /// An integer of any width.
    Int(i128),
    /// A `u128` too large for [`Value::Int`].
    BigInt(u128),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `char`.
    Char(char),
    /// Text.
    String(String),
    /// Raw bytes.
    Bytes(Vec<u8>),
    /// The id of an object.
    Id(SaveId),
    /// An `Option`.
    Option(Option<Box<Value>>),
    /// A sequence, array or tuple.
    List(List),
    /// A map with any keys, in stored order.
    Map(Vec<(Value, Value)>),
    /// A struct with named fields.
    Struct(Fields),
    /// A variant of an enum: its name and its content.
    Variant(Arc<str>, Box<Value>),
}

impl Value {
    /// The value that saving `value` would store.
    ///
    /// # Errors
    ///
    /// If the type's `Serialize` fails, or the value nests too deeply.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Result<Self, DataError> {
        codec::to_value(value, &Limits::default())
    }

    /// Reads a `T` from this value by the rules of a load: by name, and dropping nothing.
    ///
    /// # Errors
    ///
    /// If the value does not match `T`.
    pub fn to<T: Serialize + DeserializeOwned>(&self) -> Result<T, DataError> {
        codec::from_value(self, &Limits::default())
    }

    /// The field called `name`, if this is a struct or a map with text keys.
    pub fn get(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Struct(fields) => fields.get(name),
            Self::Map(entries) => {
                entries.iter().find(|(key, _)| key.as_str() == Some(name)).map(|(_, value)| value)
            }
            _ => None,
        }
    }

    /// The field called `name`, to change it.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Self> {
        match self {
            Self::Struct(fields) => fields.get_mut(name),
            Self::Map(entries) => entries
                .iter_mut()
                .find(|(key, _)| key.as_str() == Some(name))
                .map(|(_, value)| value),
            _ => None,
        }
    }

    /// The text, if this is text.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unit, Self::Unit) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::BigInt(a), Self::BigInt(b)) => a == b,
            (Self::F32(a), Self::F32(b)) => a.to_bits() == b.to_bits(),
            (Self::F64(a), Self::F64(b)) => a.to_bits() == b.to_bits(),
            (Self::Char(a), Self::Char(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Bytes(a), Self::Bytes(b)) => a == b,
            (Self::Id(a), Self::Id(b)) => a == b,
            (Self::Option(a), Self::Option(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            (Self::Struct(a), Self::Struct(b)) => a == b,
            (Self::Variant(a, x), Self::Variant(b, y)) => a == b && x == y,
            _ => false,
        }
    }
}

impl Eq for Value {}

macro_rules! value_from {
    ($($variant:ident: $($type:ty),*;)*) => {$($(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

value_from! {
    Bool: bool;
    Int: i8, i16, i32, i64, i128, u8, u16, u32, u64;
    F32: f32;
    F64: f64;
    Char: char;
    String: &str, String;
    Id: SaveId;
    Struct: Fields;
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl From<u128> for Value {
    fn from(value: u128) -> Self {
        i128::try_from(value).map_or(Self::BigInt(value), Self::Int)
    }
}

/// The named fields of a [`Value::Struct`], in stored order.
// Names are shared with the shape, so a long list of structs does not repeat them in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fields(pub(crate) Vec<(Arc<str>, Value)>);

impl Fields {
    /// No fields.
    pub fn new() -> Self {
        Self::default()
    }

    /// The field called `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|(field, _)| *field == name).map(|(_, value)| value)
    }

    /// The field called `name`, to change it.
    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.iter_mut().find(|(field, _)| *field == name).map(|(_, value)| value)
    }

    /// Sets a field, adding it at the end if it is new. Returns what it held before.
    pub fn insert(&mut self, name: &str, value: impl Into<Value>) -> Option<Value> {
        match self.get_mut(name) {
            Some(field) => Some(std::mem::replace(field, value.into())),
            None => {
                self.0.push((name.into(), value.into()));
                None
            }
        }
    }

    /// Takes a field out.
    pub fn remove(&mut self, name: &str) -> Option<Value> {
        let index = self.iter().position(|(field, _)| field == name)?;
        Some(self.0.remove(index).1)
    }

    /// The names and values, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }

    /// The names and values, in order, to change the values.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (&str, &mut Value)> {
        self.0.iter_mut().map(|(name, value)| (&**name, value))
    }
}

impl<N: AsRef<str>> FromIterator<(N, Value)> for Fields {
    fn from_iter<I: IntoIterator<Item = (N, Value)>>(pairs: I) -> Self {
        let mut fields = Self::new();
        // `insert` scans for the name, which is quickest for a struct of ordinary size. For one of
        // thousands of fields from a file it would take quadratic time, so the rest is indexed.
        const SCANNED_FIELDS: usize = 64;
        let mut pairs = pairs.into_iter().peekable();
        for (name, value) in pairs.by_ref().take(SCANNED_FIELDS) {
            fields.insert(name.as_ref(), value);
        }
        if pairs.peek().is_none() {
            return fields;
        }
        let names = fields.0.iter().map(|(name, _)| name.clone());
        let mut places = foldhash::HashMap::from_iter(names.zip(0..));
        for (name, value) in pairs {
            let name = Arc::<str>::from(name.as_ref());
            let place = *places.entry(name.clone()).or_insert(fields.0.len());
            match fields.0.get_mut(place) {
                Some((_, earlier)) => *earlier = value,
                None => fields.0.push((name, value)),
            }
        }
        fields
    }
}
