//! The table that says which items of a world are saved, and under which ids.

use super::Handle;
use crate::Saveable;

/// The [`Saveable`]s of the items in a world's arenas. The world has one as a field.
///
/// The game removes items straight from its arenas. An entry that is left behind here counts for
/// nothing, and the next item in that slot replaces it.
#[derive(Debug, Default)]
pub struct Saveables {
    /// By arena, and then by slot.
    entries: Vec<Vec<Option<(Handle, Saveable)>>>,
}

// These are for the code that `arena_host!` writes, which first checks that the item is alive.
#[doc(hidden)]
impl Saveables {
    pub fn get(&self, handle: Handle) -> Option<&Saveable> {
        let (arena, place) = handle.location()?;
        let slots = self.entries.get(arena as usize)?;
        let (owner, saveable) = slots.get(place.slot as usize)?.as_ref()?;
        (*owner == handle).then_some(saveable)
    }

    pub fn set(&mut self, handle: Handle, saveable: Saveable) {
        if let Some((arena, place)) = handle.location() {
            let slots = grow_to(&mut self.entries, arena);
            *grow_to(slots, place.slot) = Some((handle, saveable));
        }
    }
}

/// The entry at `index`, in a list that is made long enough to have it.
fn grow_to<T: Default>(list: &mut Vec<T>, index: u32) -> &mut T {
    let index = index as usize;
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}
