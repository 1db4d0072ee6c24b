//! A game in play on hecs, which may or may not tell its manager what comes, goes and changes.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;

use super::{OnHecs, populate, pulse};
use crate::Result;
use crate::contestant::Spawning;
use crate::game::Game;
use crate::pulse::without_problems;
use crate::village::{Object, Village};

pub(crate) type PlainHecs = HecsGame<false>;
pub(crate) type HecsWithJournal = HecsGame<true>;

pub(crate) struct HecsGame<const KEEPS_JOURNAL: bool> {
    world: World,
    manager: SaveManager<Hecs>,
}

impl<const KEEPS_JOURNAL: bool> HecsGame<KEEPS_JOURNAL> {
    fn note(&mut self, entity: Entity) {
        if KEEPS_JOURNAL {
            pulse_hecs::note(&mut self.world, entity);
        }
    }
}

impl<const KEEPS_JOURNAL: bool> Game for HecsGame<KEEPS_JOURNAL> {
    type Engine = OnHecs;

    fn start(slots: Slots) -> Result<Self> {
        let mut world = World::new();
        if KEEPS_JOURNAL {
            pulse_hecs::track_changes(&mut world);
        }
        Ok(Self { world, manager: pulse::builder(Spawning::InBatches).slots(slots).build()? })
    }

    fn world(&mut self) -> &mut World {
        &mut self.world
    }

    fn with_manager<T>(&mut self, call: impl FnOnce(&mut SaveManager<Hecs>, &mut World) -> T) -> T {
        call(&mut self.manager, &mut self.world)
    }

    fn populate(&mut self, village: &Village, mark: impl Fn(&Object) -> Saveable) -> Vec<Entity> {
        let entities = populate(&mut self.world, village, mark);
        for &entity in &entities {
            self.note(entity);
        }
        entities
    }

    fn spawn(&mut self, saveable: Saveable) -> Entity {
        let entity = self.world.spawn((saveable, Pose::IDENTITY, Visibility::Visible));
        self.note(entity);
        entity
    }

    fn despawn(&mut self, entity: Entity) -> Result {
        self.world.despawn(entity)?;
        self.note(entity);
        Ok(())
    }

    fn leave(&mut self, scope: &Scope, _: Entity) -> Result {
        without_problems(&self.manager.leave_scope(&mut self.world, scope.clone())?)
    }

    fn x(&mut self, entity: Entity) -> Result<f32> {
        Ok(self.world.get::<&Pose>(entity)?.translation[0])
    }

    fn set_x(&mut self, entity: Entity, x: f32) -> Result {
        self.world.get::<&mut Pose>(entity)?.translation[0] = x;
        self.note(entity);
        Ok(())
    }

    fn read_saveables(&mut self) -> u128 {
        let saveables = self.world.query_mut::<&Saveable>().into_iter();
        saveables.fold(0, |all, saveable| all ^ saveable.id().as_u128())
    }
}
