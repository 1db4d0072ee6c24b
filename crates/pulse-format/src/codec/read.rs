//! The deserializer: feeds a stored value to today's type, and says where the two do not match.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Visitor};

use super::cursor::Head;
use super::depth::Spot;
use super::dynamic::read_leaf;
use super::floats::{self, Floats};
use super::footprint::Storage;
use super::liberties::Asker;
use super::number::{Exact, describe};
use super::number_lists::{Numbers, item_of};
use super::read_compound::{Entries, Items};
use super::read_list::List;
use super::read_variant::VariantAsEntry;
use super::skip::skip_node;
use super::source::Source;
use super::wire::Input;
use crate::shape::{Leaf, Node, NodeId};
use crate::{Class, DataError, LinkedClass, Value};

/// Reads one value.
pub(super) struct Reader<'r, 's, 'de> {
    pub(super) source: &'r mut Source<'s, 'de>,
    pub(super) spot: Spot,
}

type Read<T> = Result<T, DataError>;

impl<'de> Reader<'_, '_, 'de> {
    /// Reads a field, item or key. A transparent or untagged class shows its type only here.
    #[inline(always)]
    pub(super) fn feed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<S::Value> {
        let len = floats::len_of::<S::Value>();
        if len > 0
            && typeid::of::<S>() == typeid::of::<PhantomData<S::Value>>()
            && self.source.notes.holds_floats(self.spot.node(), len)
            && let Some((floats, rest)) = self.source.cursor.input.0.split_at_checked(len * 4)
        {
            self.source.cursor.spend_free_value()?;
            self.spot.depth().enter()?;
            self.source.cursor.input.0 = rest;
            return seed.deserialize(Floats::new(floats));
        }
        self.source.footprint.add_place::<S::Value>()?;
        if len > 0 || self.source.notes.watches_type::<S::Value>() {
            return self.feed_watched(seed);
        }
        seed.deserialize(self)
    }

