//! The insides of lists, maps and structs, as serde's visitors ask for them.

use serde::de::value::{BorrowedStrDeserializer, UsizeDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Visitor};

use super::audit::digest;
use super::cursor::Head;
use super::depth::Spot;
use super::dynamic::peek_value;
use super::liberties::{Asker, Liberty};
use super::read::{Reader, misfit};
use super::skip::skip_node;
use crate::DataError;
use crate::shape::NodeId;

type Read<T> = Result<T, DataError>;

impl<'s, 'de> Reader<'_, 's, 'de> {
    #[inline(always)]
    pub(super) fn at(&mut self, node: NodeId) -> Reader<'_, 's, 'de> {
        Reader { source: self.source, spot: Spot::new(node, self.spot.depth()) }
    }
}

#[cold]
fn located(error: DataError, index: usize, name: Option<&str>) -> DataError {
    match name {
        Some(name) => error.in_field(name),
        None => error.in_item(index),
    }
}

#[cold]
pub(super) fn left_over(stored: usize, read: usize) -> DataError {
    DataError::misfit(format_args!("{stored} item(s)"), read)
}

/// Values read by position. `item` gives the node at a position, and its name if it is a field.
pub(super) struct Items<'r, 's, 'de, F> {
    reader: Reader<'r, 's, 'de>,
    item: F,
    next: usize,
    len: usize,
}

impl<'r, 's, 'de, F: Fn(usize) -> (NodeId, Option<&'de str>)> Items<'r, 's, 'de, F> {
    #[inline(always)]
    pub(super) fn visit<V: Visitor<'de>>(
        reader: Reader<'r, 's, 'de>,
        len: usize,
        item: F,
        visitor: V,
    ) -> Read<V::Value> {
        let mut items = Self { reader, item, next: 0, len };
        let value = visitor.visit_seq(Lent(&mut items))?;
        if items.next == len { Ok(value) } else { Err(left_over(len, items.next)) }
    }
}

/// serde's own implementation for `&mut` would put a call that is not inlined before every item.
struct Lent<'i, I>(&'i mut I);

impl<'de, F> de::SeqAccess<'de> for Lent<'_, Items<'_, '_, 'de, F>>
where
    F: Fn(usize) -> (NodeId, Option<&'de str>),
{
    type Error = DataError;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let index = self.0.next;
        let items = &mut *self.0;
        if index == items.len {
            return Ok(None);
        }
        items.next += 1;
        match items.reader.at((items.item)(index).0).feed(seed) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(located(error, index, (items.item)(index).1)),
        }
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Read<Option<T>> {
        self.next_element_seed(std::marker::PhantomData)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some((self.0.len - self.0.next).min(self.0.reader.source.cursor.input.0.len()))
    }
}

/// The entries of a map, or the fields of a struct read by name.
pub(super) struct Entries<'r, 's, 'de> {
    reader: Reader<'r, 's, 'de>,
    head: Head<'de>,
    /// The type and the names that it has a home for, if it is a struct.
    asker: Option<Asker>,
    next: usize,
    len: usize,
    /// The node and name of the value that follows the key just read.
    value: Option<(NodeId, Option<&'de str>)>,
    /// The visitor has asked for a key.
    began: bool,
}

