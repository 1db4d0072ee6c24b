//! A serializer that writes nothing, and searches the Rust types that serde shows inside a value.

use std::any::{TypeId, type_name};

use serde::ser::{self, Serialize};

use super::depth::Depth;
use super::plan::MIN_PLANNED_LEN;
use super::type_cache::TypeCache;
use super::wire::exact_len;
use crate::{DataError, Limits};

const SLOTS: usize = 64;

type Surveyed<T = ()> = Result<T, DataError>;

pub(super) struct Survey<'a> {
    /// Is given a type and its path. It must always say the same of one type.
    is_sought: &'a mut dyn FnMut(TypeId, &str) -> bool,
    /// The types that are not sought.
    cleared: TypeCache<SLOTS>,
    /// How many values of the sought types there were. What is inside them is not searched.
    pub(super) found: usize,
    /// The length of the longest list that has said its length.
    pub(super) longest_list: usize,
}

impl<'a> Survey<'a> {
    #[inline]
    pub(super) fn new(is_sought: &'a mut dyn FnMut(TypeId, &str) -> bool) -> Self {
        Self { is_sought, cleared: TypeCache::new(), found: 0, longest_list: 0 }
    }

    /// Searches a value and all that is inside it.
    pub(super) fn search<T: Serialize>(&mut self, value: &T, limits: &Limits) -> Surveyed {
        Walker { survey: self, depth: Depth::new(limits) }.value(value)
    }

    /// The same, but the type of the value itself does not count.
    pub(super) fn search_inside<T: Serialize>(&mut self, value: &T, limits: &Limits) -> Surveyed {
        value.serialize(Walker { survey: self, depth: Depth::new(limits) })
    }

    #[cold]
    fn finds(&mut self, type_id: TypeId, path: &str) -> bool {
        let is_sought = (self.is_sought)(type_id, path);
        if is_sought {
            self.found += 1;
        } else {
            self.cleared.insert(type_id);
        }
        is_sought
    }
}

/// Whether every item of this type shows the same types, as numbers and their arrays and tuples do.
/// The path of any other type names a crate, or has a reference in it.
fn is_uniform<Item>() -> bool {
    let path = type_name::<Item>();
    !path.strip_prefix('&').unwrap_or(path).contains([':', '&'])
}

struct Walker<'w, 'a> {
    survey: &'w mut Survey<'a>,
    depth: Depth,
}

impl<'w, 'a> Walker<'w, 'a> {
    #[inline(always)]
    fn value<T: Serialize + ?Sized>(self, value: &T) -> Surveyed {
        let is_cleared = self.survey.cleared.contains(typeid::of::<T>());
        if !is_cleared && self.survey.finds(typeid::of::<T>(), type_name::<T>()) {
            return Ok(());
        }
        value.serialize(self)
    }

    #[inline(always)]
    fn enter(self) -> Surveyed<Self> {
        Ok(Self { depth: self.depth.enter()?, ..self })
    }

    #[inline(always)]
    fn compound(self) -> Surveyed<Compound<'w, 'a>> {
        Ok(Compound { walker: self.enter()?, next: 0 })
    }
}

macro_rules! leaves {
    ($($method:ident($($type:ty)?))*) => {$(
        #[inline(always)]
        fn $method(self $(, _: $type)?) -> Surveyed {
            Ok(())
        }
    )*};
}

type Name = &'static str;

impl<'w, 'a> ser::Serializer for Walker<'w, 'a> {
    type Ok = ();
    type Error = DataError;
    type SerializeSeq = Compound<'w, 'a>;
    type SerializeMap = Compound<'w, 'a>;
    type SerializeTuple = Compound<'w, 'a>;
    type SerializeTupleStruct = Compound<'w, 'a>;
    type SerializeTupleVariant = Compound<'w, 'a>;
    type SerializeStruct = Compound<'w, 'a>;
    type SerializeStructVariant = Compound<'w, 'a>;

    leaves! {
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u128(u128) serialize_i128(i128) serialize_f32(f32) serialize_f64(f64)
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_none() serialize_unit() serialize_unit_struct(Name)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Surveyed {
        Self { depth: self.depth.enter_option()?, ..self }.value(value)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Surveyed {
        self.value(value)
    }

    #[inline]
    fn serialize_unit_variant(self, _: Name, _: u32, _: Name) -> Surveyed {
        self.enter().map(drop)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        name: Name,
        value: &T,
    ) -> Surveyed {
        self.enter()?.value(value).map_err(|error| error.in_field(name))
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Surveyed<Compound<'w, 'a>> {
        self.survey.longest_list = self.survey.longest_list.max(len.unwrap_or(0));
        self.compound()
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Surveyed {
        let mut items = items.into_iter();
        let len = exact_len(&items);
        let mut list = self.serialize_seq(len)?;
        let Some(first) = items.next() else { return Ok(()) };
        let found_before = list.walker.survey.found;
        list.item(&first)?;
        let has_found_nothing = list.walker.survey.found == found_before;
        if has_found_nothing && len >= Some(MIN_PLANNED_LEN) && is_uniform::<I::Item>() {
            return Ok(());
        }
        items.try_for_each(|item| list.item(&item))
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Surveyed<Compound<'w, 'a>> {
        self.compound()
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Surveyed<Compound<'w, 'a>> {
        self.compound()
    }

    #[inline]
    fn serialize_tuple_struct(self, _: Name, _: usize) -> Surveyed<Compound<'w, 'a>> {
        self.compound()
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: Name,
        _: u32,
        _: Name,
        _: usize,
    ) -> Surveyed<Compound<'w, 'a>> {
        self.enter()?.compound()
    }

    #[inline]
    fn serialize_struct(self, _: Name, _: usize) -> Surveyed<Compound<'w, 'a>> {
        self.compound()
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: Name,
        _: u32,
        _: Name,
        _: usize,
    ) -> Surveyed<Compound<'w, 'a>> {
        self.enter()?.compound()
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The inside of a list, map or struct.
struct Compound<'w, 'a> {
    walker: Walker<'w, 'a>,
    next: usize,
}

impl Compound<'_, '_> {
    #[inline(always)]
    fn value<T: Serialize + ?Sized>(&mut self, value: &T) -> Surveyed {
        Walker { survey: self.walker.survey, depth: self.walker.depth }.value(value)
    }

    #[inline(always)]
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Surveyed {
        let index = self.next;
        self.next += 1;
        self.value(value).map_err(|error| error.in_item(index))
    }

    #[inline(always)]
    fn field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Surveyed {
        self.value(value).map_err(|error| error.in_field(name))
    }
}

macro_rules! compounds {
    ($($trait:ident { $($method:ident($($name:ident)?) => $inner:ident)* })*) => {$(
        impl ser::$trait for Compound<'_, '_> {
            type Ok = ();
            type Error = DataError;

            $(
                #[inline(always)]
                fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? value: &T) -> Surveyed {
                    self.$inner($($name,)? value)
                }
            )*

            #[inline(always)]
            fn end(self) -> Surveyed {
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq { serialize_element() => item }
    SerializeTuple { serialize_element() => item }
    SerializeTupleStruct { serialize_field() => item }
    SerializeTupleVariant { serialize_field() => item }
    SerializeMap { serialize_key() => value serialize_value() => item }
    SerializeStruct { serialize_field(name) => field }
    SerializeStructVariant { serialize_field(name) => field }
}
