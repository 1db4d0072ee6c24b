//! The inside of a newtype struct, where a class may be that shows its type in no other way.
//!
//! `visit_newtype_struct` does not name the type of the field. A derived visitor also takes the
//! field as a list of one item, and that does. A visitor that is written by hand may refuse a list,
//! or take it for something else, and only offering one tells which. That uses the visitor up, so
//! the answer is remembered and the reading starts over.

use std::any::{TypeId, type_name};
use std::cell::{Cell, RefCell};

use foldhash::HashMap;
use serde::de::{DeserializeSeed, SeqAccess, Visitor};

use super::read::Reader;
use super::skip::skip_node;
use crate::DataError;

type Read<T> = Result<T, DataError>;

/// The id and the path of an item's type.
type Item = (TypeId, &'static str);

/// What the visitor of a newtype does with a list.
#[derive(Clone, Copy, PartialEq)]
enum Habit {
    /// It takes the one item for its field, or skips that field.
    TakesField,
    /// It failed on the item, which may be the fault of the value.
    Unclear,
    /// It needs a first item of this type, which is its field unless it wants more.
    Needs(Item),
    /// It takes an empty list, so an item of this type is its field only if that has a default.
    Accepts(Item),
    Refuses,
}

thread_local! {
    static HABITS: RefCell<HashMap<TypeId, Habit>> = RefCell::default();
    static RESTARTS: Cell<usize> = const { Cell::new(0) };
}

/// How often this thread has spent a visitor to learn its habit. A reading during which this has
/// changed must start over, even if it gave a value: the type may have swallowed the error.
#[inline(always)]
pub(super) fn restarts() -> usize {
    RESTARTS.get()
}

fn habit_of<V>() -> Option<Habit> {
    HABITS.try_with(|habits| habits.borrow().get(&typeid::of::<V>()).copied()).ok()?
}

/// Says whether it could be remembered, which it cannot while the thread ends.
fn remember<V>(habit: Habit) -> bool {
    HABITS.try_with(|habits| habits.borrow_mut().insert(typeid::of::<V>(), habit)).is_ok()
}

fn restart<V, T>(habit: Habit) -> Read<T> {
    if remember::<V>(habit) {
        RESTARTS.set(restarts() + 1);
    }
    Err(DataError::malformed("the reading has to start over"))
}

/// Spends a visitor on an empty list.
fn study<'de, V: Visitor<'de>, T>(visitor: V) -> Read<T> {
    let mut list = OneItem { reader: None, first: None, asked: 0 };
    let result = visitor.visit_seq(&mut list);
    restart::<V, T>(match (list.first, result) {
        (Some(item), Ok(_)) => Habit::Accepts(item),
        (Some(item), Err(_)) => Habit::Needs(item),
        (None, Ok(_)) => Habit::TakesField,
        (None, Err(_)) => Habit::Refuses,
    })
}

/// Gives the visitor back, and says whether it takes its field as a list.
pub(super) fn takes_list<'de, V: Visitor<'de>>(visitor: V) -> Read<(V, bool)> {
    match habit_of::<V>() {
        None | Some(Habit::Unclear) => study(visitor),
        Some(habit) => Ok((visitor, matches!(habit, Habit::TakesField | Habit::Needs(_)))),
    }
}

impl<'de> Reader<'_, '_, 'de> {
    /// Reads a newtype that is not known to be free of watched types, and notes if it is.
    #[cold]
    #[inline(never)]
    pub(super) fn unknown_newtype<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        if let Some(stale) = self.stale::<V::Value>() {
            return self.upgraded(stale, |reader| reader.newtype_field(visitor));
        }
        self.newtype_field(visitor)
    }

    fn newtype_field<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        let field = match habit_of::<V>() {
            None | Some(Habit::TakesField) => return self.field_as_list(visitor),
            Some(Habit::Unclear) => return study(visitor),
            Some(Habit::Needs(item) | Habit::Accepts(item)) => Some(item),
            Some(Habit::Refuses) => None,
        };
        let outer = typeid::of::<V::Value>();
        self.source
            .notes
            .pass_unless_watched(typeid::of::<V>(), &[outer, field.map_or(outer, |(id, _)| id)]);
        let is_collection = matches!(habit_of::<V>(), Some(Habit::Accepts(_)))
            && self.source.cursor.is_list(self.spot.node());
        match field.filter(|_| !is_collection).and_then(|(id, path)| self.stale_field(id, path)) {
            Some(stale) => self.upgraded(stale, |reader| visitor.visit_newtype_struct(reader)),
            None => visitor.visit_newtype_struct(self),
        }
    }

    /// A list is the first guess because it is right for every derived type, which is then read
    /// without a restart.
    fn field_as_list<V: Visitor<'de>>(mut self, visitor: V) -> Read<V::Value> {
        let restarts_before = restarts();
        let mut list = OneItem { reader: Some(self.at(self.spot.node())), first: None, asked: 0 };
        let result = visitor.visit_seq(&mut list);
        let OneItem { first, asked, .. } = list;
        if restarts() != restarts_before {
            return result;
        }
        if habit_of::<V>().is_none() {
            match (asked, &result) {
                (0 | 1, Ok(_)) => remember::<V>(Habit::TakesField),
                (1, Err(_)) => return restart::<V, _>(Habit::Unclear),
                _ => return restart::<V, _>(Habit::Refuses),
            };
        }
        let value = result?;
        match first {
            Some((field, _)) => {
                let types = [typeid::of::<V::Value>(), field];
                self.source.notes.pass_unless_watched(typeid::of::<V>(), &types);
            }
            // serde writes the field of a newtype even if it is marked `skip`.
            None => skip_node(&mut self.source.cursor, self.spot.node(), self.spot.depth())?,
        }
        Ok(value)
    }
}

/// A list of at most one item, which notes what it is asked for.
struct OneItem<'r, 's, 'de> {
    reader: Option<Reader<'r, 's, 'de>>,
    first: Option<Item>,
    asked: usize,
}

impl<'de> SeqAccess<'de> for OneItem<'_, '_, 'de> {
    type Error = DataError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Read<Option<S::Value>> {
        self.asked += 1;
        self.first.get_or_insert((typeid::of::<S::Value>(), type_name::<S::Value>()));
        self.reader.take().map(|reader| reader.feed(seed)).transpose()
    }
}
