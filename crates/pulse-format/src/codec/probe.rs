//! Asks a type's `Deserialize` what it expects at one place, or whether it takes a value there.
//!
//! A probe offers a struct only the field that leads to the place, and stops with an error once it
//! has its answer. So it needs no valid value for the rest, and recursion cannot run away.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::notes::Notes;
use super::read_newtype::{restarts, takes_list};
use super::shelf::Shelf;
use super::signature::hidden_by_wrapper;
use super::source::Source;
use super::upgrade::{Excerpt, write_described};
use crate::shape::Leaf;
use crate::{Class, DataError, Limits, LinkedClass, SaveData, Value};

type Read<T> = Result<T, DataError>;

/// One step from a value to a place inside it.
#[derive(Clone, Debug)]
pub enum Turn {
    /// Into an option or a newtype.
    Inside,
    /// To a struct's field, or the content of a variant.
    Name(Box<str>),
    /// To the second of these fields, once the first has this value.
    Tagged(Box<str>, Value, Box<str>),
    /// To the item of a list or tuple that follows these.
    Item(Vec<Value>),
    /// To a map's key.
    Key,
    /// To the value under this key.
    Entry(Value),
}

/// What a type asks its deserializer for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Request {
    Leaf(Leaf),
    Option,
    Newtype,
    List,
    Map,
    Tuple(usize),
    /// The names include aliases.
    Struct(&'static [&'static str]),
    Enum(&'static [&'static str]),
    /// Whatever is there, as `untagged` and `tag` do.
    Any,
    /// A field's name, as the keys of a struct with `flatten` are.
    Identifier,
}

/// What is expected at one place.
#[derive(Clone, Debug)]
pub struct Sight {
    /// The kind of value.
    pub request: Request,
    /// What receives it. Places with the same one have the same inside.
    pub visitor: VisitorId,
    /// The classes that the value is, outermost first. Only a transparent one makes it several.
    pub classes: Vec<Class>,
    /// The class that a wrapper such as `Arc` hides here from the reader.
    pub wrapped: Option<Class>,
    /// The path of the type here, if it has another type's visitor read for it, as a transparent
    /// struct or an untagged enum does.
    pub delegator: Option<&'static str>,
    pub(super) types: Types,
}

/// The Rust types at one place.
#[derive(Clone, Debug)]
pub(super) struct Types {
    /// The path of the type that is asked for, unless serde does not show it.
    pub(super) place: Option<&'static str>,
    /// The path of the visitor.
    pub(super) visitor: &'static str,
    /// The path and the size of what the visitor makes, and whether that may own memory.
    pub(super) value: &'static str,
    pub(super) size: usize,
    pub(super) owns_memory: bool,
}

/// Tells the visitors of two types apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VisitorId(TypeId, Option<String>);

impl VisitorId {
    fn of<'de, V: Visitor<'de>>(visitor: &V) -> Self {
        // A host of Pulse's that reads by reflection has one visitor for all types, and that says
        // which it expects. Nobody else's is asked, since its `expecting` may be unfit to call.
        let is_own = type_name::<V>().starts_with("pulse_");
        Self(typeid::of::<V>(), is_own.then(|| (visitor as &dyn de::Expected).to_string()))
    }
}

pub(crate) struct Probe<'a> {
    /// Holds the bytes of what is fed to the type, which may borrow text from them.
    shelf: &'a Shelf,
    offer: Option<&'a Value>,
    limits: Limits,
    classes: Vec<Class>,
    wrapped: Option<Class>,
    /// The id and the path of the outermost type at the end of the route.
    outermost: Option<(TypeId, &'static str)>,
    /// Whether the whole value is entered without its type, as it is inside a wrapper.
    is_unannounced: bool,
    sight: Option<Sight>,
    verdict: Option<Read<()>>,
}

impl<'a> Probe<'a> {
    fn new(shelf: &'a Shelf, offer: Option<&'a Value>, limits: Limits) -> Self {
        Self {
            shelf,
            offer,
            limits,
            is_unannounced: false,
            wrapped: None,
            outermost: None,
            classes: Vec::new(),
            sight: None,
            verdict: None,
        }
    }

    fn feed<S: DeserializeSeed<'a>>(&self, seed: S, value: &Value) -> Read<S::Value> {
        let kept = self.shelf.keep(&Excerpt::DESCRIBED, &write_described(value, &self.limits)?);
        let shape = kept.excerpt.shape();
        let mut notes = Notes::new(shape);
        seed.deserialize(Source::new(shape, &kept.bytes, &mut notes, &self.limits).reader(0))
    }
}

pub(crate) fn send<T: SaveData>(route: &[Turn], probe: &mut Probe<'_>) {
    loop {
        let restarts_before = restarts();
        let guide = Guide { route, probe };
        // The answer is left in the probe.
        let _ = if guide.probe.is_unannounced {
            guide.enter_part(PhantomData::<T>)
        } else {
            guide.enter(PhantomData::<T>)
        };
        if restarts() == restarts_before {
            return;
        }
        let is_unannounced = probe.is_unannounced;
        *probe = Probe { is_unannounced, ..Probe::new(probe.shelf, probe.offer, probe.limits) };
    }
}