    /// [`feed`](Self::feed) for one of the many items or values of a collection.
    #[inline(always)]
    pub(super) fn feed_one_of_many<S: DeserializeSeed<'de>>(
        &mut self,
        node: NodeId,
        seed: S,
    ) -> Read<S::Value> {
        let start = self.source.footprint.mark(self.source.cursor.input.0.len());
        let value = self.at(node).feed(seed)?;
        self.source.footprint.release_buffer::<S::Value>(start, self.source.cursor.input.0.len());
        Ok(value)
    }

    #[cold]
    #[inline(never)]
    fn feed_watched<S: DeserializeSeed<'de>>(mut self, seed: S) -> Read<S::Value> {
        match self.stale_field(typeid::of::<S::Value>(), type_name::<S::Value>()) {
            Some(stale) => self.upgraded(stale, |reader| seed.deserialize(reader)),
            None => seed.deserialize(self),
        }
    }

    /// [`stale`](Self::stale) for the type of a field, item or key.
    pub(super) fn stale_field(&mut self, type_id: TypeId, path: &str) -> Option<(Class, u32)> {
        // An `Option` is left to `deserialize_option`, since a `None` holds no version.
        if self.source.cursor.is_option(self.spot.node()) && LinkedClass::held(type_id).is_none() {
            return None;
        }
        self.meet(type_id, path)
    }

    /// The class of a `T` and its stored version, if it cannot be read as it is.
    #[inline(always)]
    pub(super) fn stale<T>(&mut self) -> Option<(Class, u32)> {
        if self.source.notes.watches_type::<T>() {
            self.meet(typeid::of::<T>(), type_name::<T>())
        } else {
            None
        }
    }

    #[cold]
    #[inline(never)]
    fn watched_struct<V: Visitor<'de>>(
        mut self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        match self.stale::<V::Value>() {
            Some(stale) => self.upgraded(stale, |reader| reader.struct_by_name(known, visitor)),
            None => self.fields(known, visitor),
        }
    }

    #[cold]
    #[inline(never)]
    fn watched_variant<V: Visitor<'de>>(
        mut self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        match self.stale::<V::Value>() {
            Some(stale) => self.upgraded(stale, |reader| reader.unusual_variant(known, visitor)),
            None => self.unusual_variant(known, visitor),
        }
    }

    #[cold]
    #[inline(never)]
    fn meet(&mut self, type_id: TypeId, path: &str) -> Option<(Class, u32)> {
        let Source { notes, cursor, bytes, depth, .. } = self.source;
        let at_start =
            cursor.input.0.len() == bytes.len() && self.spot.depth().is_level_with(*depth);
        let stale = notes.meet(type_id, path, cursor.input.0.len())?;
        (!at_start || notes.root_type != Some(stale.0.type_id())).then_some(stale)
    }

    fn note_buffer(&mut self) {
        self.source.footprint.note_buffer();
        self.source.needs_audit = true;
        self.source.notes.hides_only_by_tag = false;
        self.note_hiding();
    }

    fn note_hiding(&mut self) {
        self.source.buffered = true;
        let notes = &mut self.source.notes;
        if !notes.hiding.contains(&self.spot.node()) {
            notes.hiding.push(self.spot.node());
        }
    }

    #[inline(always)]
    pub(super) fn open(&mut self) -> Read<Head<'de>> {
        self.source.cursor.open(self.spot.node())
    }

    /// Where this is what the type expects, the general [`open`](Self::open) is not needed.
    #[inline(always)]
    pub(super) fn stored(&self) -> &'de Node {
        &self.source.cursor.nodes[self.spot.node() as usize]
    }

    #[inline(always)]
    pub(super) fn inside(self, node: NodeId) -> Read<Self> {
        Ok(Self { spot: Spot::new(node, self.spot.depth().enter()?), ..self })
    }

    #[inline(always)]
    fn number<N: Exact>(
        self,
        leaf: Leaf,
        take: impl FnOnce(&mut Input<'de>) -> Read<N>,
    ) -> Read<N> {
        if self.source.cursor.is_leaf(self.spot.node(), leaf) {
            return take(&mut self.source.cursor.input);
        }
        self.converted_number(leaf)
    }

    #[cold]
    #[inline(never)]
    fn converted_number<N: Exact>(mut self, wanted: Leaf) -> Read<N> {
        let stored = match self.open()? {
            Head::Leaf(leaf) => read_leaf(&mut self.source.cursor.input, leaf)?,
            head => return Err(DataError::misfit(head.describe(), wanted.name())),
        };
        N::exactly(&stored).ok_or_else(|| DataError::misfit(describe(&stored), wanted.name()))
    }

    /// Reads anything that has nothing in it, for a type that wants a unit.
    #[cold]
    #[inline(never)]
    fn pass_empty_value(mut self, expected: &dyn de::Expected) -> Read<()> {
        match self.open()? {
            Head::Leaf(Leaf::Unit)
            | Head::Struct([])
            | Head::Tuple([])
            | Head::NamedInline(0, _) => Ok(()),
            head => Err(misfit(&head, expected)),
        }
    }

    /// Reads a leaf that is not a number, and leaves it to the visitor to refuse it.
    #[inline]
    fn leaf<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        let leaf = match self.stored() {
            Node::Leaf(leaf @ (Leaf::Bool | Leaf::String)) => *leaf,
            _ => match self.open()? {
                Head::Leaf(leaf) => leaf,
                head => return self.converted_to_leaf(head, visitor),
            },
        };
        self.visit_leaf(leaf, visitor)
    }

    #[inline]
    fn visit_leaf<V: Visitor<'de>>(self, leaf: Leaf, visitor: V) -> Read<V::Value> {
        let source = self.source;
        match leaf {
            Leaf::Bool => visitor.visit_bool(source.cursor.input.take()?),
            Leaf::String => visitor.visit_borrowed_str(source.take_counted()?),
            Leaf::Bytes | Leaf::Id => visitor.visit_borrowed_bytes(source.take_counted()?),
            _ => match read_leaf(&mut source.cursor.input, leaf)? {
                Value::Int(int) => match (u64::try_from(int), i64::try_from(int)) {
                    (Ok(int), _) => visitor.visit_u64(int),
                    (_, Ok(int)) => visitor.visit_i64(int),
                    _ => visitor.visit_i128(int),
                },
                Value::BigInt(int) => visitor.visit_u128(int),
                Value::F32(float) => visitor.visit_f32(float),
                Value::F64(float) => visitor.visit_f64(float),
                Value::Char(letter) => visitor.visit_char(letter),
                _ => visitor.visit_unit(),
            },
        }
    }

    #[inline]
    fn visit_some<V: Visitor<'de>>(self, node: NodeId, visitor: V) -> Read<V::Value> {
        let mut inner = Self { spot: Spot::new(node, self.spot.depth().enter_option()?), ..self };
        match inner.stale::<V::Value>() {
            Some(stale) => inner.upgraded(stale, |reader| visitor.visit_some(reader)),
            None => visitor.visit_some(inner),
        }
    }

    #[inline]
    pub(super) fn visit_list<V: Visitor<'de>>(self, head: Head<'de>, visitor: V) -> Read<V::Value> {
        match head {
            Head::List(len, node) => {
                let items = self.inside(node)?;
                if item_of::<V>().is_some_and(|leaf| items.source.cursor.is_leaf(node, leaf)) {
                    let Source { cursor, footprint, .. } = items.source;
                    return Numbers::visit(&mut cursor.input, footprint, len, visitor);
                }
                List::visit(items, len, Storage::of::<V::Value>(), visitor)
            }
            Head::Tuple(nodes) => {
                Items::visit(self.inside(0)?, nodes.len(), |at| (nodes[at], None), visitor)
            }
            head => self.converted_to_list(head, visitor),
        }
    }

    /// Reads the fields of a struct or variant, by position if they are stored as they are now.
    #[inline(always)]
    pub(super) fn fields<V: Visitor<'de>>(
        self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        match self.stored() {
            Node::Struct(stored)
                if self.source.notes.same_fields(self.spot.node(), stored, known) =>
            {
                self.source.cursor.spend_free_value()?;
                let field = |at: usize| (stored[at].node, Some(&*stored[at].name));
                Items::visit(self.inside(0)?, known.len(), field, visitor)
            }
            _ => self.struct_by_name(known, visitor),
        }
    }

    #[cold]
    #[inline(never)]
    fn reshaped_tuple<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        match self.open()? {
            Head::List(len, node) => List::visit(self.inside(node)?, len, Storage::Inline, visitor),
            head => self.visit_list(head, visitor),
        }
    }

    /// Reads a struct by name. `known` lists the type's fields and their aliases.
    #[inline(never)]
    fn struct_by_name<V: Visitor<'de>>(
        mut self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        let asker: Asker = (typeid::of::<V>(), known);
        let head = match self.open()? {
            Head::Leaf(Leaf::Unit) => Head::Struct(&[]),
            head @ (Head::List(..) | Head::Tuple(_)) if self.may_convert(asker) => {
                return self.visit_list(head, visitor);
            }
            head => head,
        };
        Entries::visit(self.inside(0)?, head, Some(asker), visitor)
    }
}

