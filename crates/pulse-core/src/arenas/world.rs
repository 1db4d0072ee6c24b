//! What a game can do with a world of arenas, in terms of its own items and keys.

use super::{Arena, ArenaKey, Handle};
use crate::{Host, ModelError, Saveable};

/// A world with an arena of `T`s. [`arena_host!`](crate::arena_host) implements it.
#[diagnostic::on_unimplemented(note = "list the arena of `{T}` in `arena_host!`")]
pub trait HasArena<T> {
    /// The key of that arena.
    type Key: ArenaKey;

    /// Its place in the list of the world's arenas.
    const NUMBER: u32;

    /// The arena.
    fn arena_mut(&mut self) -> &mut impl Arena<Item = T, Key = Self::Key>;
}

/// A world with one arena whose key is `K`. [`arena_host!`](crate::arena_host) implements it.
#[diagnostic::on_unimplemented(note = "list the arena of `{K}` in `arena_host!`")]
pub trait HasKey<K: ArenaKey> {
    /// The place of that arena in the list of the world's arenas.
    const NUMBER: u32;
}

/// The methods that [`arena_host!`](crate::arena_host) gives to a world.
pub trait ArenaWorld: Host<World = Self, Object = Handle> {
    /// Puts an item into the arena for its type. It is saved if it is given a [`Saveable`].
    fn add<T>(&mut self, item: T, saveable: impl Into<Option<Saveable>>) -> Self::Key
    where
        Self: HasArena<T>,
    {
        let place = self.arena_mut().add_item(item);
        let handle = Handle::new(Self::NUMBER, place);
        if let Some(saveable) = saveable.into() {
            Self::set_saveable(self, handle, saveable);
        }
        ArenaKey::from_handle(handle)
    }

    /// A [spawner](crate::ManagerBuilder::spawner) that adds a default `T`, for a load to fill in.
    fn spawn_default<T: Default>(&mut self, saveable: Saveable) -> Result<Handle, ModelError>
    where
        Self: HasArena<T>,
    {
        Ok(self.add(T::default(), saveable).to_handle(Self::NUMBER))
    }

    /// The handle for a key, as the manager's methods take it.
    fn handle<K: ArenaKey>(key: K) -> Handle
    where
        Self: HasKey<K>,
    {
        key.to_handle(Self::NUMBER)
    }

    /// The key for a handle. If the handle belongs to another arena, it is the key of no object.
    fn key<K: ArenaKey>(handle: Handle) -> K
    where
        Self: HasKey<K>,
    {
        match handle.location() {
            // In the key's own arena, that place would be a stranger's.
            Some((arena, _)) if arena != Self::NUMBER => K::from_handle(Handle::default()),
            _ => K::from_handle(handle),
        }
    }

    /// Shows typed keys to the visitor of [`references`](crate::ManagerBuilder::references).
    /// `keys` is such as `&mut option`, `&mut vec` or `[&mut key]`.
    fn visit_keys<'k, K: ArenaKey>(
        keys: impl IntoIterator<Item = &'k mut K>,
        visit: &mut dyn FnMut(&mut Handle),
    ) where
        Self: HasKey<K>,
    {
        for key in keys {
            let mut handle = Self::handle(*key);
            visit(&mut handle);
            *key = Self::key(handle);
        }
    }
}

impl<W: Host<World = W, Object = Handle>> ArenaWorld for W {}
