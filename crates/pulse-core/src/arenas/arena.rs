//! What Pulse asks of one arena, and of its keys.

use super::{Handle, Place};

/// A collection whose items are objects of the world.
///
/// `Vec<Option<T>>` is one. With the `slotmap` feature, so are `SlotMap` and `DenseSlotMap`.
/// Once an item is removed, no later item may have the same [`Place`].
pub trait Arena {
    /// What the game refers to an item by. An arena with no key of its own uses [`Handle`].
    type Key: ArenaKey;

    /// What it holds.
    type Item;

    /// The item at a place, if it is still there.
    fn item(&self, place: Place) -> Option<&Self::Item>;

    /// The same, to be changed.
    fn item_mut(&mut self, place: Place) -> Option<&mut Self::Item>;

    /// All items, in any order.
    fn items(&self) -> impl Iterator<Item = (Place, &Self::Item)>;

    /// Adds an item.
    fn add_item(&mut self, item: Self::Item) -> Place;

    /// Removes the item at a place, if it is still there.
    fn remove_item(&mut self, place: Place);
}

/// The key of an [`Arena`].
///
/// Besides a place, it must be able to hold the number of a [placeholder](Handle::placeholder), in
/// a form that no item's key ever has.
pub trait ArenaKey: Copy + 'static {
    /// The handle for this key, given the number of its arena.
    fn to_handle(self, arena: u32) -> Handle;

    /// The key for a handle that is a placeholder or belongs to the key's arena.
    fn from_handle(handle: Handle) -> Self;
}

impl ArenaKey for Handle {
    fn to_handle(self, _: u32) -> Handle {
        self
    }

    fn from_handle(handle: Handle) -> Self {
        handle
    }
}

/// A `Vec` has no generations, so the game must only push to it and set entries to `None`. If it
/// filled a gap or shortened the list, an old handle would lead to a new item.
impl<T> Arena for Vec<Option<T>> {
    type Key = Handle;
    type Item = T;

    fn item(&self, place: Place) -> Option<&T> {
        self.get(place.slot as usize)?.as_ref()
    }

    fn item_mut(&mut self, place: Place) -> Option<&mut T> {
        self.get_mut(place.slot as usize)?.as_mut()
    }

    fn items(&self) -> impl Iterator<Item = (Place, &T)> {
        let entries = self.iter().enumerate();
        entries.filter_map(|(index, entry)| Some((place_at(index), entry.as_ref()?)))
    }

    fn add_item(&mut self, item: T) -> Place {
        self.push(Some(item));
        place_at(self.len() - 1)
    }

    fn remove_item(&mut self, place: Place) {
        if let Some(entry) = self.get_mut(place.slot as usize) {
            *entry = None;
        }
    }
}

fn place_at(index: usize) -> Place {
    Place { slot: index as u32, generation: 0 }
}
