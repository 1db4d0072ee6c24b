//! Saves and loads a world that uses no engine. `world.rs` is the whole host.

mod world;

use pulse_core::arenas::ArenaWorld;
use pulse_core::prelude::*;
use pulse_core::{Access, Saveable};
use world::{Follows, Gold, Health, Thing, World};

fn manager() -> Result<SaveManager<World>, SaveError> {
    SaveManager::builder()
        .part::<Health>()
        .part::<Gold>()
        .part::<Follows>()
        .references::<Follows>(|follows, visit| visit(&mut follows.0))
        .spawner("dog", World::spawn_default::<Thing>)
        .build()
}

fn main() -> Result<(), SaveError> {
    let mut world = World::default();
    let mut playing = manager()?;
    let hero =
        world.add(Thing { gold: Some(Gold(12)), ..Thing::default() }, Saveable::named("hero"));
    let dog = playing.spawn(&mut world, "dog", None)?;
    World::insert(&mut world, dog, Follows(hero));
    let save = playing.save_game(&mut world)?;

    let mut world = World::default();
    world.add(Thing::default(), Saveable::named("hero"));
    println!("{}", manager()?.load_game(&mut world, &save)?);
    World::each(&world, |hero, Gold(gold): &Gold| println!("{hero:?} has {gold} gold"));
    World::each(&world, |dog, Follows(whom): &Follows| println!("{dog:?} follows {whom:?}"));
    Ok(())
}
