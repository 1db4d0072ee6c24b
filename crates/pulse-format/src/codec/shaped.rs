//! The serializer for the usual form: postcard's bytes, checked against a growing shape.

use std::any::TypeId;

use serde::ser::{self, Serialize};

use super::depth::{Depth, Spot, free_values};
use super::plan::{MIN_PLANNED_LEN, Plan};
use super::tracer::{ANY, Form, Tracer};
use super::wire::{Count, exact_len, put, put_bytes, put_varint};
use super::write_list::Cuts;
use super::{floats, tagged};
use crate::shape::{Leaf, NodeId};
use crate::{DataError, DataErrorKind, Limits, Shape};

/// The ways to write a value that stands alone.
#[derive(Clone, Copy)]
pub(super) enum Style {
    Shaped,
    Described,
    /// Self-describing, and in the form that its types have for people.
    Readable,
}

impl Style {
    pub(super) fn write<T: Serialize>(
        self,
        value: &T,
        limits: &Limits,
    ) -> Result<(Shape, Vec<u8>), DataError> {
        let mut sink = Sink::new(typeid::of::<T>());
        sink.readable = matches!(self, Self::Readable);
        if !matches!(self, Self::Shaped) {
            sink.tracer.loosen(None);
        }
        sink.write(value, limits)?;
        Ok((sink.shape()?, sink.out))
    }
}

/// What the writers of one payload share.
pub(super) struct Sink {
    pub(super) out: Vec<u8>,
    pub(super) tracer: Tracer,
    /// Self-describing places take the form that their types have for people.
    pub(super) readable: bool,
    /// The last value has reached such a place.
    pub(super) described: bool,
    /// How many values took no bytes of their own.
    pub(super) free_values: usize,
    /// The next bytes are a `SaveId`.
    pub(super) in_id: bool,
    /// The lists to cut short, if the value is written only to be read back.
    pub(super) cuts: Option<Cuts>,
}

impl Sink {
    pub(super) fn new(root: TypeId) -> Self {
        Self::with_tracer(Tracer::new(root))
    }

    pub(super) fn with_tracer(tracer: Tracer) -> Self {
        Self {
            out: Vec::new(),
            tracer,
            readable: false,
            described: false,
            free_values: 0,
            in_id: false,
            cuts: None,
        }
    }

    /// Appends a value, and makes each place self-describing at which it departs from the shape.
    #[inline(always)]
    pub(super) fn write<T: Serialize>(&mut self, value: &T, limits: &Limits) -> Written {
        let start = self.out.len();
        let written = self.write_once(value, limits);
        if written.is_ok() && !self.must_loosen(start) {
            return Ok(());
        }
        self.write_until_it_fits(value, limits, start, written)
    }

    /// Appends a whole value if it follows the plan, and says whether it has.
    #[inline(always)]
    pub(super) fn write_if_planned<T: Serialize>(&mut self, plan: &mut Plan, value: &T) -> bool {
        let start = self.out.len();
        self.free_values = 0;
        if !self.write_planned(plan, value) {
            return false;
        }
        let fits = self.free_values <= free_values(0) || !self.must_loosen(start);
        if !fits {
            self.out.truncate(start);
        }
        fits
    }

    #[inline(always)]
    fn write_once<T: Serialize>(&mut self, value: &T, limits: &Limits) -> Written {
        self.free_values = 0;
        self.described = false;
        // The root is nearly always node 0, and as a constant it spares a small value much work.
        let writer = Writer { sink: self, spot: Spot::new(0, Depth::new(limits)) };
        if writer.sink.tracer.root == ANY {
            writer.describe(value)
        } else {
            value.serialize(writer)
        }
    }

    #[inline(always)]
    fn must_loosen(&self, start: usize) -> bool {
        self.tracer.conflicted || self.free_values > free_values(self.out.len() - start)
    }

