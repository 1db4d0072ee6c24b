//! Saving `Name`, unless it is the one that the level gives.
//!
//! Games and Mova find entities by name, so a save must not undo a patch that renames one.

use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::Allow};
use pulse_core::prelude::*;
use serde::{Deserialize, Serialize};

use super::SavedComponents;
use crate::{Bevy, Saveable};

/// It holds `None` for an entity that has lost its name in play.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct SavedName(Option<String>);

// The derive would register the class at link time, and so add it to every game's schema lock.
impl SaveData for SavedName {
    const CLASS: &'static str = "pulse.bevy.Name";
}

/// The name that an entity was made with. It is on all saveable entities that have had a name.
#[derive(Component)]
#[component(storage = "SparseSet", clone_behavior = Ignore)]
pub(super) struct FirstName(Option<Name>);

type Unnoted = (Without<FirstName>, Allow<Disabled>);

pub(super) fn note_first_names(
    world: &mut World,
    named: &mut QueryState<(Entity, Ref<Saveable>, &Name), Unnoted>,
) {
    let mut firsts = Vec::new();
    for (entity, saveable, name) in named.iter(world) {
        // An entity that has been here for a frame with no name has got this one in play.
        firsts.push((entity, FirstName(saveable.is_added().then(|| name.clone()))));
    }
    if !firsts.is_empty() {
        world.insert_batch(firsts);
    }
}

pub(super) struct NamePart;

impl PartAdapter for NamePart {
    type Host = Bevy;
    type Data = SavedName;

    const IS_BUILT_IN: bool = true;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        let Some(saveable) = world.component_id::<Saveable>() else { return };
        let signs = [world.component_id::<Name>(), world.component_id::<FirstName>()];
        // Going by archetypes passes over named scenery at no cost for each entity.
        for archetype in world.archetypes().iter().filter(|it| it.contains(saveable)) {
            if signs.iter().flatten().any(|sign| archetype.contains(*sign)) {
                for entity in archetype.entities() {
                    visit(entity.id());
                }
            }
        }
    }

    fn is_holder(&self, world: &World, entity: Entity) -> Option<bool> {
        let entity = world.get_entity(entity);
        Some(entity.is_ok_and(|it| it.contains::<Name>() || it.contains::<FirstName>()))
    }

    fn save(&self, cx: &mut SaveContext<Bevy>) -> Result<Option<SavedName>, ModelError> {
        if SavedComponents::has::<Name>(cx.world()) {
            return Ok(None);
        }
        let name = cx.find::<Name>();
        let is_renamed = cx.find::<FirstName>().is_some_and(|first| first.0.as_ref() != name);
        // A spawner does not know what name the game or a level has given to one of its kind.
        let is_remade = cx.find::<Saveable>().is_some_and(|it| it.needs_spawner());
        let is_needed = is_renamed || is_remade && name.is_some();
        Ok(is_needed.then(|| SavedName(name.map(|name| name.as_str().to_owned()))))
    }

    fn load(&self, data: Option<SavedName>, cx: &mut LoadContext<Bevy>) -> Result<(), ModelError> {
        let current = cx.find::<Name>().cloned();
        let wanted = match (data, cx.find::<FirstName>()) {
            (Some(saved), _) => saved.0.map(Name::new),
            (None, Some(first)) if !SavedComponents::has::<Name>(cx.world()) => first.0.clone(),
            (None, _) => return Ok(()),
        };
        if wanted == current {
            return Ok(());
        }
        if cx.find::<FirstName>().is_none() {
            cx.insert(FirstName(current));
        }
        match wanted {
            Some(name) => cx.insert(name),
            None => cx.remove::<Name>(),
        }
        Ok(())
    }

    fn reads(&self) -> Option<Reads<Bevy>> {
        Some(Reads::nothing().component::<Name>())
    }
}
