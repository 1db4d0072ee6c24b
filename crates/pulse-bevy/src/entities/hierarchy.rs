//! Walks over parents and children. Bevy does not rule out a cycle, so each ends in spite of one.

use bevy_ecs::{entity::EntityHashSet, prelude::*};

use crate::Saveable;

/// The parent of an entity, that one's parent, and so on.
pub(crate) fn ancestors(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    let parent_of = |child: &Entity| world.get::<ChildOf>(*child).map(ChildOf::parent);
    std::iter::successors(parent_of(&entity), parent_of).take(world.entities().len() as usize)
}

/// Some entities and all that hang under them, each once.
pub(crate) fn with_descendants(world: &World, mut pending: Vec<Entity>) -> Vec<Entity> {
    let mut seen = EntityHashSet::new();
    let mut all = Vec::new();
    while let Some(entity) = pending.pop() {
        if seen.insert(entity) {
            all.push(entity);
            pending.extend(world.get::<Children>(entity).into_iter().flatten());
        }
    }
    all
}

/// The nearest saveable ancestor that is no inner object, and so has a scope and a kind of its own.
pub(crate) fn owner_above(world: &World, entity: Entity) -> Option<(Entity, &Saveable)> {
    ancestors(world, entity).find_map(|ancestor| {
        let saveable = world.get::<Saveable>(ancestor).filter(|it| !it.is_inner())?;
        Some((ancestor, saveable))
    })
}
