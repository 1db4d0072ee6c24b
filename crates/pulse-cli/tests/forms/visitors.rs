//! Hand-written impls, each with a visitor that takes one kind of value and refuses all others.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{EnumAccess, Error, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde::ser::{SerializeSeq, SerializeStruct};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::forms;
use super::trial::{kept, refused};

/// Defines `It`, which wraps a type, with what it writes, what it asks for, and its visitor.
macro_rules! by_hand {
    ($type:ty, |$it:ident, $to:ident| $write:expr, $ask:ident($($argument:expr),*), $($visit:tt)*) => {
        #[derive(Clone, Debug)]
        struct It($type);

        impl Serialize for It {
            fn serialize<S: Serializer>(&self, $to: S) -> Result<S::Ok, S::Error> {
                let $it = &self.0;
                $write
            }
        }

        impl<'de> Deserialize<'de> for It {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                from.$ask($($argument,)* ByHand).map(Self)
            }
        }

        struct ByHand;

        impl<'de> Visitor<'de> for ByHand {
            type Value = $type;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("one kind of value")
            }

            $($visit)*
        }
    };
}

/// A row for each visitor that is handed one plain value.
macro_rules! leaves {
    ($($name:ident: $type:ty = $value:expr, $ask:ident, $visit:ident($given:ty);)*) => {
        forms! {$(
            $name written {
                by_hand!($type, |it, to| it.serialize(to), $ask(),
                    fn $visit<E: Error>(self, given: $given) -> Result<$type, E> {
                        <$type>::try_from(given).map_err(E::custom)
                    }
                );
            } => kept(&[It($value)]);
        )*}
    };
}

leaves! {
    bool: bool = true, deserialize_bool, visit_bool(bool);
    i8: i8 = -1, deserialize_i8, visit_i8(i8);
    i16: i16 = -300, deserialize_i16, visit_i16(i16);
    i32: i32 = i32::MIN, deserialize_i32, visit_i32(i32);
    i64: i64 = 5, deserialize_i64, visit_i64(i64);
    i128: i128 = i128::MIN, deserialize_i128, visit_i128(i128);
    u8: u8 = 1, deserialize_u8, visit_u8(u8);
    u16: u16 = 300, deserialize_u16, visit_u16(u16);
    u32: u32 = u32::MAX, deserialize_u32, visit_u32(u32);
    u64: u64 = u64::MAX, deserialize_u64, visit_u64(u64);
    u128: u128 = u128::MAX, deserialize_u128, visit_u128(u128);
    f32: f32 = 0.1, deserialize_f32, visit_f32(f32);
    f64: f64 = 0.1, deserialize_f64, visit_f64(f64);
    char: char = 'é', deserialize_char, visit_char(char);
    str: String = "a".into(), deserialize_str, visit_str(&str);
    borrowed_str: String = "a".into(), deserialize_str, visit_borrowed_str(&'de str);
    string: String = "a".into(), deserialize_string, visit_str(&str);
    identifier: String = "a".into(), deserialize_identifier, visit_str(&str);
    any_number: u8 = 7, deserialize_any, visit_u64(u64);
    text_read_as_bytes: AsText = AsText(b"a".into()), deserialize_bytes, visit_bytes(&[u8]);
}

#[derive(Clone, Debug)]
struct AsText(Vec<u8>);

impl Serialize for AsText {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&String::from_utf8_lossy(&self.0))
    }
}

impl From<&[u8]> for AsText {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.into())
    }
}

fn write_point<S: Serializer>((x, y): &(u8, u8), to: S) -> Result<S::Ok, S::Error> {
    let mut fields = to.serialize_struct("Point", 2)?;
    fields.serialize_field("x", x)?;
    fields.serialize_field("y", y)?;
    fields.end()
}

fn read_pair<'de, A: SeqAccess<'de>>(mut items: A) -> Result<(u8, u8), A::Error> {
    let mut next = || items.next_element()?.ok_or_else(|| Error::custom("too short"));
    Ok((next()?, next()?))
}

