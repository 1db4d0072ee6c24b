//! Telling whether two values would be saved alike, with no `PartialEq`.

use std::any::type_name;
use std::cell::Cell;

use serde::Serialize;
use serde::ser::{self, Serializer};

use crate::codec::number_lists::{fixed_width, put_fixed_items};

/// Whether two values hold the same in all that is saved of them. Maps and sets count as alike only
/// if they are in the same order, and a value that cannot be serialized is like no other.
pub fn are_saved_alike<T: Serialize>(one: &T, other: &T) -> bool {
    /// A buffer that a large value has grown is not worth keeping.
    const MOST_KEPT: usize = 4096;
    thread_local!(static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

    let mut transcript = Transcript { bytes: BUFFER.take(), matched: None };
    let is_written = other.serialize(&mut transcript).is_ok();
    transcript.matched = Some(0);
    let are_alike = is_written
        && one.serialize(&mut transcript).is_ok()
        && transcript.matched == Some(transcript.bytes.len());
    transcript.bytes.clear();
    transcript.bytes.shrink_to(MOST_KEPT);
    BUFFER.set(transcript.bytes);
    are_alike
}

/// Every call that a value makes to its serializer. postcard's bytes would not do: they are the same
/// for two values that skip different fields.
struct Transcript {
    bytes: Vec<u8>,
    /// It is there for the second value, which is not written but compared, and stopped by an error
    /// at its first difference. This many bytes have matched so far.
    matched: Option<usize>,
}

type Written<T = ()> = Result<T, std::fmt::Error>;

#[repr(u8)]
enum Call {
    Bool,
    Signed,
    Unsigned,
    Float,
    Text,
    Bytes,
    None,
    Some,
    Unit,
    Variant,
    List,
    Numbers,
    Map,
    End,
}

impl Transcript {
    #[inline(always)]
    fn put(&mut self, piece: &[u8]) -> Written {
        match &mut self.matched {
            None => self.bytes.extend_from_slice(piece),
            Some(matched) if self.bytes[*matched..].starts_with(piece) => *matched += piece.len(),
            Some(_) => return Err(std::fmt::Error),
        }
        Ok(())
    }

    #[inline(always)]
    fn note(&mut self, call: Call, bytes: &[u8]) -> Written {
        self.put(&[call as u8, bytes.len() as u8])?;
        self.put(bytes)
    }

    #[inline]
    fn note_long(&mut self, call: Call, bytes: &[u8]) -> Written {
        self.note(call, &bytes.len().to_le_bytes())?;
        self.put(bytes)
    }

    #[inline]
    fn begin(&mut self, call: Call) -> Written<&mut Self> {
        self.note(call, &[])?;
        Ok(self)
    }
}

macro_rules! numbers {
    ($($method:ident($type:ty) as $call:ident,)*) => {$(
        #[inline]
        fn $method(self, number: $type) -> Written {
            self.note(Call::$call, &number.to_le_bytes())
        }
    )*};
}

impl Serializer for &mut Transcript {
    type Ok = ();
    type Error = std::fmt::Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    numbers! {
        serialize_i8(i8) as Signed,
        serialize_i16(i16) as Signed,
        serialize_i32(i32) as Signed,
        serialize_i64(i64) as Signed,
        serialize_i128(i128) as Signed,
        serialize_u8(u8) as Unsigned,
        serialize_u16(u16) as Unsigned,
        serialize_u32(u32) as Unsigned,
        serialize_u64(u64) as Unsigned,
        serialize_u128(u128) as Unsigned,
        serialize_f32(f32) as Float,
        serialize_f64(f64) as Float,
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_bool(self, value: bool) -> Written {
        self.note(Call::Bool, &[u8::from(value)])
    }

    fn serialize_char(self, value: char) -> Written {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Written {
        self.note_long(Call::Text, text.as_bytes())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        self.note_long(Call::Bytes, bytes)
    }

    fn serialize_none(self) -> Written {
        self.note(Call::None, &[])
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self.begin(Call::Some)?)
    }

    fn serialize_unit(self) -> Written {
        self.note(Call::Unit, &[])
    }

    fn serialize_unit_struct(self, _: &str) -> Written {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Written {
        self.note_long(Call::Variant, variant.as_bytes())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Written {
        self.note_long(Call::Variant, variant.as_bytes())?;
        value.serialize(self)
    }

    fn serialize_seq(self, _: Option<usize>) -> Written<Self> {
        self.begin(Call::List)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Written {
        /// A shorter list is noted faster item by item.
        const LONG: usize = 32;
        let items = items.into_iter();
        if fixed_width::<I::Item>() > 0 && items.size_hint().0 >= LONG {
            self.note_long(Call::Numbers, type_name::<I::Item>().as_bytes())?;
            let mut numbers = Vec::new();
            put_fixed_items(&mut numbers, items);
            return self.note_long(Call::Numbers, &numbers);
        }
        self.begin(Call::List)?;
        for item in items {
            item.serialize(&mut *self)?;
        }
        self.note(Call::End, &[])
    }

    fn serialize_tuple(self, _: usize) -> Written<Self> {
        self.begin(Call::List)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Written<Self> {
        self.begin(Call::List)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &str, _: usize) -> Written<Self> {
        self.note_long(Call::Variant, variant.as_bytes())?;
        self.begin(Call::List)
    }

    fn serialize_map(self, _: Option<usize>) -> Written<Self> {
        self.begin(Call::Map)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Written<Self> {
        self.begin(Call::Map)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &str, _: usize) -> Written<Self> {
        self.note_long(Call::Variant, variant.as_bytes())?;
        self.begin(Call::Map)
    }
}

macro_rules! compounds {
    ($($trait:ident { $($method:ident($($name:ident)?))* })*) => {$(
        impl ser::$trait for &mut Transcript {
            type Ok = ();
            type Error = std::fmt::Error;

            $(
                #[inline]
                fn $method<T: Serialize + ?Sized>(&mut self, $($name: &str,)? value: &T) -> Written {
                    $(self.note_long(Call::Text, $name.as_bytes())?;)?
                    value.serialize(&mut **self)
                }
            )*

            fn end(self) -> Written {
                self.note(Call::End, &[])
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(name) }
    SerializeStructVariant { serialize_field(name) }
}
