//! The inside of a newtype struct, where a class may be that shows its type in no other way.
//!
//! `visit_newtype_struct` does not name the type of the field. A derived visitor also takes the
//! field as a list of one item, and that does.

use std::any::{TypeId, type_name};

use serde::de::{DeserializeSeed, SeqAccess, Visitor};

use super::read::Reader;
use super::survey::skip_node;
use crate::DataError;

type Read<T> = Result<T, DataError>;

/// A visitor that is written by hand may refuse a list, or take it for something else.
pub(super) fn is_derived<V>() -> bool {
    type_name::<V>().contains("::__Visitor")
}

impl Reader<'_, '_> {
    /// Reads a newtype that is not known to be free of watched types, and notes if it is.
    #[cold]
    #[inline(never)]
    pub(super) fn unknown_newtype<'de, V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        if let Some(stale) = self.stale::<V::Value>() {
            return self.upgraded(stale, |reader| reader.newtype_field(visitor));
        }
        self.newtype_field(visitor)
    }

    fn newtype_field<'de, V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let (outer, newtype) = (typeid::of::<V::Value>(), typeid::of::<V>());
        if !is_derived::<V>() {
            self.source.notes.pass_unless_watched(newtype, &[outer]);
            return visitor.visit_newtype_struct(self);
        }
        let mut field = Field { reader: Some(self), newtype, outer };
        let value = visitor.visit_seq(&mut field)?;
        // serde writes the field of a newtype even if it is marked `skip`.
        if let Some(Reader { source, node, depth }) = field.reader {
            skip_node(&mut source.cursor, node, depth)?;
        }
        Ok(value)
    }
}

struct Field<'r, 'a> {
    reader: Option<Reader<'r, 'a>>,
    newtype: TypeId,
    outer: TypeId,
}

impl<'de> SeqAccess<'de> for Field<'_, '_> {
    type Error = DataError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Some(reader) = self.reader.take() else { return Ok(None) };
        let types = [self.outer, typeid::of::<S::Value>()];
        reader.source.notes.pass_unless_watched(self.newtype, &types);
        reader.feed(seed).map(Some)
    }
}
