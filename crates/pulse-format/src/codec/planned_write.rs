//! The serializer that follows a [plan](super::plan).
//!
//! Where it succeeds, the [usual one](super::shaped) would have written the same bytes and have
//! learnt nothing new about the shape.

use serde::ser::{self, Serialize};

use super::floats;
use super::number_lists::{fixed_width, put_fixed, put_fixed_items};
use super::plan::{MIN_PLANNED_LEN, Plan, Step, Surprise, expect};
use super::shaped::Sink;
use super::tracer::Form;
use super::wire::{Count, exact_len, put, put_bytes, put_signed, put_unsigned, put_varint};
use crate::shape::Leaf;

type Written<T = ()> = Result<T, Surprise>;

impl Sink {
    /// Appends a value if it follows the plan. Otherwise it returns `false`, with the sink as it was.
    #[inline(always)]
    pub(super) fn write_planned<T: Serialize>(&mut self, plan: &mut Plan, value: &T) -> bool {
        let start = self.out.len();
        let free_values = self.free_values;
        let is_written = plan.follow(|step| Writer { sink: self, step }.value(value)).is_ok();
        if !is_written {
            self.out.truncate(start);
            self.free_values = free_values;
            self.in_id = false;
        }
        is_written
    }
}

struct Writer<'a> {
    sink: &'a mut Sink,
    step: &'a Step,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    fn value<T: Serialize + ?Sized>(self, value: &T) -> Written {
        let floats = floats::len_of::<T>();
        if floats > 0 && self.step.floats == floats {
            let mut bytes = [0; 16];
            let bytes = &mut bytes[..floats * 4];
            put_fixed(bytes, value);
            self.sink.out.extend_from_slice(bytes);
            self.sink.free_values += 1;
            return Ok(());
        }
        value.serialize(self)
    }

    /// Checks that this leaf is due, and gives the place to write it.
    #[inline(always)]
    fn leaf(self, leaf: Leaf) -> Written<&'a mut Vec<u8>> {
        expect(self.step.form == Form::Leaf(leaf))?;
        Ok(&mut self.sink.out)
    }

    /// Writes the index of a variant, and gives the writer of its content.
    #[inline(always)]
    fn variant(self, index: u32, name: Name) -> Written<Self> {
        let step = self.step.inside.get(index as usize).ok_or_else(Surprise::new)?;
        expect(self.step.form == Form::Enum && step.is_named(name))?;
        put_varint(&mut self.sink.out, index as usize);
        Ok(Self { step, ..self })
    }

    /// As one call with different arguments, the arms of an enum become a table and not a branch
    /// that is mispredicted.
    #[inline(never)]
    fn unit_variant(self, index: u32, name: Name) -> Written {
        ser::Serializer::serialize_unit(self.variant(index, name)?)
    }

    #[inline(always)]
    fn fixed(self, form: Form, len: usize) -> Written<Fixed<'a>> {
        let steps = self.step.open(form, len)?;
        self.sink.free_values += 1;
        Ok(Fixed { sink: self.sink, steps })
    }

    #[inline(always)]
    fn counted(self, form: Form, steps: usize, len: Option<usize>) -> Written<Counted<'a>> {
        let steps = self.step.open(form, steps)?;
        let count = Count::begin(&mut self.sink.out, len);
        Ok(Counted { sink: self.sink, key: &steps[0], item: &steps[steps.len() - 1], count })
    }
}

macro_rules! leaves {
    ($($method:ident($value:ident: $type:ty) as $leaf:ident => $put:ident($argument:expr),)*) => {$(
        #[inline(always)]
        fn $method(self, $value: $type) -> Written {
            $put(self.leaf(Leaf::$leaf)?, $argument);
            Ok(())
        }
    )*};
}