/// What `class` expects at the end of `route`, or `None` if the probe does not get there.
pub fn look(class: Class, route: &[Turn]) -> Option<Sight> {
    let shelf = Shelf::default();
    let mut probe = Probe::new(&shelf, None, Limits::default());
    (class.probe)(route, &mut probe);
    probe.sight
}

/// What `class` expects, and which classes its own `Deserialize` shows.
pub(super) fn look_unannounced(class: Class) -> Option<Sight> {
    let shelf = Shelf::default();
    let mut probe = Probe { is_unannounced: true, ..Probe::new(&shelf, None, Limits::default()) };
    (class.probe)(&[], &mut probe);
    probe.sight
}

/// Whether `class` takes `value` at the end of `route`, or `None` if the probe does not get there.
pub fn offer(class: Class, route: &[Turn], value: &Value, limits: &Limits) -> Option<Read<()>> {
    let shelf = Shelf::default();
    let mut probe = Probe::new(&shelf, Some(value), *limits);
    (class.probe)(route, &mut probe);
    probe.verdict
}

fn stop<T>() -> Read<T> {
    Err(DataError::malformed(""))
}

struct Guide<'p, 'a> {
    route: &'p [Turn],
    probe: &'p mut Probe<'a>,
}

impl<'p, 'a> Guide<'p, 'a> {
    fn enter<S: DeserializeSeed<'a>>(mut self, seed: S) -> Read<S::Value> {
        self.note(typeid::of::<S::Value>());
        if self.route.is_empty() {
            self.probe.outermost.get_or_insert((typeid::of::<S::Value>(), type_name::<S::Value>()));
        }
        if self.route.is_empty() && self.probe.wrapped.is_none() {
            self.probe.wrapped = hidden_by_wrapper(type_name::<S::Value>());
        }
        self.enter_part(seed)
    }

    /// An `Option` counts as its class only inside, as it does for the reader.
    fn enter_some<V: Visitor<'a>>(mut self, visitor: V) -> Read<V::Value> {
        self.note_class(LinkedClass::find(typeid::of::<V::Value>()));
        self.enter_part(Part::<V, SOME>(visitor, Request::Option))
    }

    /// Enters a place that has no type of its own.
    fn enter_part<S: DeserializeSeed<'a>>(self, seed: S) -> Read<S::Value> {
        let (Some(value), []) = (self.probe.offer, self.route) else {
            return seed.deserialize(self);
        };
        self.probe.verdict = Some(self.probe.feed(seed, value).map(drop));
        stop()
    }

    fn note(&mut self, type_id: TypeId) {
        self.note_class(LinkedClass::held(type_id));
    }

    fn note_class(&mut self, class: Option<Class>) {
        let classes = &mut self.probe.classes;
        let class = class.filter(|_| self.route.is_empty());
        classes.extend(class.filter(|class| !classes.contains(class)));
    }

    /// The next turn and the guide beyond it. At the end of the route it notes the request.
    fn turn<'de, V: Visitor<'de>>(self, request: Request, visitor: &V) -> Read<(&'p Turn, Self)> {
        if let [turn, route @ ..] = self.route {
            return Ok((turn, Self { route, probe: self.probe }));
        }
        let classes = std::mem::take(&mut self.probe.classes);
        let outermost = self.probe.outermost.filter(|(id, _)| *id != typeid::of::<V::Value>());
        self.probe.sight = Some(Sight {
            request,
            visitor: VisitorId::of(visitor),
            classes,
            wrapped: self.probe.wrapped,
            delegator: outermost.map(|(_, path)| path),
            types: Types {
                place: self.probe.outermost.map(|(_, path)| path),
                visitor: type_name::<V>(),
                value: type_name::<V::Value>(),
                size: size_of::<V::Value>(),
                owns_memory: std::mem::needs_drop::<V::Value>(),
            },
        });
        stop()
    }

    fn compound<V: Visitor<'a>>(self, request: Request, visitor: V) -> Read<V::Value> {
        let (turn, guide) = self.turn(request, &visitor)?;
        let inside = Inside { turn, guide, given: 0 };
        match request {
            Request::Option => inside.guide.enter_some(visitor),
            // As for the reader, only a list names the type of the field.
            Request::Newtype => match takes_list(visitor)? {
                (visitor, true) => {
                    visitor.visit_seq(Inside { turn: &Turn::Item(Vec::new()), ..inside })
                }
                (visitor, false) => inside.guide.enter_part(Part::<V, NEWTYPE>(visitor, request)),
            },
            Request::List | Request::Tuple(_) => visitor.visit_seq(inside),
            Request::Map | Request::Struct(_) | Request::Any => visitor.visit_map(inside),
            Request::Enum(_) => visitor.visit_enum(inside),
            _ => stop(),
        }
    }
}

const SOME: u8 = 0;
const NEWTYPE: u8 = 1;
const VARIANT: u8 = 2;

/// Makes a seed of a visitor that serde calls directly, so that it can be entered like a field.
struct Part<V, const KIND: u8>(V, Request);

