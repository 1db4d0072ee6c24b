//! What Pulse asks of an engine's world.

use std::any::{Any, TypeId};
use std::fmt::{self, Debug};
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use pulse_format::HandleType;

use super::{Journal, Saveable};

/// Calls its second argument on each handle of another object that a `T` holds.
pub type VisitHandles<H, T> = fn(&mut T, &mut dyn FnMut(&mut <H as Host>::Object));

/// An engine's world, as Pulse sees it. `pulse-hecs` and `pulse-bevy` have one each.
///
/// For a world of `Vec`s or `SlotMap`s, [`arena_host!`](crate::arena_host) writes one. For any other,
/// implement the methods that have no default, and [`Access`] for each component that is saved.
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

    /// The call with which a game registers a component, as reports name it.
    const PART_CALL: &'static str = "part";

    /// The same for a resource.
    const RESOURCE_CALL: &'static str = "static_adapter";

    /// Whether a game can see that a component has been written to. A load then leaves alone those
    /// that have their saved value already.
    const SHOWS_WRITES: bool = false;

    /// Whether the engine takes stack for each level of a hierarchy. A load then cuts a chain of
    /// parents that is four times as long as [`Limits::max_depth`](crate::Limits::max_depth).
    const RECURSES_INTO_CHILDREN: bool = false;

    /// Whether the engine itself keeps the [`journal`](Self::journal), so that it misses nothing. A
    /// save or a load otherwise begins with a look at every object.
    const JOURNAL_IS_COMPLETE: bool = false;

    /// What a report says to do about a change that [`Access::each_changed`] has not shown.
    const HOW_TO_SHOW_CHANGES: &'static str = "have `each_changed` visit it";

    /// A small number that no two live objects share. Pulse indexes tables with it.
    fn index(object: Self::Object) -> u32;

    /// A handle with this [`index`](Self::index) that no live object ever has. It stands in for an
    /// object that is away, and number 0 for none at all.
    fn placeholder(index: u32) -> Self::Object;

    /// Whether a handle means "no object", and is saved as it is. An engine that has such a constant
    /// of its own adds it; that must be a [`placeholder`](Self::placeholder) with a huge index.
    fn is_nothing(object: Self::Object) -> bool {
        object == Self::placeholder(0)
    }

    /// Every type by which the game refers to objects. A save fails if it meets one that it was not
    /// told how to turn into an id. A world with typed keys, as `slotmap` has, lists them all.
    fn handle_types() -> Vec<HandleType> {
        Vec::from_iter(Self::OBJECT_IS_OWN_TYPE.then(HandleType::of::<Self::Object>))
    }

    /// For an engine whose handles serialize as a `u64`: the handle that it reads from this number,
    /// if any. A save can then also find an undeclared handle whose type serde does not show.
    fn handle_from_bits(bits: u64) -> Option<Self::Object> {
        let _ = bits;
        None
    }

    /// The reverse of that. A patch can then merge two parts that both hold handles.
    fn handle_to_bits(object: Self::Object) -> Option<u64> {
        let _ = object;
        None
    }

    /// Whether the object is alive.
    fn contains(world: &Self::World, object: Self::Object) -> bool;

    /// Visits every live object that has a [`Saveable`], in the order in which the game's own loops do.
    fn each_saveable(world: &Self::World, visit: impl FnMut(Self::Object, &Saveable));

    /// The [`Saveable`] of an object, if it is alive and has one.
    fn saveable(world: &Self::World, object: Self::Object)
    -> Option<impl Deref<Target = Saveable>>;

    /// Calls `visit` with the [`saveable`](Self::saveable) of each of these objects, in their order. An
    /// engine can answer for many faster than for each.
    fn each_saveable_of(
        world: &Self::World,
        objects: &[Self::Object],
        mut visit: impl FnMut(Option<&Saveable>),
    ) {
        for &object in objects {
            visit(Self::saveable(world, object).as_deref());
        }
    }

    /// Replaces the [`Saveable`] of a live object.
    fn set_saveable(world: &mut Self::World, object: Self::Object, saveable: Saveable);

    /// Removes an object and all that hangs under it. Does nothing if it is gone already.
    fn despawn(world: &mut Self::World, object: Self::Object);

    /// Has [`each_saveable`](Self::each_saveable) and the game's own loops visit these objects in this
    /// order, as far as the world can move them without changing their handles. They are all that have
    /// a [`Saveable`]. A load calls it last if the game [keeps the order](crate::ManagerBuilder::keep_order),
    /// and has by then called its spawners in that order.
    fn arrange(world: &mut Self::World, objects: &[Self::Object]) {
        let _ = (world, objects);
    }

    /// The factory that is asked last of the registered ones. Its models count as built in: an
    /// object that was saved with one can get a model of the game's own without a migration. They
    /// are cached only when the game asks for one, get no `before_` and `after_` hooks on load, and
    /// must not be pending. Beside a model of the game's own that does not ask for its object's
    /// [`attachment`](crate::SaveContext::attachment), the built-in one is saved too.
    fn built_in_factory() -> Option<BuiltInFactory<Self>> {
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

    /// Visits every object that has [`children`](Self::children), with them. A load does so in each
    /// of its ticks, to see what the game has moved, so an engine answers from its own tables.
    fn each_parent(world: &Self::World, mut visit: impl FnMut(Self::Object, &[Self::Object])) {
        Self::each_saveable(world, |object, _| {
            let children = Self::children(world, object);
            if !children.is_empty() {
                visit(object, &children);
            }
        });
    }

    /// Marks an object whose parent is away, or takes that mark off. With the next method, this lets
    /// a game end the wait by moving the object.
    fn set_awaits_parent(world: &mut Self::World, child: Self::Object, awaits: bool) {
        let _ = (world, child, awaits);
    }

    /// Whether an object still has that mark, and is where it was when it got it.
    fn awaits_parent(world: &Self::World, child: Self::Object) -> bool {
        let _ = (world, child);
        true
    }

    /// The world's list of the objects that have come, gone or changed their [`Saveable`]. With it,
    /// a tick looks at those objects alone, and otherwise at all.
    fn journal(world: &Self::World) -> Option<impl Deref<Target = Journal<Self::Object>>> {
        let _ = world;
        None::<&Journal<Self::Object>>
    }

    /// Adds an object to the [`journal`](Self::journal), if the world has one that the game keeps by
    /// hand. Pulse calls this for what its spawners return.
    fn note(world: &mut Self::World, object: Self::Object) {
        let _ = (world, object);
    }

    /// Says that what happens to the world from now on is a manager's doing, or no longer is. It is
    /// for an engine whose games observe such changes.
    fn set_restoring(world: &mut Self::World, is_restoring: bool) {
        let _ = (world, is_restoring);
    }

    /// The number of live objects that have a [`Saveable`], if it is known without counting them.
    /// It shows when a journal has missed one, and the manager then looks at all objects.
    fn saveable_count(world: &Self::World) -> Option<usize> {
        let _ = world;
        None
    }

    /// Visits the type of each of an object's components. With it, a save reports a component that
    /// derives `SaveData` and was never registered.
    fn each_component_type(world: &Self::World, object: Self::Object, visit: impl FnMut(TypeId)) {
        let _ = (world, object, visit);
    }

    /// Visits the type of each value that the world holds beside its objects, and that the host does
    /// not save. With it, a save reports a resource that derives `SaveData` and was never registered.
    fn each_unsaved_resource_type(world: &Self::World, visit: impl FnMut(TypeId)) {
        let _ = (world, visit);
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

/// The [`ModelFactory`](crate::ModelFactory) that comes with a host. Make one with `into`.
// The type is erased so that a host need not know what a model is.
pub struct BuiltInFactory<H>(Box<dyn Any>, PhantomData<fn() -> H>);

impl<H> BuiltInFactory<H> {
    pub(crate) fn erased(factory: Box<dyn Any>) -> Self {
        Self(factory, PhantomData)
    }

    pub(crate) fn into_erased(self) -> Box<dyn Any> {
        self.0
    }
}

impl<H> Debug for BuiltInFactory<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BuiltInFactory").finish_non_exhaustive()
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

    /// [`modify`](Self::modify) for each of these objects that has the component. `change` is also
    /// given the object's place among them. An engine can do that for many faster than for each.
    fn modify_each(
        world: &mut Self::World,
        objects: &[Self::Object],
        mut change: impl FnMut(usize, &mut T),
    ) {
        for (place, &object) in objects.iter().enumerate() {
            Self::modify(world, object, |component| change(place, component));
        }
    }
}

/// Mutable borrows of the components of type `T`, where the engine allows them.
pub trait AccessMut<T: 'static>: Access<T> {
    /// A mutably borrowed component.
    type Mut<'w>: DerefMut<Target = T>;

    /// The component of an object, if it is alive and has one.
    fn get_mut(world: &mut Self::World, object: Self::Object) -> Option<Self::Mut<'_>>;
}
