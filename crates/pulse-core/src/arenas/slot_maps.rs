//! The maps of the `slotmap` crate as arenas.

use slotmap::{DenseSlotMap, Key, KeyData, SlotMap};

use super::{Arena, ArenaKey, Handle, Place};

/// Every map keeps this slot empty, so a key for it can hold a placeholder's number as its
/// generation. A very high slot would do too, but a `SecondaryMap` grows to the slot of any key
/// that is put into it.
const EMPTY_SLOT: u32 = 0;

fn place_of(key: impl Key) -> Place {
    let bits = key.data().as_ffi();
    // The upper half is a version that is always odd, so its lowest bit says nothing.
    Place { slot: bits as u32, generation: (bits >> 33) as u32 }
}

fn key_at<K: Key>(place: Place) -> K {
    let bits = (u64::from(place.generation) << 33) | u64::from(place.slot);
    KeyData::from_ffi(bits).into()
}

/// The null key is the handle of no object.
impl<K: Key + 'static> ArenaKey for K {
    fn to_handle(self, arena: u32) -> Handle {
        if self.is_null() {
            return Handle::default();
        }
        match place_of(self) {
            Place { slot: EMPTY_SLOT, generation } => Handle::placeholder(generation),
            place => Handle::new(arena, place),
        }
    }

    fn from_handle(handle: Handle) -> Self {
        if let Some((_, place)) = handle.location() {
            return key_at(place);
        }
        match handle.placeholder_number() {
            Some(0) | None => K::null(),
            Some(number) => key_at(Place { slot: EMPTY_SLOT, generation: number }),
        }
    }
}

macro_rules! impl_arena {
    ($map:ident) => {
        impl<K: Key + 'static, T> Arena for $map<K, T> {
            type Key = K;
            type Item = T;

            fn item(&self, place: Place) -> Option<&T> {
                self.get(key_at(place))
            }

            fn item_mut(&mut self, place: Place) -> Option<&mut T> {
                self.get_mut(key_at(place))
            }

            fn items(&self) -> impl Iterator<Item = (Place, &T)> {
                self.iter().map(|(key, item)| (place_of(key), item))
            }

            fn add_item(&mut self, item: T) -> Place {
                place_of(self.insert(item))
            }

            fn remove_item(&mut self, place: Place) {
                self.remove(key_at(place));
            }
        }
    };
}

impl_arena!(SlotMap);
impl_arena!(DenseSlotMap);
