//! The deserializer that follows a [plan](super::plan).
//!
//! Where it succeeds, the [usual one](super::read) would have made the same calls to the type and
//! have counted the same memory. It converts nothing, and gives up at each type that may be a class
//! of another version.

use std::marker::PhantomData;
use std::mem::needs_drop;

use serde::de::value::StrDeserializer;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, Visitor};

use super::depth::{FREE_VALUES_PER_BYTE, free_values};
use super::floats::{self, Floats};
use super::footprint::{Footprint, Storage};
use super::notes::Notes;
use super::number_lists::{Numbers, item_of};
use super::plan::{Plan, Step, Surprise, expect};
use super::read::is_trait_object;
use super::source::Source;
use super::tracer::Form;
use super::wire::Input;
use crate::Limits;
use crate::memory::note_value;
use crate::shape::Leaf;

type Read<T> = Result<T, Surprise>;

// This reader does not count the values that take no bytes. So it is given a plan only if no bytes
// that follow that plan could stand for too many of them.
impl Plan {
    pub(super) fn can_read_payloads(&self) -> bool {
        unpaid_values(&self.root).is_some_and(|unpaid| unpaid <= free_values(0) as isize)
    }

    pub(super) fn can_read_items(&self) -> bool {
        unpaid_values(&self.root).is_some_and(|unpaid| unpaid <= 0)
    }
}

/// The most by which the units, tuples and structs in a value can exceed what its own bytes allow.
/// It is `None` if there is no bound, because each item of a list can add to it.
fn unpaid_values(step: &Step) -> Option<isize> {
    const BYTE: isize = FREE_VALUES_PER_BYTE as isize;
    let mut inside = step.inside.iter().map(unpaid_values);
    match step.form {
        Form::Hole => Some(0),
        Form::Leaf(Leaf::Unit) => Some(1),
        Form::Leaf(_) => Some(-BYTE),
        Form::Tuple | Form::Struct => Some(1 + inside.sum::<Option<isize>>()?),
        Form::List | Form::Map => (inside.sum::<Option<isize>>()? <= 0).then_some(-BYTE),
        Form::Option | Form::Enum => {
            let most = inside.try_fold(0, |most, unpaid| Some(unpaid?.max(most)))?;
            Some(most - BYTE)
        }
    }
}

/// Reads all of the bytes.
#[inline(always)]
pub(super) fn read_payload<'de, T: Deserialize<'de>>(
    plan: &mut Plan,
    bytes: &'de [u8],
    notes: &Notes,
    limits: &Limits,
) -> Read<T> {
    let mut footprint = Footprint::new(limits);
    let result = plan.follow(
        #[inline(always)]
        |step| {
            footprint.add_place::<T>()?;
            let mut state = State { input: Input(bytes), notes, footprint: &mut footprint };
            let result = T::deserialize(Reader { state: &mut state, step });
            // `follow` learns of this surprise in any case, and `?` would cost a move of the value.
            let _ = expect(state.input.0.is_empty());
            result
        },
    );
    if result.is_ok() {
        note_value(&footprint.meter);
    }
    result
}

impl<'de> Source<'_, 'de> {
    /// Reads one item of a list, or leaves it unread.
    #[inline(always)]
    pub(super) fn read_planned_item<T: Deserialize<'de>>(&mut self, plan: &mut Plan) -> Read<T> {
        // What a failed attempt has counted must not be counted twice.
        let footprint_before = needs_drop::<T>().then(|| self.footprint.clone());
        let bytes = self.cursor.input.0;
        let input = Input(bytes);
        let mut state = State { input, notes: self.notes, footprint: &mut self.footprint };
        let result = plan.follow(|step| Reader { state: &mut state, step }.feed(PhantomData));
        if result.is_ok() {
            // A plain copy would load the pointer and the length at once, just after they have been
            // stored one by one. That stalls the processor for longer than a small item takes.
            self.cursor.input.0 = &bytes[bytes.len() - state.input.0.len()..];
        } else if let Some(footprint) = footprint_before {
            self.footprint = footprint;
        }
        result
    }
}

/// What the readers of one value share.
struct State<'s, 'de> {
    input: Input<'de>,
    notes: &'s Notes,
    footprint: &'s mut Footprint,
}

// Unlike those of `Input`, these methods make no `DataError`. Each field has a copy of them,
// and only a small `deserialize` is inlined into the loop over a list.
impl<'de> State<'_, 'de> {
    /// Reads a primitive.
    #[inline(always)]
    fn take<T: Deserialize<'de>>(&mut self) -> Read<T> {
        let (value, rest) = postcard::take_from_bytes(self.input.0).map_err(|_| Surprise::new())?;
        self.input.0 = rest;
        Ok(value)
    }

    /// Reads an unsigned number.
    #[inline(always)]
    fn varint<T: From<u16> + Deserialize<'de>>(&mut self) -> Read<T> {
        match self.input.short_varint() {
            Some(number) => Ok(T::from(number)),
            None => self.long_varint(),
        }
    }

    #[inline(never)]
    fn long_varint<T: Deserialize<'de>>(&mut self) -> Read<T> {
        self.take()
    }
}

