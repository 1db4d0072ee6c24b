//! The serializer for the self-describing form, in which each value starts with its code.

use serde::ser::{self, Serialize};

use super::depth::Depth;
use super::wire::{Count, put, put_bytes, put_signed, put_unsigned};
use crate::memory::Shortage;
use crate::shape::{Leaf, code};
use crate::{DataError, Limits};

pub(super) struct Writer<'a> {
    out: &'a mut Vec<u8>,
    depth: Depth,
    /// The leaf that raw bytes stand for here.
    bytes: Leaf,
    readable: bool,
    /// The most bytes that `out` may come to.
    most_len: u64,
}

type Written = Result<(), DataError>;

impl<'a> Writer<'a> {
    #[inline]
    pub(super) fn new(out: &'a mut Vec<u8>, depth: Depth) -> Self {
        Self { out, depth, bytes: Leaf::Bytes, readable: false, most_len: u64::MAX }
    }

    /// A writer for what has come from a save. Each value repeats its names here, so these bytes can
    /// be hundreds of times the stored ones.
    pub(super) fn within(out: &'a mut Vec<u8>, limits: &Limits) -> Self {
        Self { most_len: limits.max_memory(), ..Self::new(out, Depth::new(limits)) }
    }

    /// Comes before all that has a name, and before each list.
    fn make_room(&mut self) -> Written {
        const ROOM: usize = 4096;
        if self.out.len() as u64 > self.most_len {
            return Err(Shortage::OverLimit(self.most_len).into());
        }
        if self.out.len() > ROOM {
            self.out.try_reserve(ROOM).map_err(|_| Shortage::OutOfMemory)?;
        }
        Ok(())
    }

    /// Sets whether types are asked for the form that they have for people.
    #[inline]
    pub(super) fn readable(self, readable: bool) -> Self {
        Self { readable, ..self }
    }

    pub(super) fn value<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn leaf<T: Serialize + ?Sized>(self, leaf: Leaf, value: &T) -> Written {
        put(self.out, &(leaf as u8, value));
        Ok(())
    }

    pub(super) fn variant(mut self, name: &str) -> Result<Self, DataError> {
        self.make_room()?;
        put(self.out, &(code::ENUM, name));
        Ok(Self { depth: self.depth.enter()?, bytes: Leaf::Bytes, ..self })
    }

    pub(super) fn some(self) -> Result<Self, DataError> {
        self.out.extend([code::OPTION, 1]);
        Ok(Self { depth: self.depth.enter_option()?, bytes: Leaf::Bytes, ..self })
    }

    pub(super) fn compound(
        mut self,
        code: u8,
        len: Option<usize>,
    ) -> Result<Compound<'a>, DataError> {
        self.make_room()?;
        self.out.push(code);
        Ok(Compound {
            count: Count::begin(self.out, len),
            depth: self.depth.enter()?,
            out: self.out,
            readable: self.readable,
            most_len: self.most_len,
        })
    }
}

