//! What the game on hecs tells Pulse, before and after a patch that changes its merchants.

use std::path::Path;

use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Friend, Merchant, OnHecs};
use crate::contestant::Spawning;
use crate::meter::Cost;
use crate::pulse::Pulse;
use crate::village::{Activity, Called, Health, Inventory, Kind, Object, Person, Village};
use crate::{Contestant, Result};

pub(super) fn builder(spawning: Spawning) -> ManagerBuilder<Hecs> {
    let pose = Pose::IDENTITY;
    let visibility = Visibility::Visible;
    let mut builder = SaveManager::<Hecs>::builder()
        .part::<Called>()
        .part::<Health>()
        .part::<Activity>()
        .part::<Inventory>()
        .part::<Friend>()
        .references::<Friend>(|friend, visit| friend.0.iter_mut().for_each(visit));
    builder = with_spawner(builder, Kind::Prop, spawning, move |it| (it, pose, visibility));
    builder = with_spawner(builder, Kind::Merchant, spawning, move |it| {
        (it, pose, visibility, Merchant::default())
    });
    with_spawner(builder, Kind::Villager, spawning, move |it| {
        let Person { name, health, activity, inventory } = Person::default();
        (it, pose, visibility, name, health, activity, inventory, Friend(None))
    })
}

fn with_spawner<B: hecs::Bundle + 'static>(
    builder: ManagerBuilder<Hecs>,
    kind: Kind,
    spawning: Spawning,
    bundle: impl Fn(Saveable) -> B + Send + Sync + 'static,
) -> ManagerBuilder<Hecs> {
    match spawning {
        Spawning::InBatches => builder.batch_spawner(kind.name(), move |world, batch| {
            Ok(world.spawn_batch(batch.map(&bundle)).collect())
        }),
        Spawning::OneByOne => {
            builder.spawner(kind.name(), move |world, saveable| Ok(world.spawn(bundle(saveable))))
        }
    }
}

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "village.hecs.Merchant", version = 2)]
struct MerchantModel {
    actor: ActorModel,
    person: Person,
    friend: Option<SaveId>,
}

impl SaveModel for MerchantModel {
    type Host = Hecs;

    fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
        let merchant = cx.get::<Merchant>()?;
        self.person.copy_from(&merchant.person);
        self.friend = merchant.friend.and_then(|friend| cx.id_of(friend));
        self.actor.save(cx)
    }

    fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
        let friend = self.friend.map(|id| cx.object_of(id));
        *cx.get_mut::<Merchant>()? = Merchant { person: self.person.clone(), friend };
        self.actor.load(cx)
    }

    fn reads() -> Option<Reads<Hecs>> {
        Some(Reads::nothing().component::<Merchant>().like::<ActorModel>())
    }
}

#[save_model_factory(object = Merchant, model = MerchantModel)]
struct Merchants;

/// Before the patch, a merchant's wounds were saved in place of its health.
#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "village.hecs.Merchant", version = 1)]
struct OldMerchantModel {
    actor: ActorModel,
    name: Called,
    wounds: f32,
    activity: Activity,
    inventory: Inventory,
    friend: Option<SaveId>,
}

#[save_migration]
fn heal(old: OldMerchantModel) -> MerchantModel {
    let OldMerchantModel { actor, name, wounds, activity, inventory, friend } = old;
    let person = Person { name, health: Health(-wounds), activity, inventory };
    MerchantModel { actor, person, friend }
}

impl SaveModel for OldMerchantModel {
    type Host = Hecs;

    fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
        let mut new = MerchantModel::default();
        let step = new.save(cx)?;
        let MerchantModel { actor, person: Person { name, health, activity, inventory }, friend } =
            new;
        *self = Self { actor, name, wounds: -health.0, activity, inventory, friend };
        Ok(step)
    }

    fn load(&mut self, _: &mut LoadContext<Hecs>) -> ModelResult {
        Err(ModelError::new("it should have been migrated"))
    }
}

struct OldMerchants;

impl ModelFactory for OldMerchants {
    type Host = Hecs;

    fn classes(&self) -> Vec<ModelClass<Hecs>> {
        vec![ModelClass::of::<OldMerchantModel>()]
    }

    fn choose(&self, cx: &FactoryContext<Hecs>) -> Option<ModelClass<Hecs>> {
        cx.has::<Merchant>().then(ModelClass::of::<OldMerchantModel>)
    }
}

/// Saves as the game did before the patch, and loads as it does after.
pub(crate) struct Migrating(Pulse<OnHecs>);

impl Migrating {
    pub(crate) fn new(village: &Village, folder: &Path) -> Result<Self> {
        Pulse::new(village, folder, Spawning::InBatches).map(Self)
    }
}

impl Contestant for Migrating {
    fn save(&mut self) -> Result<Cost> {
        let before = builder(Spawning::InBatches)
            .without_linked()
            .factory(OldMerchants)
            .slots(self.0.slots.clone());
        self.0.save_with(before.build()?.into())
    }

    fn load(&mut self) -> Result<(Cost, Vec<Object>)> {
        let (cost, objects, report) = self.0.load_and_report()?;
        if report.changes().is_empty() {
            return Err("the load took no migration".into());
        }
        Ok((cost, objects))
    }

    fn file(&self) -> &Path {
        self.0.file()
    }
}
