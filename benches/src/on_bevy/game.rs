//! A game in play on Bevy.

use bevy_camera::visibility::Visibility;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use pulse_bevy::prelude::*;

use super::{OnBevy, populate, pulse};
use crate::Result;
use crate::contestant::Spawning;
use crate::game::Game;
use crate::village::{Object, Village};

/// The manager stays in the world between ticks, as in an app, so that despawn hooks reach it.
pub(crate) struct BevyGame(World);

impl Game for BevyGame {
    type Engine = OnBevy;

    fn start(slots: Slots) -> Result<Self> {
        let (mut world, saves) = pulse::start(slots, Spawning::InBatches)?;
        world.insert_resource(saves);
        Ok(Self(world))
    }

    fn world(&mut self) -> &mut World {
        &mut self.0
    }

    fn with_manager<T>(&mut self, call: impl FnOnce(&mut SaveManager<Bevy>, &mut World) -> T) -> T {
        self.0.resource_scope(|world, mut saves: Mut<Saves>| call(&mut saves, world))
    }

    fn populate(
        &mut self,
        village: &Village,
        mark: impl Fn(&Object) -> pulse_core::Saveable,
    ) -> Vec<Entity> {
        populate(&mut self.0, village, |object| Saveable::from(mark(object)))
    }

    fn spawn(&mut self, saveable: pulse_core::Saveable) -> Entity {
        self.0.spawn((Saveable::from(saveable), Transform::IDENTITY, Visibility::Inherited)).id()
    }

    fn despawn(&mut self, entity: Entity) -> Result {
        Ok(self.0.try_despawn(entity)?)
    }

    fn leave(&mut self, _: &Scope, root: Entity) -> Result {
        self.despawn(root)
    }

    fn x(&mut self, entity: Entity) -> Result<f32> {
        Ok(self.0.get::<Transform>(entity).ok_or(NO_TRANSFORM)?.translation.x)
    }

    fn set_x(&mut self, entity: Entity, x: f32) -> Result {
        self.0.get_mut::<Transform>(entity).ok_or(NO_TRANSFORM)?.translation.x = x;
        Ok(())
    }

    fn read_saveables(&mut self) -> u128 {
        let mut saveables = self.0.query::<&Saveable>();
        saveables.iter(&self.0).fold(0, |all, saveable| all ^ saveable.id().as_u128())
    }
}

const NO_TRANSFORM: &str = "an entity has no `Transform`";