    #[cold]
    #[inline(never)]
    fn write_until_it_fits<T: Serialize>(
        &mut self,
        value: &T,
        limits: &Limits,
        start: usize,
        mut written: Written,
    ) -> Written {
        // Each round gives up one more place, and the last of them is the whole value.
        while self.must_loosen(start) {
            self.tracer.resolve_conflict();
            self.out.truncate(start);
            written = self.write_once(value, limits);
        }
        written
    }

    pub(super) fn shape(&self) -> Result<Shape, DataError> {
        let unfit = || DataError::new(DataErrorKind::Unwritable, "a shape cannot hold its names");
        self.tracer.shape().ok_or_else(unfit)
    }
}

/// Writes one value, which must have the shape at its spot.
pub(super) struct Writer<'a> {
    pub(super) sink: &'a mut Sink,
    pub(super) spot: Spot,
}

type Written = Result<(), DataError>;

impl<'a> Writer<'a> {
    #[inline(always)]
    fn value<T: Serialize + ?Sized>(self, value: &T) -> Written {
        if self.spot.node() == ANY { self.describe(value) } else { value.serialize(self) }
    }

    #[cold]
    #[inline(never)]
    fn describe<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.sink.described = true;
        let writer = tagged::Writer::new(&mut self.sink.out, self.spot.depth());
        writer.readable(self.sink.readable).value(value)
    }

    #[inline(always)]
    fn leaf<T: Serialize + ?Sized>(self, leaf: Leaf, value: &T) -> Written {
        self.sink.tracer.expect(self.spot.node(), Form::Leaf(leaf), 0)?;
        put(&mut self.sink.out, value);
        Ok(())
    }

    #[inline(always)]
    fn enter(self, form: Form, len: usize) -> Result<Self, DataError> {
        self.sink.tracer.expect(self.spot.node(), form, len)?;
        Ok(Self { spot: Spot::new(self.spot.node(), self.spot.depth().enter()?), ..self })
    }

    #[inline(always)]
    fn child<T: Serialize + ?Sized>(
        &mut self,
        place: usize,
        name: &'static str,
        value: &T,
    ) -> Written {
        match self.sink.tracer.known_child(self.spot.node(), place, name) {
            Some(node) => self.child_at(node, place, value),
            None => self.at(self.spot.node()).new_child(place, name, value),
        }
    }

    #[inline(always)]
    fn at(&mut self, node: NodeId) -> Writer<'_> {
        Writer { sink: self.sink, spot: Spot::new(node, self.spot.depth()) }
    }

    #[inline(always)]
    fn child_at<T: Serialize + ?Sized>(
        &mut self,
        node: NodeId,
        place: usize,
        value: &T,
    ) -> Written {
        let floats = floats::len_of::<T>();
        if floats > 0 && self.sink.tracer.holds_floats(node, floats) {
            self.sink.free_values += 1;
            return self.spot.depth().enter().map(|_| put(&mut self.sink.out, value));
        }
        if let Err(error) = value.serialize(self.at(node)) {
            self.sink.tracer.blame((self.spot.node(), place), typeid::of::<T>());
            return Err(error);
        }
        if floats > 0 {
            self.sink.tracer.note_floats(node, floats);
        }
        Ok(())
    }

    /// Writes a child at a place that has no node yet, or is self-describing.
    #[cold]
    #[inline(never)]
    fn new_child<T: Serialize + ?Sized>(
        self,
        place: usize,
        name: &'static str,
        value: &T,
    ) -> Written {
        self.write_until_settled(place, name, typeid::of::<T>(), &|parent, node| match node {
            ANY => parent.at(node).describe(value),
            _ => parent.child_at(node, place, value),
        })
    }

    /// A conflict among the nodes that a child has added concerns nothing before it, so only that
    /// child is written again. A list of trait objects then costs no second pass over a tile map.
    fn write_until_settled(
        mut self,
        place: usize,
        name: &'static str,
        type_id: TypeId,
        write: &dyn Fn(&mut Writer<'_>, NodeId) -> Written,
    ) -> Written {
        let first_new_node = self.sink.tracer.next_node();
        let start = self.sink.out.len();
        let free_values = self.sink.free_values;
        loop {
            let node = self.sink.tracer.add_child(self.spot.node(), place, name, type_id)?;
            let written = write(&mut self, node);
            if !self.sink.tracer.has_conflict_from(first_new_node) {
                return written;
            }
            self.sink.tracer.resolve_conflict();
            self.sink.out.truncate(start);
            self.sink.free_values = free_values;
        }
    }

    #[inline(always)]
    fn variant(
        &mut self,
        index: u32,
        name: &'static str,
        content: fn() -> Option<TypeId>,
    ) -> Result<Spot, DataError> {
        let node = self.sink.tracer.variant(self.spot.node(), index, name, content)?;
        put_varint(&mut self.sink.out, index as usize);
        Ok(Spot::new(node, self.spot.depth().enter()?))
    }

    /// A variant that is no newtype. serde writes its content through this serializer's own types,
    /// so that cannot be self-describing unless the whole enum is.
    #[inline(always)]
    fn shaped_variant(
        mut self,
        index: u32,
        name: &'static str,
        content: fn() -> Option<TypeId>,
    ) -> Result<Self, DataError> {
        let spot = self.variant(index, name, content)?;
        if spot.node() == ANY {
            Err(self.sink.tracer.conflict())
        } else {
            Ok(Self { spot, ..self })
        }
    }

    #[inline(always)]
    fn fixed(self, form: Form, len: usize) -> Result<Fixed<'a>, DataError> {
        self.sink.free_values += 1;
        Ok(Fixed { writer: self.enter(form, len)?, next: 0, len })
    }

    #[inline]
    fn counted(
        self,
        form: Form,
        children: usize,
        len: Option<usize>,
    ) -> Result<Counted<'a>, DataError> {
        let writer = self.enter(form, children)?;
        Ok(Counted { count: Count::begin(&mut writer.sink.out, len), writer })
    }
}

