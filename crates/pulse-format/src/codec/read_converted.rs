//! One sort of value given for another, where JSON or postcard would not tell the two apart.
//!
//! Each is a [liberty](super::liberties), so it holds for a type that writes the one and reads the
//! other, and never for a type that a patch has changed.

use serde::Deserialize;
use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Visitor};

use super::cursor::Head;
use super::liberties::{Asker, Liberty};
use super::read::{Reader, misfit};
use super::read_compound::Entries;
use crate::DataError;
use crate::shape::Leaf;

type Read<T> = Result<T, DataError>;

impl<'de> Reader<'_, '_, 'de> {
    pub(super) fn may_convert(&mut self, asker: Asker) -> bool {
        self.source.notes.liberties.take(asker, Liberty::Convert, 0)
    }

    /// A unit variant as its name.
    #[cold]
    pub(super) fn converted_to_leaf<V: Visitor<'de>>(
        mut self,
        head: Head<'de>,
        visitor: V,
    ) -> Read<V::Value> {
        match head {
            Head::Variant(name, content) if self.may_convert((typeid::of::<V>(), &[])) => {
                <()>::deserialize(self.inside(content)?)?;
                visitor.visit_borrowed_str(name.as_str())
            }
            head => Err(misfit(&head, &visitor)),
        }
    }

    /// Bytes as a list of numbers, or a struct as a list of its fields.
    #[cold]
    pub(super) fn converted_to_list<V: Visitor<'de>>(
        mut self,
        head: Head<'de>,
        visitor: V,
    ) -> Read<V::Value> {
        let asker: Asker = (typeid::of::<V>(), &[]);
        match head {
            Head::Leaf(Leaf::Bytes) if self.may_convert(asker) => {
                let bytes: &[u8] = self.source.cursor.input.take()?;
                SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor)
            }
            Head::Struct(_) | Head::NamedInline(..) if self.may_convert(asker) => {
                Entries::new(self.inside(0)?, head, None, &visitor)?.visit_as_list(visitor)
            }
            head => Err(misfit(&head, &visitor)),
        }
    }

    /// Text as a unit variant, or a map of one entry as a variant with content.
    #[cold]
    pub(super) fn converted_to_variant<V: Visitor<'de>>(
        mut self,
        head: Head<'de>,
        known: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        let asker = (typeid::of::<V>(), known);
        match head {
            Head::Leaf(Leaf::String) if self.may_convert(asker) => {
                visitor.visit_enum(BorrowedStrDeserializer::new(self.source.cursor.input.take()?))
            }
            Head::Map(1, ..) if self.may_convert(asker) => {
                let entry = Entries::new(self.inside(0)?, head, None, &visitor)?;
                visitor.visit_enum(MapAccessDeserializer::new(entry))
            }
            head => Err(misfit(&head, &visitor)),
        }
    }
}
