//! The identity of a saved object.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use uuid::Uuid;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

/// The name by which Pulse's serializers recognise an id, so that tools can show it as one.
pub(crate) const SERDE_NAME: &str = "$pulse::SaveId";

/// The 128-bit id of an object. It is the same in every run, unlike an engine's entity number.
///
/// ```
/// use pulse_format::SaveId;
///
/// let lamp = SaveId::from_name("cellar/lamp");
/// assert_eq!(lamp.to_string().parse(), Ok(lamp));
/// assert_ne!(lamp.child("flame"), SaveId::from_name("attic/lamp").child("flame"));
/// ```
// Two halves, most significant first: a `u128` would force 16-byte alignment on every holder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SaveId(u64, u64);

impl SaveId {
    /// The id of an object with a stable name. The hash is part of the file format.
    pub fn from_name(name: &str) -> Self {
        Self::from_u128(xxh3_128(name.as_bytes()))
    }

    /// The id of the object called `name` inside this one, such as a part of a prefab.
    #[must_use]
    pub fn child(self, name: &str) -> Self {
        let mut hasher = Xxh3Default::new();
        // No text holds this byte, so a child's id is never also the id of a name.
        hasher.update(&[0xff]);
        hasher.update(&self.to_bytes());
        hasher.update(name.as_bytes());
        Self::from_u128(hasher.digest128())
    }

    /// The id of the root of the scope with this name.
    pub fn of_scope_root(scope: &str) -> Self {
        Self::from_name("pulse.Scope").child(scope)
    }

    /// A new id from the operating system's randomness, which does not repeat across runs or loads.
    pub fn random() -> Self {
        Uuid::new_v4().into()
    }

    /// The id with this number.
    pub const fn from_u128(id: u128) -> Self {
        Self((id >> 64) as u64, id as u64)
    }

    /// The id as a number. Ids sort as their numbers do.
    pub const fn as_u128(self) -> u128 {
        (self.0 as u128) << 64 | self.1 as u128
    }

    pub(crate) fn to_bytes(self) -> [u8; 16] {
        self.as_u128().to_be_bytes()
    }

    pub(crate) fn from_bytes(bytes: [u8; 16]) -> Self {
        Self::from_u128(u128::from_be_bytes(bytes))
    }
}

impl From<Uuid> for SaveId {
    fn from(id: Uuid) -> Self {
        Self::from_u128(id.as_u128())
    }
}

impl From<SaveId> for Uuid {
    fn from(id: SaveId) -> Self {
        Self::from_u128(id.as_u128())
    }
}

impl fmt::Display for SaveId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Uuid::from(*self).hyphenated().encode_lower(&mut Uuid::encode_buffer()))
    }
}

impl fmt::Debug for SaveId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SaveId({self})")
    }
}

/// Text that is not a [`SaveId`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not an id: an id is 32 hexadecimal digits, with or without a UUID's hyphens")]
pub struct ParseIdError(String);

impl FromStr for SaveId {
    type Err = ParseIdError;

    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        Uuid::try_parse(text).map(Self::from).map_err(|_| ParseIdError(text.to_owned()))
    }
}

struct IdBytes([u8; 16]);

impl Serialize for IdBytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl Serialize for SaveId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_newtype_struct(SERDE_NAME, &IdBytes(self.to_bytes()))
        }
    }
}

// It takes either form, since serde's buffer for irregular types always claims to be readable.
struct IdVisitor;

impl<'de> de::Visitor<'de> for IdVisitor {
    type Value = SaveId;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an id")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<SaveId, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<SaveId, E> {
        bytes.try_into().map(SaveId::from_bytes).map_err(|_| E::invalid_length(bytes.len(), &self))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<SaveId, D::Error> {
        inner.deserialize_bytes(self)
    }
}

impl<'de> Deserialize<'de> for SaveId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_str(IdVisitor)
        } else {
            deserializer.deserialize_newtype_struct(SERDE_NAME, IdVisitor)
        }
    }
}