struct Reader<'r, 's, 'de> {
    state: &'r mut State<'s, 'de>,
    step: &'r Step,
}

impl<'de> Reader<'_, '_, 'de> {
    /// Reads a field, item or key.
    #[inline(always)]
    fn feed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<S::Value> {
        let len = floats::len_of::<S::Value>();
        if len > 0
            && typeid::of::<S>() == typeid::of::<PhantomData<S::Value>>()
            && self.step.floats == len
        {
            let bytes = self.state.input.0.split_off(..len * 4);
            return seed.deserialize(Floats::new(bytes.ok_or_else(Surprise::new)?));
        }
        self.state.footprint.add_place::<S::Value>()?;
        self.refuse_watched::<S::Value>()?;
        seed.deserialize(self)
    }

    #[inline(always)]
    fn refuse_watched<T>(&self) -> Read<()> {
        expect(!self.state.notes.watches_type::<T>())
    }

    /// Reads the number of items or entries, each of which takes at least a byte.
    #[inline(always)]
    fn len(&mut self) -> Read<usize> {
        let len = self.state.varint()?;
        expect(len <= self.state.input.0.len())?;
        Ok(len)
    }

    #[inline(always)]
    fn counted_bytes(&mut self) -> Read<&'de [u8]> {
        let len = self.len()?;
        self.state.footprint.meter.charge(len)?;
        self.state.input.0.split_off(..len).ok_or_else(Surprise::new)
    }

    #[inline(always)]
    fn visit_fixed<V: Visitor<'de>>(self, form: Form, len: usize, visitor: V) -> Read<V::Value> {
        let mut steps = self.step.open(form, len)?;
        let value = visitor.visit_seq(Fixed { state: self.state, steps: &mut steps });
        expect(steps.is_empty())?;
        value
    }

    #[inline(always)]
    fn fields<V: Visitor<'de>>(self, known: Names, visitor: V) -> Read<V::Value> {
        self.step.open(Form::Struct, known.len())?;
        expect(self.step.has_fields(known))?;
        self.visit_fixed(Form::Struct, known.len(), visitor)
    }
}

macro_rules! leaves {
    ($($method:ident $visit:ident $leaf:ident $take:ident,)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            expect(self.step.form == Form::Leaf(Leaf::$leaf))?;
            visitor.$visit(self.state.$take()?)
        }
    )*};
}

type Name = &'static str;
type Names = &'static [&'static str];

