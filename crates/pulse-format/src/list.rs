//! The items of a [`Value::List`].

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use crate::codec::packed::{ListBuilder, Packed};
use crate::{DataError, Value};

/// The items of a [`Value::List`]. It can be used as the `Vec<Value>` that it dereferences to.
///
/// A long list from a save stays packed in its stored bytes, such as one for each tile. To use it
/// as a `Vec` unpacks it, which takes 32 bytes for each number. Its own methods do not.
///
/// ```
/// # use pulse_format::{DataError, Value};
/// let mut tiles = Value::of(&vec![1u8; 1_000_000])?;
/// if let Value::List(tiles) = &mut tiles {
///     tiles.edit_each(|tile| {
///         *tile = Value::from(tile.to::<u8>()? + 1);
///         Ok::<(), DataError>(())
///     })?;
/// }
/// assert_eq!(tiles.to::<Vec<u8>>()?[0], 2);
/// # Ok::<(), DataError>(())
/// ```
#[derive(Clone)]
pub struct List(Items);

#[derive(Clone)]
enum Items {
    Plain(Vec<Value>),
    Packed(Box<LazyItems>),
}

#[derive(Clone)]
struct LazyItems {
    packed: Packed,
    /// Filled when the list is first borrowed as a `Vec`.
    unpacked: OnceLock<Vec<Value>>,
}

impl List {
    pub(crate) fn from_packed(packed: Packed) -> Self {
        Self(Items::Packed(Box::new(LazyItems { packed, unpacked: OnceLock::new() })))
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        match &self.0 {
            Items::Plain(items) => items.len(),
            Items::Packed(lazy) => lazy.packed.len(),
        }
    }

    /// Whether it has no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items, of which only one at a time is unpacked.
    pub fn values(&self) -> impl Iterator<Item = Cow<'_, Value>> {
        let (plain, packed) = match &self.0 {
            Items::Plain(items) => (&items[..], None),
            Items::Packed(lazy) => (&[][..], Some(lazy.packed.values())),
        };
        plain.iter().map(Cow::Borrowed).chain(packed.into_iter().flatten().map(Cow::Owned))
    }

    /// Changes the items one at a time, and leaves a packed list packed.
    ///
    /// # Errors
    ///
    /// It stops at the first error of `edit`, or at an edited item that is over the limits. The
    /// earlier items may or may not have been changed by then.
    pub fn edit_each<E: From<DataError>>(
        &mut self,
        mut edit: impl FnMut(&mut Value) -> Result<(), E>,
    ) -> Result<(), E> {
        let packed = match &mut self.0 {
            Items::Plain(items) => return items.iter_mut().try_for_each(edit),
            Items::Packed(lazy) => &lazy.packed,
        };
        let mut edited = ListBuilder::new(packed.limits());
        for mut item in packed.values() {
            edit(&mut item)?;
            edited.push(item)?;
        }
        *self = edited.finish();
        Ok(())
    }
}

impl Deref for List {
    type Target = Vec<Value>;

    fn deref(&self) -> &Vec<Value> {
        // `guarded` turns the use of this stand-in into an error.
        static REFUSED: Vec<Value> = Vec::new();
        let LazyItems { packed, unpacked } = match &self.0 {
            Items::Plain(items) => return items,
            Items::Packed(lazy) => &**lazy,
        };
        if let Some(items) = unpacked.get() {
            return items;
        }
        packed.unpack().map_or(&REFUSED, |items| unpacked.get_or_init(|| items))
    }
}

impl DerefMut for List {
    fn deref_mut(&mut self) -> &mut Vec<Value> {
        if let Items::Packed(lazy) = &mut self.0 {
            let LazyItems { packed, unpacked } = &mut **lazy;
            self.0 = Items::Plain(unpacked.take().or_else(|| packed.unpack()).unwrap_or_default());
        }
        match &mut self.0 {
            Items::Plain(items) => items,
            Items::Packed(_) => unreachable!("it has just been unpacked"),
        }
    }
}

impl Default for List {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> Self {
        Self(Items::Plain(items))
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

/// Only one item at a time is unpacked.
impl IntoIterator for List {
    type Item = Value;
    type IntoIter = Box<dyn Iterator<Item = Value> + Send + Sync>;

    fn into_iter(self) -> Self::IntoIter {
        match self.0 {
            Items::Plain(items) => Box::new(items.into_iter()),
            Items::Packed(lazy) => Box::new(lazy.packed.values()),
        }
    }
}

impl<'a> IntoIterator for &'a List {
    type Item = &'a Value;
    type IntoIter = std::slice::Iter<'a, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut List {
    type Item = &'a mut Value;
    type IntoIter = std::slice::IterMut<'a, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl PartialEq for List {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Items::Plain(ours), Items::Plain(theirs)) => ours == theirs,
            (Items::Packed(ours), Items::Packed(theirs))
                if ours.packed.is_stored_as(&theirs.packed) =>
            {
                true
            }
            _ => self.len() == other.len() && self.values().eq(other.values()),
        }
    }
}

impl Eq for List {}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.values()).finish()
    }
}
