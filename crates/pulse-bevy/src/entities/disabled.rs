//! Saving `Disabled`.

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use pulse_core::{Access, prelude::*};
use serde::{Deserialize, Serialize};

use super::SavedComponents;
use crate::Bevy;

#[derive(Serialize, Deserialize)]
pub(super) struct SavedDisabled;

// The derive would register the class at link time, and so add it to every game's schema lock.
impl SaveData for SavedDisabled {
    const CLASS: &'static str = "pulse.bevy.Disabled";
}

/// It yields to a stand-in of the game's own, but still reads the saves from before that was added.
pub(super) struct DisabledPart;

impl PartAdapter for DisabledPart {
    type Host = Bevy;
    type Data = SavedDisabled;

    const IS_BUILT_IN: bool = true;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        Bevy::each(world, |entity, _: &Disabled| visit(entity));
    }

    fn is_holder(&self, world: &World, entity: Entity) -> Option<bool> {
        Some(world.get::<Disabled>(entity).is_some())
    }

    fn save(&self, cx: &mut SaveContext<Bevy>) -> Result<Option<SavedDisabled>, ModelError> {
        Ok((!SavedComponents::has::<Disabled>(cx.world())).then_some(SavedDisabled))
    }

    fn load(
        &self,
        data: Option<SavedDisabled>,
        cx: &mut LoadContext<Bevy>,
    ) -> Result<(), ModelError> {
        match data {
            Some(_) if cx.find::<Disabled>().is_none() => cx.insert(Disabled),
            None if !SavedComponents::has::<Disabled>(cx.world()) => cx.remove::<Disabled>(),
            _ => {}
        }
        Ok(())
    }

    fn reads(&self) -> Option<Reads<Bevy>> {
        Some(Reads::nothing().component::<Disabled>())
    }
}
