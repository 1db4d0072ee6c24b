//! Lists whose Rust type says that they hold plain numbers, such as a height map.
//!
//! serde's own code writes and reads such items, and does the same for each. So one check against
//! the shape holds for all of them. The tests of types here are decided at compile time.

use std::any::type_name;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::mem::needs_drop;

use serde::Serialize;
use serde::de::{Deserialize, DeserializeSeed, SeqAccess, Visitor};

use super::footprint::{Footprint, Storage};
use super::type_match::is_one_of;
use super::wire::{Input, put};
use crate::DataError;
use crate::shape::Leaf;

/// The number of bytes that an item of this type always takes, or 0 if that is not known.
/// Collections hand their items to serde by reference.
#[inline(always)]
pub(crate) fn fixed_width<Item>() -> usize {
    macro_rules! size_if_one_of {
        ($($type:ty),*) => {$(
            if typeid::of::<Item>() == typeid::of::<&$type>() {
                return size_of::<$type>();
            }
        )*};
    }
    size_if_one_of!(u8, i8, bool, f32, f64);
    size_if_one_of!([f32; 2], [f32; 3], [f32; 4], [f64; 2], [f64; 3]);
    size_if_one_of!([u8; 2], [u8; 3], [u8; 4], [u8; 8], [u8; 16], [u8; 32]);
    0
}

/// Whether a type is a number, or one of the usual arrays of them.
#[inline(always)]
pub(crate) fn is_numbers<T>() -> bool {
    fixed_width::<&T>() > 0 || is_one_of!(T; u16, u32, u64, u128, usize, i16, i32, i64, i128, isize)
}

/// Fills `place` with a value that is known to take just that many bytes.
#[inline(always)]
pub(super) fn put_fixed<T: Serialize + ?Sized>(place: &mut [u8], value: &T) {
    let written = postcard::to_slice(value, place);
    debug_assert!(written.is_ok(), "the width of the type is wrong");
}

/// Appends items that have a [`fixed_width`], and gives their number.
#[inline(never)]
pub(crate) fn put_fixed_items<I>(out: &mut Vec<u8>, mut items: I) -> usize
where
    I: Iterator<Item: Serialize>,
{
    /// Room is zeroed and then filled. In blocks of this size, it stays in the cache between the two.
    const BLOCK: usize = 16 << 10;

    let width = fixed_width::<I::Item>();
    if width == 0 {
        return 0;
    }
    reserve_for(out, items.size_hint().0, width);
    let mut count = 0;
    loop {
        let room = items.size_hint().0.min(BLOCK / width);
        let start = out.len();
        out.resize(start + room * width, 0);
        let filled = fill(&mut out[start..], &mut items);
        out.truncate(start + filled * width);
        count += filled;
        if filled < room {
            return count;
        }
        // The hint may be too low, so only the iterator can say that it has ended.
        let Some(item) = items.next() else { return count };
        put(out, &item);
        count += 1;
    }
}

/// As an argument, `block` is known not to overlap the items, so that this loop can be vectorized.
#[inline(never)]
fn fill<I: Iterator<Item: Serialize>>(block: &mut [u8], items: &mut I) -> usize {
    let mut filled = 0;
    for place in block.chunks_exact_mut(fixed_width::<I::Item>()) {
        let Some(item) = items.next() else { break };
        put_fixed(place, &item);
        filled += 1;
    }
    filled
}

/// Makes room for `len` items, so that a long list is not moved again and again as it grows.
pub(super) fn reserve_for(out: &mut Vec<u8>, len: usize, width: usize) {
    const MOST: usize = 256 << 20;
    // The length is only what an iterator has claimed, so to be refused is no error.
    let _ = out.try_reserve(len.saturating_mul(width).min(MOST));
}

/// If `V` is serde's own visitor for a `Vec` or a `VecDeque` of numbers, the leaf of an item. A boxed
/// slice is read as a `Vec`.
#[inline(always)]
pub(super) fn item_of<'de, V: Visitor<'de>>() -> Option<Leaf> {
    let list = typeid::of::<V::Value>();
    macro_rules! leaf_if_one_of {
        ($($type:ty => $leaf:ident),*) => {$(
            if list == typeid::of::<Vec<$type>>() || list == typeid::of::<VecDeque<$type>>() {
                return type_name::<V>().starts_with("serde_core::").then_some(Leaf::$leaf);
            }
        )*};
    }
    leaf_if_one_of!(u8 => U8, u16 => U16, u32 => U32, u64 => U64, u128 => U128);
    leaf_if_one_of!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, i128 => I128);
    leaf_if_one_of!(f32 => F32, f64 => F64, bool => Bool);
    None
}

/// Stored numbers, which are known to be what the visitor will ask for.
///
/// It has a copy of the input, which can stay in registers, and gives that back when it stops.
pub(super) struct Numbers<'r, 'de> {
    input: Input<'de>,
    origin: &'r mut Input<'de>,
    left: usize,
    len: usize,
}

impl<'de> Numbers<'_, 'de> {
    /// Reads `len` items of the leaf that [`item_of`] gives for `V`.
    #[inline]
    pub(super) fn visit<V: Visitor<'de>>(
        origin: &mut Input<'de>,
        footprint: &mut Footprint,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, DataError> {
        let storage = Storage::of::<V::Value>();
        match item_of::<V>() {
            _ if len == 0 => {}
            Some(Leaf::U8 | Leaf::I8 | Leaf::Bool) => footprint.add_items::<u8>(len, storage)?,
            Some(Leaf::U16 | Leaf::I16) => footprint.add_items::<u16>(len, storage)?,
            Some(Leaf::U32 | Leaf::I32 | Leaf::F32) => footprint.add_items::<u32>(len, storage)?,
            Some(Leaf::U64 | Leaf::I64 | Leaf::F64) => footprint.add_items::<u64>(len, storage)?,
            _ => footprint.add_items::<u128>(len, storage)?,
        }
        visitor.visit_seq(Numbers { input: origin.clone(), origin, left: len, len })
    }
}

impl<'de> SeqAccess<'de> for Numbers<'_, 'de> {
    type Error = DataError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        _: S,
    ) -> Result<Option<S::Value>, DataError> {
        Err(DataError::malformed("a list of numbers was asked for something else"))
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, DataError> {
        // This is compiled for the items of every list. Most can be spared a copy of postcard.
        if const { needs_drop::<T>() || size_of::<T>() > size_of::<u128>() } {
            return self.next_element_seed(PhantomData);
        }
        if self.left == 0 {
            *self.origin = self.input.clone();
            return Ok(None);
        }
        match self.input.take() {
            Ok(number) => {
                self.left -= 1;
                Ok(Some(number))
            }
            Err(error) => {
                *self.origin = self.input.clone();
                Err(error.in_item(self.len - self.left))
            }
        }
    }

    #[inline(always)]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left.min(self.input.0.len()))
    }
}