macro_rules! leaves {
    ($($method:ident $type:ty => $leaf:ident,)*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Written {
            self.leaf(Leaf::$leaf, &value)
        }
    )*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = ();
    type Error = DataError;
    type SerializeSeq = Counted<'a>;
    type SerializeMap = Counted<'a>;
    type SerializeTuple = Fixed<'a>;
    type SerializeTupleStruct = Fixed<'a>;
    type SerializeTupleVariant = Fixed<'a>;
    type SerializeStruct = Fixed<'a>;
    type SerializeStructVariant = Fixed<'a>;

    leaves! {
        serialize_bool bool => Bool, serialize_char char => Char, serialize_str &str => String,
        serialize_u8 u8 => U8, serialize_u16 u16 => U16, serialize_u32 u32 => U32,
        serialize_u64 u64 => U64, serialize_u128 u128 => U128,
        serialize_i8 i8 => I8, serialize_i16 i16 => I16, serialize_i32 i32 => I32,
        serialize_i64 i64 => I64, serialize_i128 i128 => I128,
        serialize_f32 f32 => F32, serialize_f64 f64 => F64,
    }

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        let leaf = if std::mem::take(&mut self.sink.in_id) { Leaf::Id } else { Leaf::Bytes };
        self.sink.tracer.expect(self.spot.node(), Form::Leaf(leaf), 0)?;
        put_bytes(&mut self.sink.out, bytes);
        Ok(())
    }

    #[inline]
    fn serialize_none(self) -> Written {
        self.sink.tracer.expect(self.spot.node(), Form::Option, 1)?;
        self.sink.out.push(0);
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.sink.tracer.expect(self.spot.node(), Form::Option, 1)?;
        self.sink.out.push(1);
        Self { spot: Spot::new(self.spot.node(), self.spot.depth().enter_option()?), ..self }
            .child(0, "", value)
    }

    #[inline(always)]
    fn serialize_unit(self) -> Written {
        self.sink.free_values += 1;
        self.leaf(Leaf::Unit, &())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Written {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Written {
        self.sink.in_id = name == crate::id::SERDE_NAME;
        self.sink.tracer.unwrap::<T>(self.spot.node());
        value.serialize(self)
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: &'static str, index: u32, name: &'static str) -> Written {
        self.shaped_variant(index, name, || Some(typeid::of::<()>()))?.serialize_unit()
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        _: &'static str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Written {
        let spot = self.variant(index, name, || Some(typeid::of::<T>()))?;
        Writer { sink: self.sink, spot }.value(value).map_err(|error| {
            self.sink.tracer.blame_variant(self.spot.node(), index, typeid::of::<T>());
            error.in_field(name)
        })
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Counted<'a>, DataError> {
        self.counted(Form::List, 1, len)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Written {
        let items = items.into_iter();
        let len = exact_len(&items);
        let mut list = self.serialize_seq(len)?;
        match len {
            Some(len @ MIN_PLANNED_LEN..) => list.write_long(items, len)?,
            _ => {
                for item in items {
                    ser::SerializeSeq::serialize_element(&mut list, &item)?;
                }
            }
        }
        list.finish()
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<Counted<'a>, DataError> {
        self.counted(Form::Map, 2, len)
    }

    #[inline(always)]
    fn serialize_tuple(self, len: usize) -> Result<Fixed<'a>, DataError> {
        self.fixed(Form::Tuple, len)
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<Fixed<'a>, DataError> {
        self.fixed(Form::Tuple, len)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Fixed<'a>, DataError> {
        self.shaped_variant(index, name, || None)?.fixed(Form::Tuple, len)
    }

    #[inline(always)]
    fn serialize_struct(self, _: &'static str, len: usize) -> Result<Fixed<'a>, DataError> {
        self.fixed(Form::Struct, len)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Fixed<'a>, DataError> {
        self.shaped_variant(index, name, || None)?.fixed(Form::Struct, len)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The items of a list or the entries of a map.
pub(super) struct Counted<'a> {
    pub(super) writer: Writer<'a>,
    pub(super) count: Count,
}

impl Counted<'_> {
    #[inline(always)]
    fn item<T: Serialize + ?Sized>(&mut self, place: usize, value: &T) -> Written {
        self.writer.child(place, "", value).map_err(|error| error.in_item(self.count.actual))
    }

    #[inline]
    fn finish(self) -> Written {
        self.count.end(&mut self.writer.sink.out);
        Ok(())
    }
}

impl ser::SerializeSeq for Counted<'_> {
    type Ok = ();
    type Error = DataError;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.item(0, value).map(|()| self.count.actual += 1)
    }

    #[inline]
    fn end(self) -> Written {
        self.finish()
    }
}

