//! A hecs game that saves between frames, and whose chests bring their own model and factory.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

/// This can be a crate of its own. If the game then names nothing in it, the game needs
/// `use chests as _;`, or the linker drops the crate and its factory.
mod chests {
    use pulse_hecs::prelude::*;
    use serde::{Deserialize, Serialize};

    pub(crate) struct Chest {
        pub(crate) gold: u32,
    }

    #[derive(Default, Serialize, Deserialize, SaveData)]
    #[save(class = "dungeon.Chest")]
    struct ChestModel {
        actor: ActorModel,
        gold: u32,
    }

    impl SaveModel for ChestModel {
        type Host = Hecs;

        fn save(&mut self, cx: &mut SaveContext<Hecs>) -> ModelResult {
            self.gold = cx.get::<Chest>()?.gold;
            self.actor.save(cx)
        }

        fn load(&mut self, cx: &mut LoadContext<Hecs>) -> ModelResult {
            cx.get_mut::<Chest>()?.gold = self.gold;
            self.actor.load(cx)
        }
    }

    #[save_model_factory(object = Chest, model = ChestModel)]
    struct Chests;
}

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "dungeon.Purse")]
struct Purse(u32);

fn build_level(world: &mut World) -> (Entity, Entity) {
    let player = world.spawn((Saveable::named("player"), Pose::IDENTITY, Purse(0)));
    let chest = world.spawn((Saveable::named("chest"), Pose::IDENTITY, chests::Chest { gold: 30 }));
    (player, chest)
}

/// Stands for the game's frames, in each of which the manager is ticked.
fn play_until_idle(manager: &mut SaveManager<Hecs>, world: &mut World) -> Result<(), SaveError> {
    while manager.status() != Status::Idle {
        for finished in manager.tick(world) {
            println!("{}\n", finished.into_result()?);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A real game uses `Slots::for_game("Studio", "Title")`.
    let slots = Slots::in_memory();
    let launch = || SaveManager::<Hecs>::builder().slots(slots.clone()).part::<Purse>().build();

    let (mut manager, mut world) = (launch()?, World::new());
    let (player, chest) = build_level(&mut world);
    let loot = std::mem::take(&mut world.get::<&mut chests::Chest>(chest)?.gold);
    world.get::<&mut Purse>(player)?.0 += loot;
    manager.start(Save::autosave("Auto", 3));
    play_until_idle(&mut manager, &mut world)?;

    // The next run builds the level first, and then loads into it.
    let (mut manager, mut world) = (launch()?, World::new());
    let (player, chest) = build_level(&mut world);
    manager.start(Load::latest());
    play_until_idle(&mut manager, &mut world)?;

    let (purse, chest) = (world.get::<&Purse>(player)?, world.get::<&chests::Chest>(chest)?);
    println!("the player has {} gold, and the chest {}", purse.0, chest.gold);
    Ok(())
}
