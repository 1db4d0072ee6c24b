//! Telling the managers of a world what has changed, so that a save need not read all of it.

use std::collections::HashMap;

use hecs::{Entity, World};
use pulse_core::SaveId;
use pulse_scene::Children;

use crate::journal::keep_journal;

/// Has saves, checkpoints and rewinds read only the entities that the game has [`note`](crate::note)d
/// since the last one. It also [keeps a journal](keep_journal).
///
/// From now on, the game has to note each entity whose saved components it writes to. Pulse sees for
/// itself when one gains or loses a component, or moves in the hierarchy. An editor build checks
/// every save for a change that was not noted, and reports it.
///
/// ```
/// use pulse_hecs::prelude::*;
///
/// let mut world = hecs::World::new();
/// pulse_hecs::track_changes(&mut world);
/// let cart = world.spawn((Saveable::named("cart"), Pose::IDENTITY));
/// pulse_hecs::note(&mut world, cart);
///
/// world.get::<&mut Pose>(cart)?.translation[0] += 1.0;
/// pulse_hecs::note(&mut world, cart);
/// # Ok::<(), hecs::ComponentError>(())
/// ```
pub fn track_changes(world: &mut World) {
    keep_journal(world);
    if world.query_mut::<&Changes>().into_iter().next().is_none() {
        world.spawn((Changes::new(),));
    }
}

struct Changes {
    /// It is random at first, so that a mark means nothing in another world, and rises with each mark.
    first_mark: u64,
    now: u64,
    /// By the id of an entity: the last one with that id to be noted, and when.
    noted: Vec<(Entity, u64)>,
    /// The children of each parent at the last mark.
    families: HashMap<Entity, Vec<Entity>>,
}

impl Changes {
    fn new() -> Self {
        let first_mark = (SaveId::random().as_u128() as u64 >> 1) + 1;
        Self { first_mark, now: first_mark, noted: Vec::new(), families: HashMap::new() }
    }

    fn note(&mut self, entity: Entity) {
        let index = entity.id() as usize;
        if self.noted.len() <= index {
            self.noted.resize(index + 1, (Entity::DANGLING, 0));
        }
        self.noted[index] = (entity, self.now);
    }

    /// Notes all children of each parent that has other children than before, or in another order.
    fn compare_families(&mut self, world: &World) {
        let mut before = std::mem::take(&mut self.families);
        for (parent, children) in &mut world.query::<(Entity, &Children)>() {
            let children = || children.iter().copied().filter(|child| world.contains(*child));
            let mut family = before.remove(&parent).unwrap_or_default();
            if !children().eq(family.iter().copied()) {
                for child in std::mem::replace(&mut family, children().collect()) {
                    self.note_if_alive(world, child);
                }
                for child in children() {
                    self.note(child);
                }
            }
            self.families.insert(parent, family);
        }
        for child in before.into_values().flatten() {
            self.note_if_alive(world, child);
        }
    }

    fn note_if_alive(&mut self, world: &World, entity: Entity) {
        if world.contains(entity) {
            self.note(entity);
        }
    }
}

#[inline]
pub(crate) fn note(world: &mut World, entity: Entity) {
    // A dead entity would take the place of the live one that has its id by now.
    if !world.contains(entity) {
        return;
    }
    if let Some(changes) = world.query_mut::<&mut Changes>().into_iter().next() {
        changes.note(entity);
    }
}

/// The present, if the world tracks changes. Whatever is noted from now on is after it.
pub(crate) fn mark(world: &World) -> Option<u64> {
    let mut query = world.query::<&mut Changes>();
    let changes = query.iter().next()?;
    changes.compare_families(world);
    changes.now += 1;
    Some(changes.now)
}

/// Visits the live entities that were noted after a mark. Returns `false` if that is not of this world.
pub(crate) fn each_since(world: &World, mark: u64, mut visit: impl FnMut(Entity)) -> bool {
    let mut query = world.query::<&Changes>();
    let changes = query.iter().next().filter(|it| (it.first_mark..=it.now).contains(&mark));
    let Some(changes) = changes else { return false };
    for &(entity, at) in &changes.noted {
        if at >= mark && world.contains(entity) {
            visit(entity);
        }
    }
    true
}

/// Makes every mark so far void, since the world's archetypes have been numbered anew.
pub(crate) fn start_over(world: &mut World) {
    for changes in world.query_mut::<&mut Changes>() {
        *changes = Changes::new();
    }
}
