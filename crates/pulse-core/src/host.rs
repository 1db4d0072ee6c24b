//! What Pulse asks of an engine's world.

use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};

use crate::{ModelFactory, Saveable};

/// An engine's world, as Pulse sees it. `pulse-hecs` and `pulse-bevy` have one each.
///
/// For a world of your own, implement the methods that have no default, and [`Access`] for each
/// component that is saved. The `vec_host` example of this crate does so for plain `Vec`s.
pub trait Host: Sized + 'static {
    /// The world.
    type World: 'static;

    /// The handle of something in the world. The handle of a despawned object must not come to
    /// stand for another one: give it a generation, or never reuse it.
    type Object: Copy + Eq + Hash + Debug + Send + Sync + 'static;

    /// Whether `Object` is a type that serves no other purpose, unlike a plain `u32`. A save then
    /// fails if it meets one that it was not told how to turn into an id.
    const OBJECT_IS_OWN_TYPE: bool = false;

    /// What the error for such a save tells the game to do.
    const HOW_TO_DECLARE_HANDLES: &'static str = "say where with `references` on the builder";

    /// A small number that no two live objects share. Pulse indexes tables with it.
    fn index(object: Self::Object) -> u32;

    /// A handle with this [`index`](Self::index) that no live object ever has. It stands in for an
    /// object that is away, and number 0 for none at all.
    fn placeholder(index: u32) -> Self::Object;

    /// Whether the object is alive.
    fn contains(world: &Self::World, object: Self::Object) -> bool;

    /// Visits every live object that has a [`Saveable`], in any order.
    fn each_saveable(world: &Self::World, visit: impl FnMut(Self::Object, &Saveable));

    /// The [`Saveable`] of an object, if it is alive and has one.
    fn saveable(world: &Self::World, object: Self::Object)
    -> Option<impl Deref<Target = Saveable>>;

    /// Replaces the [`Saveable`] of a live object.
    fn set_saveable(world: &mut Self::World, object: Self::Object, saveable: Saveable);

    /// Removes an object and all that hangs under it. Does nothing if it is gone already.
    fn despawn(world: &mut Self::World, object: Self::Object);

    /// The factory that is asked last of the registered ones. Its models count as built in: an
    /// object that was saved with one can get a model of the game's own without a migration. They
    /// are cached only when the game asks for one, get no `before_` and `after_` hooks on load, and
    /// must not be pending.
    fn built_in_factory() -> Option<Box<dyn ModelFactory<Host = Self>>> {
        None
    }

    /// What an object hangs under. A world with a hierarchy implements this and the next three.
    fn parent(world: &Self::World, object: Self::Object) -> Option<Self::Object> {
        let _ = (world, object);
        None
    }

    /// What hangs under an object, in order.
    fn children(world: &Self::World, object: Self::Object) -> Vec<Self::Object> {
        let _ = (world, object);
        Vec::new()
    }

    /// Makes `child` the last child of `parent`, or a root. Pulse never asks for a cycle.
    fn set_parent(world: &mut Self::World, child: Self::Object, parent: Option<Self::Object>) {
        let _ = (world, child, parent);
    }

    /// Sorts the children of `parent` by `place`.
    fn sort_children(
        world: &mut Self::World,
        parent: Self::Object,
        place: impl Fn(Self::Object) -> usize,
    ) {
        let _ = (world, parent, place);
    }

    /// A number that is new whenever an object gains or loses its [`Saveable`] or gets another, and
    /// that no other world has. With it, a tick in which none has does not look at the objects.
    fn census(world: &Self::World) -> Option<u64> {
        let _ = world;
        None
    }

    /// A mark in time for [`Access::each_changed`], from a world that tracks changes. With it, a
    /// save encodes only the objects that have changed since the one before.
    fn change_mark(world: &mut Self::World) -> Option<u64> {
        let _ = world;
        None
    }

    /// Visits what [`each_saveable`](Self::each_saveable) does, with a number that objects share
    /// only if they have the same components. One answer of the factories can then serve many.
    ///
    /// A world that gives a [`change_mark`](Self::change_mark) must give these numbers too, and
    /// each must keep its meaning from one call to the next.
    fn each_with_archetype(world: &Self::World, mut visit: impl FnMut(Self::Object, Option<u32>)) {
        Self::each_saveable(world, |object, _| visit(object, None));
    }
}

/// Access to the components of type `T` in a host's world.
pub trait Access<T: 'static>: Host {
    /// A borrowed component.
    type Ref<'w>: Deref<Target = T>;

    /// The component of an object, if it is alive and has one.
    fn get(world: &Self::World, object: Self::Object) -> Option<Self::Ref<'_>>;

    /// Whether an object is alive and has the component.
    fn has(world: &Self::World, object: Self::Object) -> bool {
        Self::get(world, object).is_some()
    }

    /// Visits every such component, in any order.
    fn each(world: &Self::World, visit: impl FnMut(Self::Object, &T));

    /// Visits at least every object whose component was added or changed after a
    /// [`change_mark`](Host::change_mark).
    fn each_changed(world: &Self::World, since: u64, mut visit: impl FnMut(Self::Object)) {
        let _ = since;
        Self::each(world, |object, _| visit(object));
    }

    /// Gives a live object the component, in place of any that it has.
    fn insert(world: &mut Self::World, object: Self::Object, component: T);

    /// Takes the component from an object, if it has one.
    fn remove(world: &mut Self::World, object: Self::Object);

    /// Changes the component in place, even one that the engine treats as immutable. Returns
    /// whether the object has one.
    fn modify(world: &mut Self::World, object: Self::Object, change: impl FnOnce(&mut T)) -> bool;
}

/// Mutable borrows of the components of type `T`, where the engine allows them.
pub trait AccessMut<T: 'static>: Access<T> {
    /// A mutably borrowed component.
    type Mut<'w>: DerefMut<Target = T>;

    /// The component of an object, if it is alive and has one.
    fn get_mut(world: &mut Self::World, object: Self::Object) -> Option<Self::Mut<'_>>;
}