impl<'r, 's, 'de> Entries<'r, 's, 'de> {
    pub(super) fn visit<V: Visitor<'de>>(
        reader: Reader<'r, 's, 'de>,
        head: Head<'de>,
        asker: Option<Asker>,
        visitor: V,
    ) -> Read<V::Value> {
        let mut entries = Self::new(reader, head, asker, &visitor)?;
        let liberties = &entries.reader.source.notes.liberties;
        if asker.is_some_and(|asker| liberties.is_nameless(asker)) {
            return entries.visit_as_list(visitor);
        }
        let result = visitor.visit_map(&mut entries);
        if let Some(asker) = asker.filter(|_| result.is_err() && !entries.began) {
            entries.reader.source.notes.liberties.note_nameless(asker);
        }
        entries.end(result?)
    }

    pub(super) fn new(
        reader: Reader<'r, 's, 'de>,
        head: Head<'de>,
        asker: Option<Asker>,
        expected: &dyn de::Expected,
    ) -> Read<Self> {
        let len = match head {
            Head::Map(len, ..) | Head::NamedInline(len, _) => len,
            Head::Struct(fields) => fields.len(),
            head => return Err(misfit(&head, expected)),
        };
        Ok(Self { reader, head, asker, next: 0, len, value: None, began: false })
    }

    /// Gives the fields in their order and without their names, as postcard does.
    pub(super) fn visit_as_list<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        let value = visitor.visit_seq(&mut self)?;
        self.end(value)
    }

    /// Counts the memory of all keys or of all values. A struct's fields are counted with it.
    fn count_all<T>(&mut self) -> Read<()> {
        if self.asker.is_none() {
            self.reader.source.footprint.add_entries::<T>(self.len)?;
        }
        Ok(())
    }

    fn end<T>(self, value: T) -> Read<T> {
        if self.next == self.len { Ok(value) } else { Err(left_over(self.len, self.next)) }
    }

    /// The next field's name and node, or `None` if the next key is a map's and is still unread.
    fn next_field(&mut self) -> Read<Option<(&'de str, NodeId)>> {
        let cursor = &mut self.reader.source.cursor;
        Ok(Some(match self.head {
            Head::Struct(fields) => (&*fields[self.next].name, fields[self.next].node),
            Head::NamedInline(_, node) => (cursor.input.take()?, node),
            // serde would take a number for a field's position, so a struct's keys must be text.
            Head::Map(_, key, value) if self.asker.is_some() => match cursor.open(key)? {
                Head::Leaf(crate::shape::Leaf::String) => (cursor.input.take()?, value),
                head => return Err(misfit(&head, &"the name of a field")),
            },
            _ => return Ok(None),
        }))
    }

    /// Deals with a field that the type does not list. Gives the position to read it at, or `None`
    /// if it has been passed over.
    #[cold]
    fn stray(&mut self, asker: Asker, name: &str, node: NodeId) -> Read<Option<usize>> {
        let Reader { source, spot } = &mut self.reader;
        if source.notes.liberties.tries_positions() && self.len <= asker.1.len() {
            let digest = digest(&peek_value(&source.cursor, node, spot.depth(), source.limits)?);
            if source.notes.liberties.take(asker, Liberty::FieldAt(name.into(), self.next), digest)
            {
                return Ok(Some(self.next));
            }
        }
        if !source.notes.liberties.take(asker, Liberty::Ignore(name.into()), 0) {
            return Err(DataError::unknown_stored_field(name));
        }
        skip_node(&mut source.cursor, node, spot.depth())?;
        self.next += 1;
        Ok(None)
    }
}

impl<'de> de::SeqAccess<'de> for Entries<'_, '_, 'de> {
    type Error = DataError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        if self.next == self.len {
            return Ok(None);
        }
        let Some((name, node)) = self.next_field()? else { return Ok(None) };
        if self.asker.is_some_and(|(_, known)| known.get(self.next) != Some(&name)) {
            return Err(DataError::unknown_stored_field(name));
        }
        self.value = Some((node, Some(name)));
        de::MapAccess::next_value_seed(self, seed).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, '_, 'de> {
    type Error = DataError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        if !std::mem::replace(&mut self.began, true) {
            self.count_all::<S::Value>()?;
        }
        while self.next < self.len {
            let Some((name, node)) = self.next_field()? else {
                let Head::Map(_, key, value) = self.head else { break };
                self.value = Some((value, None));
                let key = self.reader.at(key).feed(seed);
                return key.map(Some).map_err(|error| error.in_item(self.next));
            };
            self.value = Some((node, Some(name)));
            let Some(asker) = self.asker.filter(|(_, known)| !known.contains(&name)) else {
                return seed.deserialize(BorrowedStrDeserializer::new(name)).map(Some);
            };
            if let Some(position) = self.stray(asker, name, node)? {
                return seed.deserialize(UsizeDeserializer::new(position)).map(Some);
            }
        }
        self.value = None;
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        let (node, name) = self.value.take().ok_or_else(value_before_key)?;
        if self.next == 0 {
            self.count_all::<S::Value>()?;
        }
        self.next += 1;
        self.reader
            .feed_one_of_many(node, seed)
            .map_err(|error| located(error, self.next - 1, name))
    }

    fn size_hint(&self) -> Option<usize> {
        Some((self.len - self.next).min(self.reader.source.cursor.input.0.len()))
    }
}

#[cold]
pub(super) fn value_before_key() -> DataError {
    de::Error::custom("the type's `Deserialize` asked for a value before its key")
}
