//! What a value's `Serialize` says about itself: its data, and the Rust types and serde names that
//! a save leaves out.

use std::any::{TypeId, type_name};
use std::cell::RefCell;

use serde::ser::{self, Serialize};

use super::census::may_show_a_class;
use super::cursor::Cursor;
use super::depth::Depth;
use super::packed::{ListBuilder, MIN_PACKED_LEN};
use super::plain::{OpenStruct, PlainNodes};
use super::skip::skip_node;
use super::type_match::is_one_of;
use crate::memory::{ALLOCATION, Meter};
use crate::{DataError, Fields, Limits, SaveId, Value};

/// A value, its labels, and the spare room of the list that it is in.
const BYTES_PER_VALUE: usize = size_of::<Written>() + 2 * size_of::<Label>() + ALLOCATION;

/// One value, and all that is inside it.
pub(crate) struct Written {
    /// Outermost first. Pointers and newtypes make them several.
    pub(super) labels: Vec<Label>,
    pub(super) body: Body,
    /// How many bytes are left at its start in the self-describing form, once that is known.
    pub(super) bytes_left: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Label {
    /// The id and the path of a Rust type.
    Type(TypeId, &'static str),
    /// The name that serde gives to a struct or an enum.
    Name(&'static str),
}

pub(super) enum Body {
    /// A value with nothing inside it, or with nothing that could be a class.
    Leaf(Value),
    Some(Box<Written>),
    Variant(&'static str, Box<Written>),
    List(Vec<Written>),
    Map(Vec<(Written, Written)>),
    Struct(Vec<(&'static str, Written)>),
}

type Result<T = Written> = std::result::Result<T, DataError>;

impl From<Body> for Written {
    fn from(body: Body) -> Self {
        Self { labels: Vec::new(), body, bytes_left: None }
    }
}

impl Written {
    /// The depth is not limited here, so the value must be one that was just written or read.
    pub(crate) fn of<T: Serialize + ?Sized>(
        value: &T,
        is_human_readable: bool,
        limits: &Limits,
    ) -> Result {
        let meter = &RefCell::new(Meter::new(limits));
        Recorder { is_human_readable, open: None, limits, meter }.record(value)
    }

    /// The value with a unit in place of each `plain` field.
    pub(super) fn without<T: Serialize>(
        plain: &PlainNodes<'_>,
        value: &T,
        limits: &Limits,
    ) -> Result {
        let meter = &RefCell::new(Meter::new(limits));
        Recorder { is_human_readable: false, open: plain.root(), limits, meter }.record(value)
    }

    pub(super) fn to_value(&self) -> Value {
        match &self.body {
            Body::Leaf(value) => value.clone(),
            Body::Some(inner) => Value::Option(Some(inner.to_value().into())),
            Body::Variant(name, inner) => Value::Variant((*name).into(), inner.to_value().into()),
            Body::List(items) => Value::List(items.iter().map(Self::to_value).collect()),
            Body::Map(entries) => {
                Value::Map(entries.iter().map(|(key, x)| (key.to_value(), x.to_value())).collect())
            }
            Body::Struct(fields) => {
                let fields = fields.iter().map(|(name, x)| ((*name).into(), x.to_value()));
                Value::Struct(Fields(fields.collect()))
            }
        }
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        match &self.body {
            Body::Leaf(value) => value.as_str(),
            _ => None,
        }
    }

    /// The fields of a struct, or the entries of a map that have text for a key.
    pub(super) fn named(&self) -> Vec<(&str, &Self)> {
        match &self.body {
            Body::Struct(fields) => fields.iter().map(|(name, field)| (*name, field)).collect(),
            Body::Map(entries) => {
                entries.iter().filter_map(|(key, value)| Some((key.as_str()?, value))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// `cursor` stands at this value in the self-describing form.
    pub(super) fn set_starts(&mut self, cursor: &mut Cursor<'_>, depth: Depth) -> Result<()> {
        self.bytes_left = Some(cursor.input.0.len());
        if let Body::Leaf(_) = self.body {
            return skip_node(cursor, 0, depth);
        }
        cursor.open(0)?;
        match &mut self.body {
            Body::Leaf(_) => Ok(()),
            Body::Some(inner) | Body::Variant(_, inner) => inner.set_starts(cursor, depth),
            Body::List(items) => items.iter_mut().try_for_each(|it| it.set_starts(cursor, depth)),
            Body::Map(entries) => entries.iter_mut().try_for_each(|(key, value)| {
                key.set_starts(cursor, depth)?;
                value.set_starts(cursor, depth)
            }),
            Body::Struct(fields) => fields.iter_mut().try_for_each(|(_, field)| {
                cursor.input.take::<&str>()?;
                field.set_starts(cursor, depth)
            }),
        }
    }

    fn labelled(mut self, label: Label) -> Self {
        self.labels.insert(0, label);
        self
    }

    fn in_variant(self, variant: &'static str) -> Self {
        Body::Variant(variant, self.into()).into()
    }
}

#[derive(Clone, Copy)]
struct Recorder<'a> {
    is_human_readable: bool,
    /// The struct in hand, if its plain fields are to be left out.
    open: Option<OpenStruct<'a>>,
    limits: &'a Limits,
    meter: &'a RefCell<Meter>,
}

impl<'a> Recorder<'a> {
    fn record<T: Serialize + ?Sized>(self, value: &T) -> Result {
        self.meter.borrow_mut().charge(BYTES_PER_VALUE)?;
        Ok(value.serialize(self)?.labelled(Label::Type(typeid::of::<T>(), type_name::<T>())))
    }

    fn record_field<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Result {
        let Some(open) = self.open else { return self.record(value) };
        if open.is_plain(name) {
            return Ok(Body::Leaf(Value::Unit).into());
        }
        Self { open: open.enter(name), ..self }.record(value)
    }

    fn open(
        self,
        name: Option<&'static str>,
        variant: Option<&'static str>,
    ) -> Result<Compound<'a>> {
        Ok(Compound {
            recorder: self,
            name,
            variant,
            items: Vec::new(),
            packed: None,
            fields: Vec::new(),
        })
    }
}

macro_rules! leaves {
    ($($method:ident $type:ty,)*) => {$(
        fn $method(self, value: $type) -> Result {
            Ok(Body::Leaf(value.into()).into())
        }
    )*};
}

type Name = &'static str;

impl<'a> ser::Serializer for Recorder<'a> {
    type Ok = Written;
    type Error = DataError;
    type SerializeSeq = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    leaves! {
        serialize_bool bool, serialize_char char, serialize_str &str, serialize_f32 f32,
        serialize_f64 f64, serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64,
        serialize_u128 u128, serialize_i8 i8, serialize_i16 i16, serialize_i32 i32,
        serialize_i64 i64, serialize_i128 i128,
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        Ok(Body::Leaf(Value::Bytes(bytes.into())).into())
    }

    fn serialize_none(self) -> Result {
        Ok(Body::Leaf(Value::Option(None)).into())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        Ok(Body::Some(self.record(value)?.into()).into())
    }

    fn serialize_unit(self) -> Result {
        Ok(Body::Leaf(Value::Unit).into())
    }

    fn serialize_unit_struct(self, name: Name) -> Result {
        Ok(self.serialize_unit()?.labelled(Label::Name(name)))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Result {
        let inner = self.record(value)?;
        if name == crate::id::SERDE_NAME
            && let Body::Leaf(Value::Bytes(bytes)) = &inner.body
            && let Ok(bytes) = bytes[..].try_into()
        {
            return Ok(Body::Leaf(SaveId::from_bytes(bytes).into()).into());
        }
        Ok(inner.labelled(Label::Name(name)))
    }

    fn serialize_unit_variant(self, name: Name, _: u32, variant: Name) -> Result {
        Ok(self.serialize_unit()?.in_variant(variant).labelled(Label::Name(name)))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Result {
        Ok(self.record(value)?.in_variant(variant).labelled(Label::Name(name)))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'a>> {
        self.open(None, None)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a>> {
        self.open(None, None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'a>> {
        self.open(None, None)
    }

    fn serialize_tuple_struct(self, name: Name, _: usize) -> Result<Compound<'a>> {
        self.open(Some(name), None)
    }

    fn serialize_struct(self, name: Name, _: usize) -> Result<Compound<'a>> {
        self.open(Some(name), None)
    }

    fn serialize_tuple_variant(
        self,
        name: Name,
        _: u32,
        of: Name,
        _: usize,
    ) -> Result<Compound<'a>> {
        self.open(Some(name), Some(of))
    }

    fn serialize_struct_variant(
        self,
        name: Name,
        _: u32,
        of: Name,
        _: usize,
    ) -> Result<Compound<'a>> {
        self.open(Some(name), Some(of))
    }

    fn is_human_readable(&self) -> bool {
        self.is_human_readable
    }
}

/// The inside of a list, map or struct.
struct Compound<'a> {
    recorder: Recorder<'a>,
    name: Option<Name>,
    variant: Option<Name>,
    /// The items of a list, or the keys and values of a map in turn.
    items: Vec<Written>,
    /// In their place, the items of a long list, as long as none of them could be a class.
    packed: Option<ListBuilder>,
    fields: Vec<(Name, Written)>,
}

impl Compound<'_> {
    fn push<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.items.push(self.recorder.record(value)?);
        Ok(())
    }

    /// Adds an item to a list that may be long, such as one of tiles.
    fn push_packing<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let Recorder { limits, meter, .. } = self.recorder;
        let Some(packed) = &mut self.packed else {
            self.push(value)?;
            if self.items.len() == MIN_PACKED_LEN && !self.items.iter().any(may_show_a_class) {
                let packed = self.packed.insert(ListBuilder::new(limits));
                self.items.drain(..).try_for_each(|item| packed.push(item.to_value()))?;
            }
            return Ok(());
        };
        if is_number::<T>() {
            return packed.push_typed(value);
        }
        let spent = meter.borrow().spent();
        let item = self.recorder.record(value)?;
        if !may_show_a_class(&item) {
            let mut meter = meter.borrow_mut();
            let freed = meter.spent() - spent;
            meter.take_back(freed);
            return packed.push(item.to_value());
        }
        // Most values take two bytes or more in their packed form.
        meter.borrow_mut().charge(packed.packed_len().saturating_mul(BYTES_PER_VALUE / 2))?;
        let earlier = self.packed.take().into_iter().flat_map(ListBuilder::finish);
        self.items = earlier.map(|value| Body::Leaf(value).into()).chain([item]).collect();
        Ok(())
    }

    fn close(&self, body: Body) -> Result {
        let mut written = Written::from(body);
        if let Some(variant) = self.variant {
            written = written.in_variant(variant);
        }
        written.labels.extend(self.name.map(Label::Name));
        Ok(written)
    }
}

/// Whether it is a number, as a list hands that to serde.
fn is_number<T: ?Sized>() -> bool {
    is_one_of!(T; &u8, &u16, &u32, &u64, &i8, &i16, &i32, &i64, &f32, &f64)
}

impl ser::SerializeSeq for Compound<'_> {
    type Ok = Written;
    type Error = DataError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.push_packing(value)
    }

    fn end(mut self) -> Result {
        let body = match self.packed.take() {
            Some(packed) => Body::Leaf(Value::List(packed.finish())),
            None => Body::List(std::mem::take(&mut self.items)),
        };
        self.close(body)
    }
}

macro_rules! lists {
    ($($trait:ident $method:ident,)*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = Written;
            type Error = DataError;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
                self.push(value)
            }

            fn end(mut self) -> Result {
                let items = std::mem::take(&mut self.items);
                self.close(Body::List(items))
            }
        }
    )*};
}

lists! {
    SerializeTuple serialize_element,
    SerializeTupleStruct serialize_field,
    SerializeTupleVariant serialize_field,
}

macro_rules! structs {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = Written;
            type Error = DataError;

            fn serialize_field<T>(&mut self, name: Name, value: &T) -> Result<()>
            where
                T: Serialize + ?Sized,
            {
                self.fields.push((name, self.recorder.record_field(name, value)?));
                Ok(())
            }

            fn end(mut self) -> Result {
                let fields = std::mem::take(&mut self.fields);
                self.close(Body::Struct(fields))
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Compound<'_> {
    type Ok = Written;
    type Error = DataError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.push(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.push(value)
    }

    fn end(mut self) -> Result {
        let mut items = std::mem::take(&mut self.items).into_iter();
        let entries = std::iter::from_fn(|| items.next().zip(items.next()));
        self.close(Body::Map(entries.collect()))
    }
}