impl ser::SerializeMap for Counted<'_> {
    type Ok = ();
    type Error = DataError;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        self.item(0, key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.item(1, value).map(|()| self.count.actual += 1)
    }

    #[inline]
    fn end(self) -> Written {
        self.finish()
    }
}

/// The items of a tuple or the fields of a struct.
pub(super) struct Fixed<'a> {
    writer: Writer<'a>,
    next: usize,
    len: usize,
}

impl Fixed<'_> {
    #[inline(always)]
    fn finish(self) -> Written {
        if self.next == self.len { Ok(()) } else { Err(self.writer.sink.tracer.conflict()) }
    }
}

macro_rules! tuples {
    ($($trait:ident $method:ident),*) => {$(
        impl ser::$trait for Fixed<'_> {
            type Ok = ();
            type Error = DataError;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
                let place = self.next;
                self.next += 1;
                self.writer.child(place, "", value).map_err(|error| error.in_item(place))
            }

            #[inline(always)]
            fn end(self) -> Written {
                self.finish()
            }
        }
    )*};
}

tuples!(SerializeTuple serialize_element, SerializeTupleStruct serialize_field, SerializeTupleVariant serialize_field);

macro_rules! structs {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Fixed<'_> {
            type Ok = ();
            type Error = DataError;

            #[inline(always)]
            fn serialize_field<T>(&mut self, name: &'static str, value: &T) -> Written
            where
                T: Serialize + ?Sized,
            {
                self.next += 1;
                self.writer.child(self.next - 1, name, value).map_err(|error| error.in_field(name))
            }

            #[inline(always)]
            fn end(self) -> Written {
                self.finish()
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);