macro_rules! widened {
    ($($to:ident: $($method:ident $type:ty),*;)*) => {$($(
        #[inline]
        fn $method(self, value: $type) -> Written {
            self.$to(value.into())
        }
    )*)*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = ();
    type Error = DataError;
    type SerializeSeq = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    // An integer has one encoding whatever its width, so a value that went through `Value` gives
    // the same bytes as one that did not.
    widened! {
        serialize_u64: serialize_u8 u8, serialize_u16 u16, serialize_u32 u32;
        serialize_i64: serialize_i8 i8, serialize_i16 i16, serialize_i32 i32;
    }

    #[inline]
    fn serialize_u64(self, value: u64) -> Written {
        self.out.push(Leaf::U128 as u8);
        put_unsigned(self.out, value);
        Ok(())
    }

    #[inline]
    fn serialize_i64(self, value: i64) -> Written {
        if let Ok(value) = u64::try_from(value) {
            return self.serialize_u64(value);
        }
        self.out.push(Leaf::I128 as u8);
        put_signed(self.out, value);
        Ok(())
    }

    fn serialize_u128(self, value: u128) -> Written {
        self.leaf(Leaf::U128, &value)
    }

    fn serialize_i128(self, value: i128) -> Written {
        match u128::try_from(value) {
            Ok(value) => self.serialize_u128(value),
            Err(_) => self.leaf(Leaf::I128, &value),
        }
    }

    fn serialize_bool(self, value: bool) -> Written {
        self.leaf(Leaf::Bool, &value)
    }

    fn serialize_f32(self, value: f32) -> Written {
        self.leaf(Leaf::F32, &value)
    }

    fn serialize_f64(self, value: f64) -> Written {
        self.leaf(Leaf::F64, &value)
    }

    fn serialize_char(self, value: char) -> Written {
        self.leaf(Leaf::Char, &value)
    }

    fn serialize_str(self, value: &str) -> Written {
        self.leaf(Leaf::String, value)
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        self.out.push(self.bytes as u8);
        put_bytes(self.out, bytes);
        Ok(())
    }

    fn serialize_none(self) -> Written {
        self.out.extend([code::OPTION, 0]);
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        self.some()?.value(value)
    }

    fn serialize_unit(self) -> Written {
        self.leaf(Leaf::Unit, &())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Written {
        self.serialize_unit()
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Written {
        let bytes = if name == crate::id::SERDE_NAME { Leaf::Id } else { Leaf::Bytes };
        Self { bytes, ..self }.value(value)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, name: &'static str) -> Written {
        self.variant(name)?.serialize_unit()
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        value: &T,
    ) -> Written {
        self.variant(name)?.value(value).map_err(|error| error.in_field(name))
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Compound<'a>, DataError> {
        self.compound(code::LIST, len)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Compound<'a>, DataError> {
        self.compound(code::MAP, len)
    }

    fn serialize_tuple(self, len: usize) -> Result<Compound<'a>, DataError> {
        self.compound(code::LIST, Some(len))
    }

    fn serialize_tuple_struct(
        self,
        _: &'static str,
        len: usize,
    ) -> Result<Compound<'a>, DataError> {
        self.serialize_tuple(len)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Compound<'a>, DataError> {
        self.variant(name)?.serialize_tuple(len)
    }

    fn serialize_struct(self, _: &'static str, len: usize) -> Result<Compound<'a>, DataError> {
        self.compound(code::STRUCT, Some(len))
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Compound<'a>, DataError> {
        self.variant(name)?.compound(code::STRUCT, Some(len))
    }

    fn is_human_readable(&self) -> bool {
        self.readable
    }
}

/// The inside of a list, map or struct.
pub(super) struct Compound<'a> {
    out: &'a mut Vec<u8>,
    depth: Depth,
    count: Count,
    readable: bool,
    most_len: u64,
}

impl Compound<'_> {
    /// The writer for a map's key, which does not count as an item.
    #[inline]
    pub(super) fn key(&mut self) -> Writer<'_> {
        Writer { most_len: self.most_len, ..Writer::new(self.out, self.depth) }
            .readable(self.readable)
    }

    #[inline]
    pub(super) fn item(&mut self) -> Writer<'_> {
        self.count.actual += 1;
        self.key()
    }

    pub(super) fn field(&mut self, name: &str) -> Writer<'_> {
        put(self.out, name);
        self.item()
    }

    pub(super) fn finish(self) -> Written {
        self.count.end(self.out);
        Ok(())
    }
}

macro_rules! items {
    ($($trait:ident $method:ident { $($more:item)* })*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = DataError;

            $($more)*

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
                let index = self.count.actual;
                self.item().value(value).map_err(|error| error.in_item(index))
            }

            fn end(self) -> Written {
                self.finish()
            }
        }
    )*};
}

items! {
    SerializeSeq serialize_element {}
    SerializeTuple serialize_element {}
    SerializeTupleStruct serialize_field {}
    SerializeTupleVariant serialize_field {}
    SerializeMap serialize_value {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
            self.key().value(key)
        }
    }
}

macro_rules! structs {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = DataError;

            fn serialize_field<T>(&mut self, name: &'static str, value: &T) -> Written
            where
                T: Serialize + ?Sized,
            {
                self.field(name).value(value).map_err(|error| error.in_field(name))
            }

            fn end(self) -> Written {
                self.finish()
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);