fn read_all<'de, A: SeqAccess<'de>>(mut items: A) -> Result<Vec<u8>, A::Error> {
    std::iter::from_fn(|| items.next_element().transpose()).collect()
}

forms! {
    bytes written {
        by_hand!(Vec<u8>, |it, to| to.serialize_bytes(it), deserialize_byte_buf(),
            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> { Ok(bytes.into()) });
    } => kept(&[It(vec![0, 255])]);

    borrowed_bytes written {
        by_hand!(Vec<u8>, |it, to| to.serialize_bytes(it), deserialize_bytes(),
            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Vec<u8>, E> { Ok(bytes.into()) });
    } => kept(&[It(vec![0, 255])]);

    bytes_read_as_a_list written {
        by_hand!(Vec<u8>, |it, to| to.serialize_bytes(it), deserialize_seq(),
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<u8>, A::Error> { read_all(items) });
    } => kept(&[It(vec![0, 255])]);

    unit written {
        by_hand!((), |_it, to| to.serialize_unit_struct("It"), deserialize_unit_struct("It"),
            fn visit_unit<E>(self) -> Result<(), E> { Ok(()) });
    } => kept(&[It(())]);

    option written {
        by_hand!(Option<u8>, |it, to| it.serialize(to), deserialize_option(),
            fn visit_none<E>(self) -> Result<Option<u8>, E> { Ok(None) }
            fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Option<u8>, D::Error> {
                u8::deserialize(inner).map(Some)
            });
    } => kept(&[It(None), It(Some(1))]);

    newtype written {
        by_hand!(u8, |it, to| to.serialize_newtype_struct("It", it), deserialize_newtype_struct("It"),
            fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<u8, D::Error> {
                u8::deserialize(inner)
            });
    } => kept(&[It(1)]);

    newtype_that_takes_a_list_for_its_content written {
        by_hand!(Vec<u8>, |it, to| to.serialize_newtype_struct("It", it), deserialize_newtype_struct("It"),
            fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Vec<u8>, D::Error> {
                inner.deserialize_seq(self)
            }
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<u8>, A::Error> { read_all(items) });
    } => kept(&[It(vec![1]), It(vec![]), It(vec![2, 3])]);

    newtype_that_takes_a_tuple_for_its_content written {
        by_hand!((u8, u8), |it, to| to.serialize_newtype_struct("It", it), deserialize_newtype_struct("It"),
            fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<(u8, u8), D::Error> {
                inner.deserialize_tuple(2, self)
            }
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(u8, u8), A::Error> { read_pair(items) });
    } => kept(&[It((1, 2))]);

    list_of_unknown_length written {
        by_hand!(Vec<u8>,
            |it, to| {
                let mut items = to.serialize_seq(None)?;
                it.iter().try_for_each(|item| items.serialize_element(item))?;
                items.end()
            },
            deserialize_seq(),
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<u8>, A::Error> { read_all(items) });
    } => kept(&[It(vec![7; 200]), It(vec![])]);

    tuple written {
        by_hand!((u8, u8), |it, to| it.serialize(to), deserialize_tuple_struct("It", 2),
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(u8, u8), A::Error> { read_pair(items) });
    } => kept(&[It((1, 2))]);

    map written {
        by_hand!(BTreeMap<(u8, u8), u8>, |it, to| to.collect_map(it), deserialize_map(),
            fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| entries.next_entry().transpose()).collect()
            });
    } => kept(&[It([((1, 2), 3)].into())]);

    struct_by_name_alone written {
        by_hand!((u8, u8), |it, to| write_point(it, to), deserialize_struct("Point", &["x", "y"]),
            fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(u8, u8), A::Error> {
                let mut point = (0, 0);
                while let Some((name, number)) = entries.next_entry::<&str, u8>()? {
                    *(if name == "x" { &mut point.0 } else { &mut point.1 }) = number;
                }
                Ok(point)
            });
    } => kept(&[It((1, 2)), It((3, 4))]);

    struct_by_position_alone written {
        by_hand!((u8, u8), |it, to| write_point(it, to), deserialize_struct("Point", &["x", "y"]),
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(u8, u8), A::Error> { read_pair(items) });
    } => kept(&[It((1, 2))]);

    struct_read_as_a_tuple written {
        by_hand!((u8, u8), |it, to| write_point(it, to), deserialize_tuple(2),
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(u8, u8), A::Error> { read_pair(items) });
    } => kept(&[It((1, 2))]);

    tuple_read_as_a_struct written {
        by_hand!((u8, u8), |it, to| it.serialize(to), deserialize_struct("Point", &["x", "y"]),
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(u8, u8), A::Error> { read_pair(items) });
    } => kept(&[It((1, 2))]);

    enum_by_name written {
        by_hand!(Result<u8, u8>, |it, to| it.serialize(to), deserialize_enum("Result", &["Ok", "Err"]),
            fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<Self::Value, A::Error> {
                let (name, content) = data.variant::<&str>()?;
                content.newtype_variant().map(if name == "Ok" { Ok } else { Err })
            });
    } => kept(&[It(Err(1)), It(Ok(2))]);

    enum_by_index written {
        by_hand!(Result<u8, u8>, |it, to| it.serialize(to), deserialize_enum("Result", &["Ok", "Err"]),
            fn visit_enum<A: EnumAccess<'de>>(self, data: A) -> Result<Self::Value, A::Error> {
                let (index, content) = data.variant::<u32>()?;
                content.newtype_variant().map(if index == 0 { Ok } else { Err })
            });
    } => kept(&[It(Err(1)), It(Ok(2))]);

    variant_read_as_text derived { enum Side { Left, Right } } written {
        by_hand!(Side, |it, to| it.serialize(to), deserialize_str(),
            fn visit_str<E>(self, name: &str) -> Result<Side, E> {
                Ok(if name == "Left" { Side::Left } else { Side::Right })
            });
    } => kept(&[It(Side::Left), It(Side::Right)]);

    text_and_a_map_read_as_variants written {
        #[derive(Clone, Debug, Deserialize)]
        enum It { Idle, Wait(u8) }
        impl Serialize for It {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                match self {
                    Self::Idle => to.serialize_str("Idle"),
                    Self::Wait(turns) => to.collect_map([("Wait", turns)]),
                }
            }
        }
    } => kept(&[It::Idle, It::Wait(2)]);

    any_of_several_kinds written {
        by_hand!(Option<u64>,
            |it, to| match it { Some(count) => to.serialize_u64(*count), None => to.serialize_str("all") },
            deserialize_any(),
            fn visit_u64<E>(self, count: u64) -> Result<Option<u64>, E> { Ok(Some(count)) }
            fn visit_str<E>(self, _: &str) -> Result<Option<u64>, E> { Ok(None) });
    } => kept(&[It(Some(1)), It(None)]);

    ignored_any derived { struct It { #[serde(deserialize_with = "ignore")] old: Vec<u8>, a: u8 } } written {
        fn ignore<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
            IgnoredAny::deserialize(from).map(|_| vec![1, 2])
        }
    } => kept(&[It { old: vec![1, 2], a: 3 }]);

    a_visitor_of_the_wrong_kind written {
        by_hand!(u8, |it, to| it.serialize(to), deserialize_u8(),
            fn visit_bool<E>(self, flag: bool) -> Result<u8, E> { Ok(flag.into()) });
    } => refused(It(7), "expects one kind of value");

    a_writer_that_fails written {
        by_hand!(u8, |_it, _to| Err(serde::ser::Error::custom("the lock is poisoned")), deserialize_u8(),);
    } => refused(It(7), "the lock is poisoned. The type's `Serialize` refuses");
}