impl<'de> Deserializer<'de> for Reader<'_, '_, 'de> {
    type Error = Surprise;

    leaves! {
        deserialize_bool visit_bool Bool take,
        deserialize_u8 visit_u8 U8 take,
        deserialize_u16 visit_u16 U16 varint,
        deserialize_u32 visit_u32 U32 varint,
        deserialize_u64 visit_u64 U64 varint,
        deserialize_u128 visit_u128 U128 take,
        deserialize_i8 visit_i8 I8 take,
        deserialize_i16 visit_i16 I16 take,
        deserialize_i32 visit_i32 I32 take,
        deserialize_i64 visit_i64 I64 take,
        deserialize_i128 visit_i128 I128 take,
        deserialize_f32 visit_f32 F32 take,
        deserialize_f64 visit_f64 F64 take,
    }

    serde::forward_to_deserialize_any!(char identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Read<V::Value> {
        Err(Surprise::new())
    }

    #[inline(always)]
    fn deserialize_str<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        expect(self.step.form == Form::Leaf(Leaf::String))?;
        let text = str::from_utf8(self.counted_bytes()?).map_err(|_| Surprise::new())?;
        visitor.visit_borrowed_str(text)
    }

    #[inline(always)]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_str(visitor)
    }

    #[inline(always)]
    fn deserialize_bytes<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        expect(matches!(self.step.form, Form::Leaf(Leaf::Bytes | Leaf::Id)))?;
        visitor.visit_borrowed_bytes(self.counted_bytes()?)
    }

    #[inline(always)]
    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_bytes(visitor)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        let step = &self.step.open(Form::Option, 1)?[0];
        if !self.state.take::<bool>()? {
            return visitor.visit_none();
        }
        self.refuse_watched::<V::Value>()?;
        visitor.visit_some(Self { step, ..self })
    }

    #[inline(always)]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        expect(self.step.form == Form::Leaf(Leaf::Unit))?;
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Read<V::Value> {
        self.refuse_watched::<V::Value>()?;
        self.deserialize_unit(visitor)
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Read<V::Value> {
        self.state.footprint.add_content::<V::Value>()?;
        expect(self.state.notes.passes(typeid::of::<V>()))?;
        visitor.visit_newtype_struct(self)
    }

    #[inline(always)]
    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        let step = &self.step.open(Form::List, 1)?[0];
        let len = self.len()?;
        if let Some(item) = item_of::<V>()
            && step.form == Form::Leaf(item)
        {
            return Ok(Numbers::visit(&mut self.state.input, self.state.footprint, len, visitor)?);
        }
        let mut left = len;
        let storage = Storage::of::<V::Value>();
        let items = Items { state: self.state, step, left: &mut left, len, storage };
        let value = visitor.visit_seq(items);
        expect(left == 0)?;
        value
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Read<V::Value> {
        self.state.footprint.add_content::<V::Value>()?;
        self.visit_fixed(Form::Tuple, len, visitor)
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: Name,
        len: usize,
        visitor: V,
    ) -> Read<V::Value> {
        self.refuse_watched::<V::Value>()?;
        self.deserialize_tuple(len, visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        expect(!is_trait_object::<V::Value>())?;
        let steps = self.step.open(Form::Map, 2)?;
        let len = self.len()?;
        let mut entries = Entries {
            state: self.state,
            key: &steps[0],
            value: &steps[1],
            len,
            keys_asked_for: 0,
            values_read: 0,
        };
        let value = visitor.visit_map(&mut entries);
        expect(entries.values_read == len)?;
        value
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: Name,
        known: Names,
        visitor: V,
    ) -> Read<V::Value> {
        self.state.footprint.add_content::<V::Value>()?;
        expect(!is_trait_object::<V::Value>())?;
        self.refuse_watched::<V::Value>()?;
        self.fields(known, visitor)
    }

    #[inline(always)]
    fn deserialize_enum<V: Visitor<'de>>(self, _: Name, _: Names, visitor: V) -> Read<V::Value> {
        self.state.footprint.add_content::<V::Value>()?;
        self.refuse_watched::<V::Value>()?;
        let index: u32 = self.state.varint()?;
        let step = self.step.inside.get(index as usize).ok_or_else(Surprise::new)?;
        expect(self.step.form == Form::Enum && step.form != Form::Hole)?;
        visitor.visit_enum(Self { step, ..self })
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The reader stands at the content of the variant.
impl<'de> de::EnumAccess<'de> for Reader<'_, '_, 'de> {
    type Error = Surprise;
    type Variant = Self;

    #[inline(always)]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<(S::Value, Self)> {
        let variant = seed.deserialize(StrDeserializer::<Surprise>::new(&self.step.name))?;
        Ok((variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for Reader<'_, '_, 'de> {
    type Error = Surprise;

    #[inline(always)]
    fn unit_variant(self) -> Read<()> {
        expect(self.step.form == Form::Leaf(Leaf::Unit))
    }

    #[inline(always)]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<S::Value> {
        self.feed(seed)
    }

    #[inline(always)]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Read<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline(always)]
    fn struct_variant<V: Visitor<'de>>(self, known: Names, visitor: V) -> Read<V::Value> {
        self.fields(known, visitor)
    }
}

/// The items of a tuple, or the fields of a struct.
struct Fixed<'f, 'r, 's, 'de> {
    state: &'f mut State<'s, 'de>,
    /// Those that are still to come.
    steps: &'f mut &'r [Step],
}

impl<'de> de::SeqAccess<'de> for Fixed<'_, '_, '_, 'de> {
    type Error = Surprise;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Some(step) = self.steps.split_off_first() else { return Ok(None) };
        Reader { state: self.state, step }.feed(seed).map(Some)
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Read<Option<T>> {
        self.next_element_seed(PhantomData)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.steps.len().min(self.state.input.0.len()))
    }
}

/// The items of a list.
struct Items<'r, 's, 'de> {
    state: &'r mut State<'s, 'de>,
    step: &'r Step,
    left: &'r mut usize,
    len: usize,
    storage: Storage,
}

impl<'de> de::SeqAccess<'de> for Items<'_, '_, 'de> {
    type Error = Surprise;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        if *self.left == 0 {
            return Ok(None);
        }
        if *self.left == self.len {
            self.state.footprint.add_items::<S::Value>(self.len, self.storage)?;
        }
        *self.left -= 1;
        Reader { state: self.state, step: self.step }.feed(seed).map(Some)
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Read<Option<T>> {
        self.next_element_seed(PhantomData)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some((*self.left).min(self.state.input.0.len()))
    }
}

/// The entries of a map.
struct Entries<'r, 's, 'de> {
    state: &'r mut State<'s, 'de>,
    key: &'r Step,
    value: &'r Step,
    len: usize,
    keys_asked_for: usize,
    values_read: usize,
}

impl<'de> de::MapAccess<'de> for Entries<'_, '_, 'de> {
    type Error = Surprise;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        expect(self.keys_asked_for == self.values_read)?;
        if self.keys_asked_for == 0 {
            self.state.footprint.add_entries::<S::Value>(self.len)?;
        }
        self.keys_asked_for += 1;
        if self.values_read == self.len {
            return Ok(None);
        }
        Reader { state: self.state, step: self.key }.feed(seed).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        expect(self.keys_asked_for > self.values_read && self.values_read < self.len)?;
        if self.values_read == 0 {
            self.state.footprint.add_entries::<S::Value>(self.len)?;
        }
        self.values_read += 1;
        Reader { state: self.state, step: self.value }.feed(seed)
    }

    fn size_hint(&self) -> Option<usize> {
        Some((self.len - self.values_read).min(self.state.input.0.len()))
    }
}
