//! The entities that a level spawns with only a [`SpawnedSaveable`].
//!
//! They get new ids each time that the level is built, and those of the last visit come back from
//! their records. So the level's root remembers how many it has brought, and that many are removed
//! from each later build.

use std::collections::BTreeMap;

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use pulse_core::{Access, Host, prelude::*};
use serde::{Deserialize, Serialize};

use super::{SavedComponents, SpawnedSaveable, spawned::leader_of};
use crate::Bevy;

/// How many entities of each sort have come with a level. A sort is named by the classes of the
/// components that require the marker, so a boss who is new to the level is not taken for a goblin.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(storage = "SparseSet", clone_behavior = Ignore)]
#[serde(transparent)]
pub(super) struct Population(BTreeMap<String, u32>);

// The derive would register the class at link time, and so add it to every game's schema lock.
impl SaveData for Population {
    const CLASS: &'static str = "pulse.bevy.Population";
}

impl Population {
    /// Counts the entities of one build, and gives those that earlier builds have brought already.
    fn admit(&mut self, world: &World, members: &[Entity]) -> Vec<Entity> {
        let mut counts = BTreeMap::<String, u32>::new();
        let mut repeated = Vec::new();
        for &member in members {
            let Some(sort) = sort_of(world, member) else { continue };
            let earlier = self.0.get(&sort).copied().unwrap_or(0);
            let count = counts.entry(sort).or_default();
            *count += 1;
            if *count <= earlier {
                repeated.push(member);
            }
        }
        for (sort, count) in counts {
            let most = self.0.entry(sort).or_default();
            *most = count.max(*most);
        }
        repeated
    }
}

/// It is `None` for an entity that has gone.
fn sort_of(world: &World, entity: Entity) -> Option<String> {
    let marker = world.component_id::<SpawnedSaveable>()?;
    let components = world.inspect_entity(entity).ok()?.map(|(_, component)| component);
    let requiring =
        components.filter(|it| it.required_components().iter_ids().any(|id| id == marker));
    let classes = requiring.filter_map(|it| SavedComponents::class_of(world, it.type_id()?));
    let mut classes = Vec::from_iter(classes);
    classes.sort_unstable();
    Some(classes.join(" "))
}

#[derive(Resource, Default)]
pub(crate) struct Arrivals {
    /// The scope roots that have come since [`count_arrivals`] last ran.
    roots: EntityHashSet,
    /// The marked entities that the game has spawned in that time, in order.
    marked: Vec<Entity>,
    /// Those that have come with each root. The manager is about to give that root its record.
    with_root: BTreeMap<Entity, Vec<Entity>>,
}

impl Arrivals {
    pub(crate) fn add_root(&mut self, root: Entity) {
        self.roots.insert(root);
    }

    pub(super) fn add_marked(&mut self, entity: Entity) {
        self.marked.push(entity);
    }
}

/// Gives each new root the population of a first visit. If it has a record, that then corrects it.
pub(super) fn count_arrivals(world: &mut World) {
    let Arrivals { roots, marked, .. } = std::mem::take(&mut *world.resource_mut::<Arrivals>());
    if roots.is_empty() {
        return;
    }
    let mut with_root = BTreeMap::<Entity, Vec<Entity>>::new();
    for entity in marked {
        if let Some((root, _)) = leader_of(world, entity).filter(|(it, _)| roots.contains(it)) {
            with_root.entry(root).or_default().push(entity);
        }
    }
    for (&root, members) in &with_root {
        // A load that has built the level itself has given the root its record already.
        let mut population = world.get::<Population>(root).cloned().unwrap_or_default();
        population.admit(world, members);
        world.entity_mut(root).insert(population);
    }
    world.resource_mut::<Arrivals>().with_root = with_root;
}

pub(super) struct PopulationPart;

impl PartAdapter for PopulationPart {
    type Host = Bevy;
    type Data = Population;

    const IS_BUILT_IN: bool = true;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        Bevy::each(world, |entity, _: &Population| visit(entity));
    }

    fn is_holder(&self, world: &World, entity: Entity) -> Option<bool> {
        Some(world.get::<Population>(entity).is_some())
    }

    fn save(&self, cx: &mut SaveContext<Bevy>) -> Result<Option<Population>, ModelError> {
        Ok(cx.find::<Population>().cloned())
    }

    fn load(&self, data: Option<Population>, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let root = cx.object();
        let world = cx.world_mut();
        let arrivals = world.get_resource_mut::<Arrivals>();
        let members = arrivals.and_then(|mut it| it.with_root.remove(&root)).unwrap_or_default();
        let mut population = data.unwrap_or_default();
        for repeated in population.admit(world, &members) {
            Bevy::despawn(world, repeated);
        }
        if population.0.is_empty() {
            cx.remove::<Population>();
        } else {
            cx.insert(population);
        }
        Ok(())
    }

    fn reads(&self) -> Option<Reads<Bevy>> {
        Some(Reads::nothing().component::<Population>())
    }
}
