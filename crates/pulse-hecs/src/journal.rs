//! Telling the managers of a world what has come and gone, so that they need not look at all of it.

use hecs::{Entity, World};
use pulse_core::Journal;

use crate::changes;

/// Has the managers of this world look only at the entities that the game [`note`]s.
///
/// hecs gives no events, so a tick otherwise takes one pass over all saveable entities. With a
/// journal, its cost does not depend on their number. The journal is an entity, and so goes with
/// `World::clear`.
///
/// ```
/// use pulse_hecs::prelude::*;
///
/// let mut world = hecs::World::new();
/// pulse_hecs::keep_journal(&mut world);
///
/// let rat = world.spawn((Saveable::spawned(SaveId::random(), "rat"), Pose::IDENTITY));
/// pulse_hecs::note(&mut world, rat);
/// world.despawn(rat)?;
/// pulse_hecs::note(&mut world, rat);
/// # Ok::<(), hecs::NoSuchEntity>(())
/// ```
pub fn keep_journal(world: &mut World) {
    if of(world).is_none() {
        world.spawn((Journal::<Entity>::new(),));
    }
}

/// Notes that a saveable entity has been spawned or despawned, or given another `Saveable`. It
/// does nothing unless the world [keeps a journal](keep_journal). In a world that
/// [tracks changes](crate::track_changes), it is also for an entity that has been written to.
///
/// What a manager spawns or despawns is noted already, and so is a `move_to_scope`. If the game
/// misses an entity, the manager finds it as soon as the number of entities is off, and at the
/// latest at the next save or load.
pub fn note(world: &mut World, entity: Entity) {
    if let Some(journal) = world.query_mut::<&mut Journal<Entity>>().into_iter().next() {
        journal.note(entity);
        changes::note(world, entity);
    }
}

pub(crate) fn of(world: &World) -> Option<hecs::Ref<'_, Journal<Entity>>> {
    let entity = world.query::<Entity>().with::<&Journal<Entity>>().iter().next()?;
    world.get::<&Journal<Entity>>(entity).ok()
}