/// Like serde's buffer, a trait object hides the types inside it from the reader.
#[inline(always)]
pub(super) fn is_trait_object<T>() -> bool {
    type_name::<T>().starts_with("alloc::boxed::Box<dyn ")
}

#[cold]
pub(super) fn misfit(head: &Head<'_>, expected: &dyn de::Expected) -> DataError {
    DataError::misfit(head.describe(), expected)
}

macro_rules! numbers {
    ($($method:ident $visit:ident $leaf:ident $take:ident,)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            visitor.$visit(self.number(Leaf::$leaf, Input::$take)?)
        }
    )*};
}

macro_rules! leaves {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            self.leaf(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Reader<'_, '_, 'de> {
    type Error = DataError;

    numbers! {
        deserialize_u8 visit_u8 U8 take,
        deserialize_u16 visit_u16 U16 varint,
        deserialize_u32 visit_u32 U32 varint,
        deserialize_u64 visit_u64 U64 varint,
        deserialize_u128 visit_u128 U128 take,
        deserialize_i8 visit_i8 I8 take,
        deserialize_i16 visit_i16 I16 take,
        deserialize_i32 visit_i32 I32 take,
        deserialize_i64 visit_i64 I64 take,
        deserialize_i128 visit_i128 I128 take,
        deserialize_f32 visit_f32 F32 take,
        deserialize_f64 visit_f64 F64 take,
    }

    leaves!(deserialize_bool deserialize_char deserialize_str deserialize_string);

    fn deserialize_any<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        self.note_buffer();
        match self.open()? {
            Head::Leaf(leaf) => self.visit_leaf(leaf, visitor),
            Head::None => visitor.visit_none(),
            Head::Some(node) => self.visit_some(node, visitor),
            head @ (Head::List(..) | Head::Tuple(_)) => self.visit_list(head, visitor),
            Head::Variant(name, node) => {
                VariantAsEntry::visit(self.inside(node)?, name.as_str(), visitor)
            }
            head => Entries::visit(self.inside(0)?, head, None, visitor),
        }
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        match self.open()? {
            Head::Leaf(Leaf::Bytes | Leaf::Id) => {
                visitor.visit_borrowed_bytes(self.source.take_counted()?)
            }
            Head::Leaf(Leaf::String) if self.may_convert((typeid::of::<V>(), &[])) => {
                visitor.visit_borrowed_bytes(self.source.take_counted()?)
            }
            head => self.visit_list(head, visitor),
        }
    }

    #[inline]
    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_bytes(visitor)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        // A field that has become optional keeps its value.
        let mut node = self.spot.node();
        if let Node::Option(inner) = self.stored() {
            if !self.source.cursor.input.take()? {
                return visitor.visit_none();
            }
            node = *inner;
        } else if self.source.cursor.is_option(node) {
            let Head::Some(inner) = self.open()? else { return visitor.visit_none() };
            node = inner;
        }
        self.visit_some(node, visitor)
    }

    #[inline(always)]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.source.cursor.is_leaf(self.spot.node(), Leaf::Unit) {
            self.source.cursor.spend_free_value()?;
        } else {
            self.pass_empty_value(&visitor)?;
        }
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_unit_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        visitor: V,
    ) -> Read<V::Value> {
        match self.stale::<V::Value>() {
            Some(stale) => self.upgraded(stale, |reader| reader.deserialize_unit(visitor)),
            None => self.deserialize_unit(visitor),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Read<V::Value> {
        self.source.footprint.add_content::<V::Value>()?;
        if self.source.notes.passes(typeid::of::<V>()) {
            return visitor.visit_newtype_struct(self);
        }
        self.unknown_newtype(visitor)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        let head = match self.stored() {
            Node::List(item) => Head::List(self.source.cursor.len()?, *item),
            _ => self.open()?,
        };
        self.visit_list(head, visitor)
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Read<V::Value> {
        self.source.footprint.add_content::<V::Value>()?;
        match self.stored() {
            // With the length known to be the type's own, the optimiser unrolls the whole tuple.
            Node::Tuple(items) if items.len() == len => {
                self.source.cursor.spend_free_value()?;
                Items::visit(self.inside(0)?, len, |at| (items[at], None), visitor)
            }
            _ => self.reshaped_tuple(visitor),
        }
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Read<V::Value> {
        match self.stale::<V::Value>() {
            Some(stale) => self.upgraded(stale, |reader| reader.deserialize_seq(visitor)),
            None => self.deserialize_tuple(len, visitor),
        }
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        let head = self.open()?;
        match head {
            // One entry is a tag and its content, which comes back to this reader with no buffer
            // between, or it is a tag alone. Neither can drop data.
            Head::Map(1, ..) if is_trait_object::<V::Value>() => self.note_hiding(),
            Head::Map(..) if !is_trait_object::<V::Value>() => {}
            _ => self.note_buffer(),
        }
        Entries::visit(self.inside(0)?, head, None, visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.source.footprint.add_content::<V::Value>()?;
        if is_trait_object::<V::Value>() {
            self.note_buffer();
        }
        if self.source.notes.watches_type::<V::Value>() {
            return self.watched_struct(known, visitor);
        }
        self.fields(known, visitor)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.source.footprint.add_content::<V::Value>()?;
        if self.source.notes.watches_type::<V::Value>() {
            return self.watched_variant(known, visitor);
        }
        self.variant(known, visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        // It is a key of a struct with `flatten`, which buffers all that it does not know.
        self.note_buffer();
        match self.open()? {
            Head::Leaf(leaf) => self.visit_leaf(leaf, visitor),
            Head::Variant(name, node) => {
                <() as de::Deserialize>::deserialize(self.inside(node)?)?;
                visitor.visit_borrowed_str(name.as_str())
            }
            head => Err(misfit(&head, &visitor)),
        }
    }

    // A field that the type does not list is refused before this, so here the type asked to skip.
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        skip_node(&mut self.source.cursor, self.spot.node(), self.spot.depth())?;
        visitor.visit_unit()
    }

    fn is_human_readable(&self) -> bool {
        matches!(self.stored(), Node::Any) && self.source.notes.liberties.is_readable()
    }
}
