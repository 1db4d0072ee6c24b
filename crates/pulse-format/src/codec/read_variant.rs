//! Enums, as serde's visitors ask for them.

use serde::de::value::{BorrowedStrDeserializer, U32Deserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};

use super::cursor::Head;
use super::liberties::Asker;
use super::read::Reader;
use super::read_compound::{left_over, value_before_key};
use crate::DataError;
use crate::shape::Node;

type Read<T> = Result<T, DataError>;

impl<'de> Reader<'_, '_, 'de> {
    /// Reads a variant. It is matched by name, so that its place in the enum does not matter.
    #[inline(always)]
    pub(super) fn variant<V: Visitor<'de>>(
        self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        match self.stored() {
            Node::Enum(all) if !self.source.notes.liberties.may_replace_names() => {
                let stored = self.source.cursor.input.variant(all)?;
                let reader = self.inside(stored.node)?;
                let asker = (typeid::of::<V>(), known);
                visitor.visit_enum(VariantReader { reader, asker, name: &stored.name, index: None })
            }
            _ => self.unusual_variant(known, visitor),
        }
    }

    /// The same for any stored value, and for a type that may not take names.
    #[inline(never)]
    pub(super) fn unusual_variant<V: Visitor<'de>>(
        mut self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        let (name, index, node) = match self.stored() {
            Node::Enum(all) => {
                let variant = self.source.cursor.input.variant(all)?;
                (&*variant.name, Some(variant.index), variant.node)
            }
            _ => match self.open()? {
                Head::Variant(name, node) => (name.as_str(), None, node),
                head => return self.converted_to_variant(head, known, visitor),
            },
        };
        let reader = self.inside(node)?;
        let asker = (typeid::of::<V>(), known);
        let liberties = &mut reader.source.notes.liberties;
        let index = if liberties.may_replace_names() {
            liberties.index_for(asker, name, index)
        } else {
            None
        };
        visitor.visit_enum(VariantReader { reader, asker, name, index })
    }
}

struct VariantReader<'r, 's, 'de> {
    reader: Reader<'r, 's, 'de>,
    asker: Asker,
    name: &'de str,
    /// What to offer in place of the name, to a type that would refuse that.
    index: Option<u32>,
}

impl<'de> de::EnumAccess<'de> for VariantReader<'_, '_, 'de> {
    type Error = DataError;
    type Variant = Self;

    #[inline(always)]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<(S::Value, Self)> {
        let variant = match self.index {
            None => seed.deserialize(BorrowedStrDeserializer::new(self.name)),
            Some(index) => by_index(seed, index),
        };
        match variant {
            Ok(variant) => Ok((variant, self)),
            Err(error) => {
                self.reader.source.notes.liberties.note_refused_variant(self.asker, self.name);
                Err(error)
            }
        }
    }
}

#[cold]
#[inline(never)]
fn by_index<'de, S: DeserializeSeed<'de>>(seed: S, index: u32) -> Read<S::Value> {
    seed.deserialize(U32Deserializer::new(index))
}

impl<'de> de::VariantAccess<'de> for VariantReader<'_, '_, 'de> {
    type Error = DataError;

    #[inline(always)]
    fn unit_variant(self) -> Read<()> {
        <()>::deserialize(self.reader).map_err(|error| error.in_field(self.name))
    }

    #[inline(always)]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<S::Value> {
        self.reader.feed(seed).map_err(|error| error.in_field(self.name))
    }

    #[inline(always)]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Read<V::Value> {
        self.reader.deserialize_tuple(len, visitor).map_err(|error| error.in_field(self.name))
    }

    #[inline(always)]
    fn struct_variant<V: Visitor<'de>>(
        self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.reader.fields(known, visitor).map_err(|error| error.in_field(self.name))
    }
}

/// A variant as a map of one entry, the only form in which serde's buffer can hold one.
pub(super) struct VariantAsEntry<'r, 's, 'de> {
    name: Option<&'de str>,
    content: Option<Reader<'r, 's, 'de>>,
}

impl<'r, 's, 'de> VariantAsEntry<'r, 's, 'de> {
    pub(super) fn visit<V: Visitor<'de>>(
        content: Reader<'r, 's, 'de>,
        name: &'de str,
        visitor: V,
    ) -> Read<V::Value> {
        let mut entry = Self { name: Some(name), content: Some(content) };
        let value = visitor.visit_map(&mut entry).map_err(|error| error.in_field(name))?;
        if entry.content.is_none() { Ok(value) } else { Err(left_over(1, 0)) }
    }
}

impl<'de> de::MapAccess<'de> for VariantAsEntry<'_, '_, 'de> {
    type Error = DataError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.name
            .take()
            .map(|name| seed.deserialize(BorrowedStrDeserializer::new(name)))
            .transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        self.content.take().ok_or_else(value_before_key)?.feed(seed)
    }
}
