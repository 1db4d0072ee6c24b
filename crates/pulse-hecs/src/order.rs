//! Putting a world's entities in a given order.

use hecs::{Entity, World};
use pulse_core::Saveable;

/// Has queries visit the entities that are not saveable first, and then these in their order.
///
/// A query goes through archetypes in the order in which they were made, and hecs cannot move them.
/// So all entities move to a new world, under the handles that they have.
pub(crate) fn arrange(world: &mut World, saveables: &[Entity]) {
    world.flush();
    let free = Vec::from_iter(world.freelist());
    let others = Vec::from_iter(world.query_mut::<Entity>().without::<&Saveable>());
    let in_order = || others.iter().chain(saveables).copied();

    // hecs searches its list of free ids for each id that is claimed below the highest so far. With
    // the ids claimed in rising order, and that list then emptied, no search takes any time.
    let mut arranged = World::new();
    let mut by_id = Vec::from_iter(in_order());
    by_id.sort_unstable_by_key(|entity| entity.id());
    for entity in by_id {
        arranged.spawn_at(entity, ());
    }
    arranged.set_freelist(&[]);
    for entity in in_order() {
        if let Ok(components) = world.take(entity) {
            arranged.spawn_at(entity, components);
        }
    }
    // The handles of dead entities must stay dead.
    arranged.set_freelist(&free);
    *world = arranged;
}
