//! The components that make an entity an object of the save.

use std::{borrow::Cow, fmt, ops::Deref};

use bevy_ecs::{entity_disabling::Disabled, template::FromTemplate};
use bevy_ecs::{lifecycle::HookContext, prelude::*, query::Allow, world::DeferredWorld};
use bevy_reflect::Reflect;
use pulse_core::{Kind, SaveId, SaveModel, Scope, Tag};

use crate::{births, entities, lifecycle};

/// Marks an entity as an object to save, and says which one it is.
///
/// ```
/// # use {bevy_ecs::prelude::*, pulse_bevy::prelude::*};
/// fn build_cellar(mut commands: Commands) {
///     commands.spawn((
///         Saveable::scope_root("cellar"),
///         children![Saveable::named("cellar/chest").in_scope("cellar")],
///     ));
///     commands.spawn_saveable(Saveable::spawned(SaveId::random(), "rat").in_scope("cellar"));
/// }
/// ```
///
/// The clone of an entity is an object of its own, spawned in play. It has the original's kind, or
/// with none it is a [`SpawnedSaveable`](crate::SpawnedSaveable).
#[derive(Component, Clone, Debug)]
#[component(
    immutable,
    clone_behavior = Custom(entities::clone_saveable),
    on_add = births::give_state,
    on_insert = lifecycle::note_insertion,
    on_remove = lifecycle::note,
    on_despawn = lifecycle::before_despawn
)]
pub struct Saveable(pub(crate) pulse_core::Saveable);

impl Saveable {
    /// An entity that the level places, with an id made from a name that no other has.
    pub fn named(name: &str) -> Self {
        Self(pulse_core::Saveable::named(name))
    }

    /// An entity that the level places, with an id from the level's data.
    pub fn placed(id: SaveId) -> Self {
        Self(pulse_core::Saveable::placed(id))
    }

    /// An entity made in play. A load has the [spawner](crate::SaveAppExt::add_spawner) of its kind
    /// make it again.
    pub fn spawned(id: SaveId, kind: impl Into<Kind>) -> Self {
        Self(pulse_core::Saveable::spawned(id, kind))
    }

    /// The entity that stands for a level or cell. Spawning it enters the scope. Despawning it
    /// captures the scope, and despawns the entities that are in it.
    pub fn scope_root(scope: impl Into<Scope>) -> Self {
        Self(pulse_core::Saveable::scope_root(scope))
    }

    /// An entity that is always made together with this one. See also [`InnerSaveable`].
    #[must_use]
    pub fn inner(&self, name: &str) -> Self {
        Self(self.0.inner(name))
    }

    /// Puts it in a scope from the start. For a placed entity that is its home.
    #[must_use]
    pub fn in_scope(self, scope: impl Into<Scope>) -> Self {
        Self(self.0.in_scope(scope))
    }

    /// Says what it is. With a spawner for that kind, a quickload can bring a placed entity back,
    /// and it can leave its home scope.
    #[must_use]
    pub fn with_kind(self, kind: impl Into<Kind>) -> Self {
        Self(self.0.with_kind(kind))
    }

    /// Adds a tag, for data factories and collectors to match on.
    #[must_use]
    pub fn with_tag(self, tag: impl Into<Tag>) -> Self {
        Self(self.0.with_tag(tag))
    }

    /// Chooses its model class, ahead of every factory.
    #[must_use]
    pub fn with_model<M: SaveModel>(self) -> Self {
        Self(self.0.with_model::<M>())
    }
}

// This lets `bsn!` call the constructors, which it otherwise does only for a type with a `Default`.
impl FromTemplate for Saveable {
    type Template = Self;
}

impl Deref for Saveable {
    type Target = pulse_core::Saveable;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl From<pulse_core::Saveable> for Saveable {
    #[inline]
    fn from(saveable: pulse_core::Saveable) -> Self {
        Self(saveable)
    }
}

impl fmt::Display for Saveable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Marks a piece of a prefab. It gets the [`inner`](Saveable::inner) `Saveable` of this name from
/// its nearest saveable ancestor, so each copy of the prefab has ids of its own.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_transform::prelude::*, pulse_bevy::prelude::*};
/// fn tank() -> impl Bundle {
///     (Transform::IDENTITY, children![(InnerSaveable::new("turret"), Transform::IDENTITY)])
/// }
/// ```
#[derive(Component, Clone, Debug, Reflect)]
#[component(immutable, on_insert = resolve_soon)]
#[reflect(Component, Clone)]
pub struct InnerSaveable(Cow<'static, str>);

impl InnerSaveable {
    /// A piece with a name that no other under the same ancestor has.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self(name.into())
    }
}

impl FromTemplate for InnerSaveable {
    type Template = Self;
}

/// A load needs the id as soon as the spawner returns, so this cannot wait for a system.
fn resolve_soon(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    world.commands().queue(move |world: &mut World| resolve(world, entity));
}

type Unresolved = (With<InnerSaveable>, Without<Saveable>, Allow<Disabled>);

/// For the pieces that were put under their owner after they were spawned.
pub(crate) fn resolve_waiting(world: &mut World, waiting: &mut QueryState<Entity, Unresolved>) {
    for entity in Vec::from_iter(waiting.iter(world)) {
        resolve(world, entity);
    }
}

fn resolve(world: &mut World, entity: Entity) {
    if world.get::<Saveable>(entity).is_some() {
        return;
    }
    if let Some(saveable) = inner_saveable_of(world, entity) {
        world.entity_mut(entity).insert(saveable);
    }
}

/// Takes the nearest saveable ancestor through the names of the pieces on the way down from it.
fn inner_saveable_of(world: &World, piece: Entity) -> Option<Saveable> {
    let mut names = vec![world.get::<InnerSaveable>(piece)?];
    for ancestor in entities::ancestors(world, piece) {
        if let Some(owner) = world.get::<Saveable>(ancestor) {
            let outermost_first = names.iter().rev();
            return Some(outermost_first.fold(owner.clone(), |outer, name| outer.inner(&name.0)));
        }
        names.extend(world.get::<InnerSaveable>(ancestor));
    }
    None
}
