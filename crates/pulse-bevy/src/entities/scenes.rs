//! Ids for the entities of a scene, made from their names.

use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::Allow};
use bevy_reflect::{Reflect, std_traits::ReflectDefault};

use super::{
    SavedComponents, SpawnedSaveable,
    hierarchy::{ancestors, with_descendants},
};
use crate::{InnerSaveable, Saveable, Saves};

/// Beside a [`Saveable`], saves the named entities under it that have a saved component. It is for
/// the root of a `bsn!` scene, a scene file or a glTF, which may arrive frames later.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_transform::prelude::*, pulse_bevy::prelude::*};
/// # #[derive(Component)] struct Health(u32);
/// fn build_cellar(mut commands: Commands) {
///     commands.spawn((
///         Saveable::scope_root("cellar"),
///         SaveableScene,
///         children![(Name::new("Barrel"), Health(3)), (Name::new("Wall"), Transform::IDENTITY)],
///     ));
/// }
/// ```
///
/// An id is made from the root's id and the `Name`s on the way down, so the order of a scene does not
/// matter, and each copy has ids of its own. Two saved entities must not have the same path.
///
/// An entity with no saved component but its name, pose and visibility is scenery, like the wall
/// above. It stays out of saves until it gets one, so a patch can move it.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Clone, Default)]
pub struct SaveableScene;

/// The `Saveable` that a named entity of a scene gets if it ever needs one. It is worked out at
/// first sight, since play may rename the entity or hang it elsewhere.
#[derive(Component)]
#[component(storage = "SparseSet", clone_behavior = Ignore)]
pub(super) struct Piece(Saveable);

/// The pieces of which the manager has yet to be asked whether it has a record.
#[derive(Resource, Default)]
pub(super) struct Unchecked(Vec<Entity>);

type New =
    (Or<(Changed<ChildOf>, Added<Name>, Added<SaveableScene>, Added<Saveable>)>, Allow<Disabled>);

pub(super) fn identify_pieces(world: &mut World, new: &mut QueryState<Entity, New>) {
    let new = Vec::from_iter(new.iter(world));
    mark_pieces(world, new);
    save_those_with_state(world);
    save_those_with_records(world);
}

/// For a scene that a spawner has made in a load, which needs the ids before it goes on.
pub(crate) fn identify_pieces_of(world: &mut World, root: Entity) {
    let signs = SavedComponents::signs_of_state(world);
    for entity in mark_pieces(world, vec![root]) {
        let found = world.get_entity(entity);
        if found.is_ok_and(|found| signs.iter().any(|sign| found.contains_id(*sign))) {
            make_saveable(world, entity);
        }
    }
}

/// Marks the pieces among some entities and their descendants, and returns them.
fn mark_pieces(world: &mut World, entities: Vec<Entity>) -> Vec<Entity> {
    let mut marked = Vec::new();
    for entity in with_descendants(world, entities) {
        if let Some(saveable) = saveable_for(world, entity) {
            world.entity_mut(entity).insert(Piece(saveable));
            marked.push(entity);
        }
    }
    world.get_resource_or_init::<Unchecked>().0.extend(&marked);
    marked
}

fn saveable_for(world: &World, entity: Entity) -> Option<Saveable> {
    let found = world.get_entity(entity).ok()?;
    let has_a_way_to_an_id = found.contains::<Saveable>()
        || found.contains::<Piece>()
        || found.contains::<InnerSaveable>()
        || found.contains::<SpawnedSaveable>();
    if has_a_way_to_an_id {
        return None;
    }
    let mut path = vec![stable_name(world, entity)?];
    for ancestor in ancestors(world, entity) {
        if let Some(Piece(piece)) = world.get(ancestor) {
            return Some(descend(piece, &path, !piece.is_inner()));
        }
        if let Some(root) = world.get::<Saveable>(ancestor) {
            world.get::<SaveableScene>(ancestor)?;
            return Some(descend(root, &path, root.is_scope_root()));
        }
        path.extend(stable_name(world, ancestor));
    }
    None
}

/// `path` has the innermost name first. The things in a level each have a fate of their own, while
/// the pieces of anything else go where it goes.
fn descend(outer: &Saveable, path: &[&str], is_in_a_level: bool) -> Saveable {
    let mut saveable = outer.0.clone();
    for name in path.iter().rev() {
        saveable = if is_in_a_level { saveable.placed_inside(name) } else { saveable.inner(name) };
    }
    Saveable(saveable)
}

/// Bevy calls a glTF node with no name after its index, which changes when the file is reordered.
fn stable_name(world: &World, entity: Entity) -> Option<&str> {
    let name = world.get::<Name>(entity)?.as_str();
    let index = name.strip_prefix("GltfNode").and_then(|rest| rest.parse::<usize>().ok());
    index.is_none().then_some(name)
}

fn save_those_with_state(world: &mut World) {
    let Some(piece) = world.component_id::<Piece>() else { return };
    let saveable = world.register_component::<Saveable>();
    let signs = SavedComponents::signs_of_state(world);
    let mut due = Vec::new();
    for archetype in world.archetypes().iter() {
        if archetype.contains(piece)
            && !archetype.contains(saveable)
            && signs.iter().any(|sign| archetype.contains(*sign))
        {
            due.extend(archetype.entities().iter().map(|entity| entity.id()));
        }
    }
    for entity in due {
        make_saveable(world, entity);
    }
}

/// A piece that got its first saved component in play looks like scenery in a fresh scene.
fn save_those_with_records(world: &mut World) {
    if !world.contains_resource::<Saves>() {
        return;
    }
    let mut due = std::mem::take(&mut world.resource_mut::<Unchecked>().0);
    let saves = world.resource::<Saves>();
    due.retain(|entity| world.get(*entity).is_some_and(|Piece(it)| saves.has_record(it.id())));
    for entity in due {
        make_saveable(world, entity);
    }
}

type Scenery = (With<Piece>, Without<Saveable>, Allow<Disabled>);

/// A load brings other records.
pub(crate) fn check_scenery_again(world: &mut World) {
    let scenery = world.query_filtered::<Entity, Scenery>().iter(world).collect();
    world.insert_resource(Unchecked(scenery));
}

fn make_saveable(world: &mut World, entity: Entity) {
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    if let Some(Piece(saveable)) = entity.get().filter(|_| !entity.contains::<Saveable>()) {
        let saveable = saveable.clone();
        entity.insert(saveable);
    }
}