impl<'de, V: Visitor<'de>, const KIND: u8> DeserializeSeed<'de> for Part<V, KIND> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<V::Value, D::Error> {
        match (KIND, self.1) {
            (SOME, _) => self.0.visit_some(from),
            (NEWTYPE, _) => self.0.visit_newtype_struct(from),
            (_, Request::Struct(fields)) => from.deserialize_struct("", fields, self.0),
            (_, Request::Tuple(len)) => from.deserialize_tuple(len, self.0),
            _ => from.deserialize_any(self.0),
        }
    }
}

macro_rules! ends {
    ($($method:ident $request:expr,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
            self.turn($request, &visitor).and_then(|_| stop())
        }
    )*};
}

macro_rules! leaves {
    ($($method:ident $leaf:ident,)*) => { ends! { $($method Request::Leaf(Leaf::$leaf),)* } };
}

impl<'de> Deserializer<'de> for Guide<'_, 'de> {
    type Error = DataError;

    leaves! {
        deserialize_u8 U8, deserialize_u16 U16, deserialize_u32 U32, deserialize_u64 U64,
        deserialize_u128 U128, deserialize_i8 I8, deserialize_i16 I16, deserialize_i32 I32,
        deserialize_i64 I64, deserialize_i128 I128, deserialize_f32 F32, deserialize_f64 F64,
        deserialize_bool Bool, deserialize_char Char, deserialize_str String,
        deserialize_string String, deserialize_bytes Bytes, deserialize_byte_buf Bytes,
        deserialize_unit Unit,
    }

    ends! {
        deserialize_ignored_any Request::Any,
        deserialize_identifier Request::Identifier,
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.compound(Request::Any, visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.compound(Request::Option, visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.compound(Request::List, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.compound(Request::Map, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Read<V::Value> {
        self.compound(Request::Tuple(len), visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(mut self, _: &str, visitor: V) -> Read<V::Value> {
        self.note(typeid::of::<V::Value>());
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        name: &str,
        visitor: V,
    ) -> Read<V::Value> {
        self.note(typeid::of::<V::Value>());
        let is_id = name == crate::id::SERDE_NAME;
        self.compound(if is_id { Request::Leaf(Leaf::Id) } else { Request::Newtype }, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        mut self,
        _: &str,
        len: usize,
        visitor: V,
    ) -> Read<V::Value> {
        self.note(typeid::of::<V::Value>());
        self.compound(Request::Tuple(len), visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        name: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        // The visitor of a variant's fields gives the whole enum.
        if !name.is_empty() {
            self.note(typeid::of::<V::Value>());
        }
        self.compound(Request::Struct(fields), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.note(typeid::of::<V::Value>());
        self.compound(Request::Enum(variants), visitor)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The inside of a list, map, struct or enum, which holds only what leads to the next turn.
struct Inside<'p, 'a> {
    turn: &'p Turn,
    guide: Guide<'p, 'a>,
    given: usize,
}

impl<'a> Inside<'_, 'a> {
    fn guide(&mut self) -> Guide<'_, 'a> {
        Guide { route: self.guide.route, probe: self.guide.probe }
    }
}

impl<'de> de::SeqAccess<'de> for Inside<'_, 'de> {
    type Error = DataError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        let Turn::Item(before) = self.turn else { return stop() };
        self.given += 1;
        match before.get(self.given - 1) {
            Some(value) => self.guide.probe.feed(seed, value).map(Some),
            None if self.given == before.len() + 1 => self.guide().enter(seed).map(Some),
            None => Ok(None),
        }
    }
}

impl<'de> de::MapAccess<'de> for Inside<'_, 'de> {
    type Error = DataError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.given += 1;
        match self.turn {
            Turn::Tagged(.., name) if self.given == 2 => {
                seed.deserialize(StrDeserializer::new(name)).map(Some)
            }
            _ if self.given > 1 => Ok(None),
            Turn::Name(name) | Turn::Tagged(name, ..) => {
                seed.deserialize(StrDeserializer::new(name)).map(Some)
            }
            Turn::Entry(key) => self.guide.probe.feed(seed, key).map(Some),
            _ => self.guide().enter(seed).map(Some),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<S::Value> {
        match self.turn {
            Turn::Tagged(_, tag, _) if self.given == 1 => self.guide.probe.feed(seed, tag),
            _ => self.guide().enter(seed),
        }
    }
}

impl<'de> de::EnumAccess<'de> for Inside<'_, 'de> {
    type Error = DataError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<(S::Value, Self)> {
        let Turn::Name(name) = self.turn else { return stop() };
        Ok((seed.deserialize(StrDeserializer::<DataError>::new(name))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Inside<'_, 'de> {
    type Error = DataError;

    fn unit_variant(self) -> Read<()> {
        self.guide.enter(PhantomData)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Read<S::Value> {
        self.guide.enter(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Read<V::Value> {
        self.guide.enter_part(Part::<V, VARIANT>(visitor, Request::Tuple(len)))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.guide.enter_part(Part::<V, VARIANT>(visitor, Request::Struct(fields)))
    }
}
