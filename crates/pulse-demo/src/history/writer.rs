//! Saves today's village with the types of an old version. A game that keeps real saves from each
//! of its releases needs nothing like this.

use std::iter::repeat_n;
use std::marker::PhantomData;

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use super::{LEVEL, Release, v1, v2};
use crate::chests::Chest;
use crate::inventory::Inventory;
use crate::quests::QuestLog;
use crate::{Game, saving};

const WRITE_ONLY: &str = "the old types cannot be applied; save before a cell comes back";

pub(super) fn write(release: Release, slots: Slots) -> crate::Result {
    let (version, manager) = match release {
        Release::V1 => ("1", manager::<v1::ChestModel, v1::Inventory, v1::Journal>(slots)?),
        Release::V2 => ("2", manager::<v2::ChestModel, v2::Inventory, v2::QuestLog>(slots)?),
    };
    let mut game = Game::with_manager(LEVEL, manager);
    game.play(release.ticks())?;
    game.save_as_version(release.slot(), version).map(drop)
}

fn manager<C, I, Q>(slots: Slots) -> Result<SaveManager<Hecs>, SaveError>
where
    C: Capture + Default,
    I: Capture,
    Q: Capture + Default,
{
    SaveManager::builder()
        .slots(slots)
        .without_linked()
        .plugin(saving::unchanged_since_version_1)
        .factory(Chests::<C>(PhantomData))
        .part_adapter(Inventories::<I>(PhantomData))
        .static_model::<Model<Q>>("quests")
        .build()
}

/// An old type, filled from today's components.
trait Capture: SaveData + Send + Sync {
    fn capture(cx: &mut SaveContext<Hecs>) -> Result<Self, ModelError>;
}

impl Capture for v2::ChestModel {
    fn capture(cx: &mut SaveContext<Hecs>) -> Result<Self, ModelError> {
        let (chest, mut actor) = (cx.get::<Chest>()?, ActorModel::default());
        actor.save(cx)?;
        Ok(Self { actor, gold: chest.coins.try_into()?, lid_open: chest.lid_open })
    }
}

impl Capture for v1::ChestModel {
    fn capture(cx: &mut SaveContext<Hecs>) -> Result<Self, ModelError> {
        let v2::ChestModel { actor, gold, .. } = Capture::capture(cx)?;
        Ok(Self { actor, gold })
    }
}

impl Capture for v2::Inventory {
    fn capture(cx: &mut SaveContext<Hecs>) -> Result<Self, ModelError> {
        let inventory = cx.get::<Inventory>()?;
        Ok(Self { gold: inventory.coins.try_into()?, items: inventory.items.clone() })
    }
}

impl Capture for v1::Inventory {
    fn capture(cx: &mut SaveContext<Hecs>) -> Result<Self, ModelError> {
        let v2::Inventory { gold, items } = Capture::capture(cx)?;
        let names = |(item, count)| repeat_n(format!("{item:?}").to_lowercase(), count as usize);
        Ok(Self { gold, items: items.into_iter().flat_map(names).collect() })
    }
}

impl Capture for v2::QuestLog {
    fn capture(cx: &mut SaveContext<Hecs>) -> Result<Self, ModelError> {
        let QuestLog { chests_opened, relics_found, .. } = QuestLog::read(cx.world());
        Ok(Self { chests_opened, relics_found })
    }
}

impl Capture for v1::Journal {
    fn capture(cx: &mut SaveContext<Hecs>) -> Result<Self, ModelError> {
        let v2::QuestLog { chests_opened, relics_found } = Capture::capture(cx)?;
        Ok(Self { chests_opened, relics_found })
    }
}

/// An old type as a model. The wrapper keeps it from registering as one in today's game.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Model<T>(T);

impl<T: SaveData> SaveData for Model<T> {
    const CLASS: &'static str = T::CLASS;
    const VERSION: u32 = T::VERSION;
}

impl<T: Capture + Default> SaveModel for Model<T> {
    type Host = Hecs;

    fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
        self.0 = T::capture(cx)?;
        Ok(Step::Done)
    }

    fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
        Err(ModelError::new(WRITE_ONLY))
    }
}

struct Chests<T>(PhantomData<T>);

impl<T: Capture + Default> ModelFactory for Chests<T> {
    type Host = Hecs;

    fn classes(&self) -> Vec<ModelClass<Hecs>> {
        vec![ModelClass::of::<Model<T>>()]
    }

    fn choose(&self, cx: &FactoryContext<Hecs>) -> Option<ModelClass<Hecs>> {
        cx.has::<Chest>().then(ModelClass::of::<Model<T>>)
    }
}

struct Inventories<T>(PhantomData<T>);

impl<T: Capture> PartAdapter for Inventories<T> {
    type Host = Hecs;
    type Data = T;

    fn each_holder(&self, world: &World, visit: &mut dyn FnMut(Entity)) {
        world.query::<Entity>().with::<&Inventory>().iter().for_each(visit);
    }

    fn is_holder(&self, world: &World, entity: Entity) -> Option<bool> {
        Some(world.satisfies::<&Inventory>(entity))
    }

    fn save(&self, cx: &mut SaveContext<Hecs>) -> Result<Option<T>, ModelError> {
        T::capture(cx).map(Some)
    }

    fn load(&self, _: Option<T>, _: &mut LoadContext<Hecs>) -> Result<(), ModelError> {
        Err(ModelError::new(WRITE_ONLY))
    }
}
