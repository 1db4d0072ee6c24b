//! What the game on Bevy tells Pulse.

use bevy_app::App;
use bevy_camera::visibility::Visibility;
use bevy_ecs::bundle::{Bundle, NoBundleEffect};
use bevy_ecs::world::World;
use bevy_transform::components::Transform;
use pulse_bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Friend, Merchant};
use crate::Result;
use crate::contestant::Spawning;
use crate::village::{Activity, Called, Health, Inventory, Kind, Mark, Person};

impl Mark for Saveable {
    fn new(id: u128, kind: Kind) -> Self {
        Self::spawned(SaveId::from_u128(id), kind.name())
    }

    fn id(&self) -> u128 {
        pulse_core::Saveable::id(self).as_u128()
    }
}

/// The manager is taken out of the app, so that no other system is timed with it.
pub(super) fn start(slots: Slots, spawning: Spawning) -> Result<(World, Saves)> {
    const BODY: (Transform, Visibility) = (Transform::IDENTITY, Visibility::Inherited);
    let mut app = App::new();
    app.add_plugins(PulsePlugin::new(slots))
        .save_component::<Called>()
        .save_component::<Health>()
        .save_component::<Activity>()
        .save_component::<Inventory>()
        .save_component::<Friend>();
    add_spawner(&mut app, Kind::Prop, spawning, || BODY);
    add_spawner(&mut app, Kind::Merchant, spawning, || (BODY, Merchant::default()));
    add_spawner(&mut app, Kind::Villager, spawning, || {
        let Person { name, health, activity, inventory } = Person::default();
        (BODY, name, health, activity, inventory, Friend(None))
    });
    app.build_saves()?;
    let mut world = std::mem::take(app.world_mut());
    let saves = world.remove_resource().ok_or("the app has no manager")?;
    Ok((world, saves))
}

fn add_spawner<B: Bundle<Effect: NoBundleEffect> + Clone>(
    app: &mut App,
    kind: Kind,
    spawning: Spawning,
    bundle: fn() -> B,
) {
    match spawning {
        Spawning::InBatches => app.add_batch_spawner(kind.name(), bundle),
        Spawning::OneByOne => app.add_spawner(kind.name(), bundle),
    };
}

#[derive(Default, Serialize, Deserialize, SaveData)]
#[save(class = "village.bevy.Merchant")]
struct MerchantModel {
    actor: ActorModel,
    person: Person,
    friend: Option<SaveId>,
}

impl SaveModel for MerchantModel {
    type Host = Bevy;

    fn save(&mut self, cx: &mut SaveContext<Bevy>) -> ModelResult {
        let merchant = cx.get::<Merchant>()?;
        self.person.copy_from(&merchant.person);
        self.friend = merchant.friend.and_then(|friend| cx.id_of(friend));
        self.actor.save(cx)
    }

    fn load(&mut self, cx: &mut LoadContext<Bevy>) -> ModelResult {
        let friend = self.friend.map(|id| cx.object_of(id));
        *cx.get_mut::<Merchant>()? = Merchant { person: self.person.clone(), friend };
        self.actor.load(cx)
    }

    fn reads() -> Option<Reads<Bevy>> {
        Some(Reads::nothing().component::<Merchant>().like::<ActorModel>())
    }
}

#[save_model_factory(object = Merchant, model = MerchantModel)]
struct BevyMerchants;
