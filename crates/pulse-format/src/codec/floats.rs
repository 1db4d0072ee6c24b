//! A short way for arrays of `f32`. Poses are made of them, and so is most of a typical save.

use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, SeqAccess, Visitor};

/// The length of a `T` that is such an array, or 0. It is known at compile time.
#[inline(always)]
pub(super) fn len_of<T: ?Sized>() -> usize {
    match typeid::of::<T>() {
        it if it == typeid::of::<[f32; 2]>() => 2,
        it if it == typeid::of::<[f32; 3]>() => 3,
        it if it == typeid::of::<[f32; 4]>() => 4,
        _ => 0,
    }
}

/// Stored floats, which are known to be what the type will ask for.
pub(super) struct Floats<'a, E>(&'a [[u8; 4]], PhantomData<E>);

impl<'a, E> Floats<'a, E> {
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0, PhantomData)
    }
}

impl<'de, E: de::Error> Deserializer<'de> for Floats<'_, E> {
    type Error = E;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        visitor.visit_seq(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl<'de, E: de::Error> SeqAccess<'de> for Floats<'_, E> {
    type Error = E;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, E> {
        let float = self.0.split_off_first().map(|bytes| f32::from_le_bytes(*bytes));
        float.map(|float| seed.deserialize(float.into_deserializer())).transpose()
    }
}
