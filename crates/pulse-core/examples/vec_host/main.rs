//! Saves and loads a world that uses no engine. `world.rs` is the whole host.

mod world;

use pulse_core::prelude::*;
use pulse_core::{Access, Saveable};
use world::{Follows, Gold, Health, World};

fn manager() -> Result<SaveManager<World>, SaveError> {
    SaveManager::builder()
        .part::<Health>()
        .part::<Gold>()
        .part::<Follows>()
        .references::<Follows>(|follows, visit| visit(&mut follows.0))
        .spawner("dog", |world: &mut World, saveable| Ok(world.spawn(Some(saveable))))
        .build()
}

fn main() -> Result<(), SaveError> {
    let (mut world, mut playing) = (World::default(), manager()?);
    let hero = world.spawn(Some(Saveable::named("hero")));
    let dog = playing.spawn(&mut world, "dog", None)?;
    World::insert(&mut world, hero, Gold(12));
    World::insert(&mut world, dog, Follows(hero));
    let save = playing.save_game(&mut world)?;

    let mut world = World::default();
    world.spawn(Some(Saveable::named("hero")));
    println!("{}", manager()?.load_game(&mut world, &save)?);
    World::each(&world, |hero, Gold(gold): &Gold| println!("{hero:?} has {gold} gold"));
    World::each(&world, |dog, Follows(whom): &Follows| println!("{dog:?} follows {whom:?}"));
    Ok(())
}
