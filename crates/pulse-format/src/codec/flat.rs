//! A short way to read the items of a long list, such as the tiles of a map.
//!
//! An item is flat if it is made of numbers, options and enums with no content. Its shape is then
//! one row of steps, and each call of the type's `Deserialize` is checked against the next of them.
//! This converts nothing and explains nothing: at the first surprise it gives up, and the item is
//! read again by the usual [`Reader`].

use std::fmt;

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};

use super::depth::Depth;
use super::notes::Notes;
use super::read::Reader;
use super::source::Source;
use super::wire::Input;
use crate::DataError;
use crate::shape::{Leaf, Node, NodeId, Variant};

/// This also bounds the work for one byte, so the values that take no bytes need no counting.
const MOST_STEPS: usize = 128;

#[derive(Clone, Copy)]
enum Step<'de> {
    Leaf(Leaf),
    /// The number of steps of its content.
    Option(usize),
    Tuple(usize),
    /// The address and the length of the type's list of fields, which equals the stored one.
    Struct(usize, usize),
    Enum(&'de [Variant]),
    /// The content of an option that was always `None`.
    Hole,
}

pub(super) struct Plan<'de>(Vec<Step<'de>>);

impl<'de> Plan<'de> {
    /// The plan for the value that `reader` stands at, if that is flat.
    pub(super) fn at(reader: &Reader<'_, '_, 'de>) -> Option<Self> {
        let mut plan = Self(Vec::new());
        plan.add(reader.source, reader.spot.node(), reader.spot.depth())?;
        let takes_bytes = |step: &Step<'_>| !matches!(step, Step::Tuple(_) | Step::Struct(..));
        plan.0.iter().any(takes_bytes).then_some(plan)
    }

    fn add(&mut self, source: &Source<'_, 'de>, node: NodeId, depth: Depth) -> Option<()> {
        let at = self.0.len();
        if at == MOST_STEPS {
            return None;
        }
        match &source.cursor.nodes[node as usize] {
            Node::Leaf(Leaf::Unit) | Node::List(_) | Node::Map(..) | Node::Any => return None,
            Node::Leaf(leaf) => self.0.push(Step::Leaf(*leaf)),
            Node::Hole => self.0.push(Step::Hole),
            Node::Option(inner) => {
                self.0.push(Step::Option(0));
                self.add(source, *inner, depth.enter_option().ok()?)?;
                self.0[at] = Step::Option(self.0.len() - at - 1);
            }
            Node::Tuple(items) => {
                let depth = depth.enter().ok()?;
                self.0.push(Step::Tuple(items.len()));
                items.iter().try_for_each(|item| self.add(source, *item, depth))?;
            }
            Node::Struct(fields) => {
                let depth = depth.enter().ok()?;
                self.0.push(Step::Struct(source.notes.fields_equal_to(node), fields.len()));
                fields.iter().try_for_each(|field| self.add(source, field.node, depth))?;
            }
            Node::Enum(variants) => {
                depth.enter().ok()?;
                if !source.notes.has_only_unit_variants(node) {
                    return None;
                }
                self.0.push(Step::Enum(variants));
            }
        }
        Some(())
    }

    /// Reads one item, or gives `None` and leaves it unread.
    #[inline(always)]
    pub(super) fn read<T: Deserialize<'de>>(&self, source: &mut Source<'_, 'de>) -> Option<T> {
        let bytes = source.cursor.input.0;
        let mut flat = Flat { input: Input(bytes), steps: &self.0, notes: source.notes };
        let item = flat.feed(std::marker::PhantomData).ok()?;
        if !flat.steps.is_empty() {
            return None;
        }
        source.cursor.input.0 = &bytes[bytes.len() - flat.input.0.len()..];
        Some(item)
    }
}

/// Anything that the plan does not foresee.
#[derive(Debug, thiserror::Error)]
#[error("the item does not follow the plan")]
struct Surprise;

impl de::Error for Surprise {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

type Read<T> = Result<T, Surprise>;

struct Flat<'a, 'de> {
    input: Input<'de>,
    /// Those that are still to come.
    steps: &'a [Step<'de>],
    notes: &'a Notes,
}