type Name = &'static str;

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = ();
    type Error = Surprise;
    type SerializeSeq = Counted<'a>;
    type SerializeMap = Counted<'a>;
    type SerializeTuple = Fixed<'a>;
    type SerializeTupleStruct = Fixed<'a>;
    type SerializeTupleVariant = Fixed<'a>;
    type SerializeStruct = Fixed<'a>;
    type SerializeStructVariant = Fixed<'a>;

    leaves! {
        serialize_bool(value: bool) as Bool => put(&value),
        serialize_char(value: char) as Char => put(&value),
        serialize_str(value: &str) as String => put_bytes(value.as_bytes()),
        serialize_u8(value: u8) as U8 => put(&value),
        serialize_u16(value: u16) as U16 => put_unsigned(value.into()),
        serialize_u32(value: u32) as U32 => put_unsigned(value.into()),
        serialize_u64(value: u64) as U64 => put_unsigned(value),
        serialize_u128(value: u128) as U128 => put(&value),
        serialize_i8(value: i8) as I8 => put(&value),
        serialize_i16(value: i16) as I16 => put_signed(value.into()),
        serialize_i32(value: i32) as I32 => put_signed(value.into()),
        serialize_i64(value: i64) as I64 => put_signed(value),
        serialize_i128(value: i128) as I128 => put(&value),
        serialize_f32(value: f32) as F32 => put(&value),
        serialize_f64(value: f64) as F64 => put(&value),
    }

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        let leaf = if std::mem::take(&mut self.sink.in_id) { Leaf::Id } else { Leaf::Bytes };
        put_bytes(self.leaf(leaf)?, bytes);
        Ok(())
    }

    #[inline(always)]
    fn serialize_none(self) -> Written {
        expect(self.step.form == Form::Option)?;
        self.sink.out.push(0);
        Ok(())
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        let step = &self.step.open(Form::Option, 1)?[0];
        self.sink.out.push(1);
        Self { step, ..self }.value(value)
    }

    #[inline(always)]
    fn serialize_unit(self) -> Written {
        self.sink.free_values += 1;
        expect(self.step.form == Form::Leaf(Leaf::Unit))
    }

    #[inline(always)]
    fn serialize_unit_struct(self, _: Name) -> Written {
        self.serialize_unit()
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Written {
        self.sink.in_id = name == crate::id::SERDE_NAME;
        self.value(value)
    }

    #[inline(always)]
    fn serialize_unit_variant(self, _: Name, index: u32, name: Name) -> Written {
        self.unit_variant(index, name)
    }

    #[inline(always)]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        index: u32,
        name: Name,
        value: &T,
    ) -> Written {
        self.variant(index, name)?.value(value)
    }

    #[inline(always)]
    fn serialize_seq(self, len: Option<usize>) -> Written<Counted<'a>> {
        self.counted(Form::List, 1, len)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Written {
        let mut items = items.into_iter();
        let len = exact_len(&items);
        let mut list = self.serialize_seq(len)?;
        if fixed_width::<I::Item>() > 0 && len >= Some(MIN_PLANNED_LEN) {
            // The items have one type, and that is written alike every time.
            if let Some(first) = items.next() {
                let free_values_before = list.sink.free_values;
                ser::SerializeSeq::serialize_element(&mut list, &first)?;
                let free_values_of_each = list.sink.free_values - free_values_before;
                let others = put_fixed_items(&mut list.sink.out, items);
                list.sink.free_values += others * free_values_of_each;
                list.count.actual += others;
            }
        } else {
            for item in items {
                ser::SerializeSeq::serialize_element(&mut list, &item)?;
            }
        }
        list.finish()
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Written<Counted<'a>> {
        self.counted(Form::Map, 2, len)
    }

    #[inline(always)]
    fn serialize_tuple(self, len: usize) -> Written<Fixed<'a>> {
        self.fixed(Form::Tuple, len)
    }

    #[inline(always)]
    fn serialize_tuple_struct(self, _: Name, len: usize) -> Written<Fixed<'a>> {
        self.fixed(Form::Tuple, len)
    }

    #[inline(always)]
    fn serialize_tuple_variant(
        self,
        _: Name,
        index: u32,
        name: Name,
        len: usize,
    ) -> Written<Fixed<'a>> {
        self.variant(index, name)?.fixed(Form::Tuple, len)
    }

    #[inline(always)]
    fn serialize_struct(self, _: Name, len: usize) -> Written<Fixed<'a>> {
        self.fixed(Form::Struct, len)
    }

    #[inline(always)]
    fn serialize_struct_variant(
        self,
        _: Name,
        index: u32,
        name: Name,
        len: usize,
    ) -> Written<Fixed<'a>> {
        self.variant(index, name)?.fixed(Form::Struct, len)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The items of a list or the entries of a map.
struct Counted<'a> {
    sink: &'a mut Sink,
    /// The step of a map's keys. A list does not use it.
    key: &'a Step,
    /// The step of an item, or of the value under a key.
    item: &'a Step,
    count: Count,
}

impl Counted<'_> {
    #[inline(always)]
    fn finish(self) -> Written {
        self.count.end(&mut self.sink.out);
        Ok(())
    }
}

impl ser::SerializeSeq for Counted<'_> {
    type Ok = ();
    type Error = Surprise;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        self.count.actual += 1;
        Writer { sink: self.sink, step: self.item }.value(value)
    }

    #[inline(always)]
    fn end(self) -> Written {
        self.finish()
    }
}

impl ser::SerializeMap for Counted<'_> {
    type Ok = ();
    type Error = Surprise;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        Writer { sink: self.sink, step: self.key }.value(key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        ser::SerializeSeq::serialize_element(self, value)
    }

    #[inline]
    fn end(self) -> Written {
        self.finish()
    }
}

/// The items of a tuple or the fields of a struct.
struct Fixed<'a> {
    sink: &'a mut Sink,
    /// Those that are still to come.
    steps: &'a [Step],
}

macro_rules! fixed {
    ($($trait:ident $method:ident($($name:ident)?),)*) => {$(
        impl ser::$trait for Fixed<'_> {
            type Ok = ();
            type Error = Surprise;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? value: &T) -> Written {
                let step = self.steps.split_off_first().ok_or_else(Surprise::new)?;
                $(expect(step.is_named($name))?;)?
                Writer { sink: self.sink, step }.value(value)
            }

            #[inline(always)]
            fn end(self) -> Written {
                expect(self.steps.is_empty())
            }
        }
    )*};
}

fixed! {
    SerializeTuple serialize_element(),
    SerializeTupleStruct serialize_field(),
    SerializeTupleVariant serialize_field(),
    SerializeStruct serialize_field(name),
    SerializeStructVariant serialize_field(name),
}
