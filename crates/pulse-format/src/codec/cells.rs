//! Finds the locks, atomics and cells in what is saved of a value. They change through a shared
//! reference, which no engine's change detection sees.
//!
//! Stable Rust cannot ask a type whether it has any, but serde shows the type of each field and item.

use std::any::type_name;
use std::fmt::Error as Stop;

use serde::Serialize;
use serde::ser::{self, Serializer};

/// Parts of the paths of such types, in the standard library and in the crates that games use.
const CELLS: [&str; 7] =
    ["Mutex<", "RwLock<", "::atomic::", "::cell::", "AtomicCell<", "ArcSwap", "DashMap<"];

pub(super) fn holds_a_cell<T: Serialize>(value: &T) -> bool {
    Search.look_into(value).is_err()
}

/// It ends with an error at the first find.
struct Search;

type Searched<T = ()> = Result<T, Stop>;

impl Search {
    fn look_into<T: Serialize + ?Sized>(self, value: &T) -> Searched {
        if CELLS.iter().any(|cell| type_name::<T>().contains(cell)) {
            return Err(Stop);
        }
        value.serialize(self)
    }
}

macro_rules! give {
    ($result:ty = $value:expr; $($method:ident($($argument:ty),*))*) => {$(
        fn $method(self, $(_: $argument),*) -> Searched<$result> {
            Ok($value)
        }
    )*};
}

impl Serializer for Search {
    type Ok = ();
    type Error = Stop;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    give! { () = ();
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128) serialize_f32(f32) serialize_f64(f64)
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_none() serialize_unit() serialize_unit_struct(&str)
        serialize_unit_variant(&str, u32, &str)
    }

    give! { Self = Self;
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_tuple_struct(&str, usize) serialize_tuple_variant(&str, u32, &str, usize)
        serialize_struct(&str, usize) serialize_struct_variant(&str, u32, &str, usize)
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Searched {
        self.look_into(value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Searched {
        self.look_into(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        _: &str,
        value: &T,
    ) -> Searched {
        self.look_into(value)
    }
}

macro_rules! compounds {
    ($($trait:ident { $($method:ident($($name:ty)?))* })*) => {$(
        impl ser::$trait for Search {
            type Ok = ();
            type Error = Stop;

            $(
                fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Searched {
                    Search.look_into(value)
                }
            )*

            fn end(self) -> Searched {
                Ok(())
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
    SerializeStruct { serialize_field(&str) }
    SerializeStructVariant { serialize_field(&str) }
}