impl<'de> Flat<'_, 'de> {
    /// No call gets past a hole, so the item fails even if its type swallows this error.
    #[inline(always)]
    fn give_up<T>(&mut self) -> Read<T> {
        self.steps = &[Step::Hole];
        Err(Surprise)
    }

    /// Takes the next step, if `fits` makes something of it.
    #[inline(always)]
    fn step<T>(&mut self, fits: impl FnOnce(Step<'de>) -> Option<T>) -> Read<T> {
        match self.steps.split_off_first().and_then(|step| fits(*step)) {
            Some(found) => Ok(found),
            None => self.give_up(),
        }
    }

    #[inline(always)]
    fn take<T>(&mut self, take: impl FnOnce(&mut Input<'de>) -> Result<T, DataError>) -> Read<T> {
        take(&mut self.input).or_else(|_| self.give_up())
    }

    #[inline(always)]
    fn refuse_watched<T>(&mut self) -> Read<()> {
        if self.notes.watches_type::<T>() { self.give_up() } else { Ok(()) }
    }

    #[inline(always)]
    fn feed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        self.refuse_watched::<S::Value>()?;
        seed.deserialize(self)
    }

    #[inline(always)]
    fn visit_items<V: Visitor<'de>>(&mut self, len: usize, visitor: V) -> Read<V::Value> {
        self.refuse_watched::<V::Value>()?;
        let mut left = len;
        match visitor.visit_seq(Items { flat: self, left: &mut left }) {
            Ok(value) if left == 0 => Ok(value),
            _ => self.give_up(),
        }
    }
}

macro_rules! leaves {
    ($($method:ident $visit:ident $leaf:ident $take:ident,)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            self.step(|step| matches!(step, Step::Leaf(Leaf::$leaf)).then_some(()))?;
            visitor.$visit(self.take(Input::$take)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Flat<'_, 'de> {
    type Error = Surprise;

    leaves! {
        deserialize_bool visit_bool Bool take,
        deserialize_u8 visit_u8 U8 take,
        deserialize_u16 visit_u16 U16 varint,
        deserialize_u32 visit_u32 U32 varint,
        deserialize_u64 visit_u64 U64 varint,
        deserialize_i8 visit_i8 I8 take,
        deserialize_i16 visit_i16 I16 take,
        deserialize_i32 visit_i32 I32 take,
        deserialize_i64 visit_i64 I64 take,
        deserialize_f32 visit_f32 F32 take,
        deserialize_f64 visit_f64 F64 take,
    }

    serde::forward_to_deserialize_any! {
        i128 u128 char str string bytes byte_buf unit unit_struct seq map identifier ignored_any
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Read<V::Value> {
        self.give_up()
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.refuse_watched::<V::Value>()?;
        let len = self.step(|step| if let Step::Option(len) = step { Some(len) } else { None })?;
        if self.take(Input::take)? {
            return visitor.visit_some(self);
        }
        self.steps = &self.steps[len..];
        visitor.visit_none()
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Read<V::Value> {
        if !self.notes.passes(typeid::of::<V>()) {
            return self.give_up();
        }
        visitor.visit_newtype_struct(self)
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Read<V::Value> {
        self.step(|step| matches!(step, Step::Tuple(stored) if stored == len).then_some(()))?;
        self.visit_items(len, visitor)
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Read<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        let wanted = (known.as_ptr().addr(), known.len());
        self.step(|step| {
            matches!(step, Step::Struct(at, len) if (at, len) == wanted).then_some(())
        })?;
        self.visit_items(known.len(), visitor)
    }

    #[inline(always)]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.refuse_watched::<V::Value>()?;
        let all = self.step(|step| if let Step::Enum(all) = step { Some(all) } else { None })?;
        let variant = self.take(|input| input.variant(all))?;
        // serde's deserializer for text offers it as a variant with no content.
        let value = visitor.visit_enum(BorrowedStrDeserializer::new(&variant.name));
        value.or_else(|Surprise| self.give_up())
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The items of a tuple, or the fields of a struct.
struct Items<'i, 'a, 'de> {
    flat: &'i mut Flat<'a, 'de>,
    left: &'i mut usize,
}

impl<'de> de::SeqAccess<'de> for Items<'_, '_, 'de> {
    type Error = Surprise;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        if *self.left == 0 {
            return Ok(None);
        }
        *self.left -= 1;
        self.flat.feed(seed).map(Some)
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Read<Option<T>> {
        self.next_element_seed(std::marker::PhantomData)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(*self.left)
    }
}
