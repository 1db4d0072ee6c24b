//! A seeded game whose result depends on the order of queries.

use fastrand::Rng;
use hecs::{Entity, World};
use pulse_hecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "order.Food")]
struct Food(u32);

#[derive(Serialize, Deserialize, SaveData)]
#[save(class = "order.Sick")]
struct Sick;

struct Scenery;

/// A level with placed animals of two archetypes, and a manager for it.
fn start(keeps_order: bool) -> (World, SaveManager<Hecs>) {
    let mut world = World::new();
    world.spawn((Scenery,));
    for number in 0..20 {
        let saveable = Saveable::named(&format!("cow {number}"));
        match number % 2 {
            0 => world.spawn((saveable, Food(number))),
            _ => world.spawn((saveable, Food(number), Sick)),
        };
    }
    let builder = SaveManager::<Hecs>::builder().part::<Food>().part::<Sick>();
    let builder = builder.spawner("calf", |world, saveable| Ok(world.spawn((saveable,))));
    let mut manager = if keeps_order { builder.keep_order() } else { builder }.build().unwrap();
    manager.tick(&mut world);
    (world, manager)
}

/// Each animal draws a number in its turn, and may fall sick, recover, calve or die.
fn play_day(world: &mut World, manager: &mut SaveManager<Hecs>, day: u64) -> Vec<(SaveId, u32)> {
    let mut rng = Rng::with_seed(day);
    for animal in Vec::from_iter(world.query_mut::<Entity>().with::<&Food>()) {
        world.get::<&mut Food>(animal).unwrap().0 += rng.u32(..100);
        match rng.u32(..20) {
            0..3 => world.insert_one(animal, Sick).unwrap(),
            3..6 => _ = world.remove_one::<Sick>(animal),
            6 => manager.destroy(world, animal).unwrap(),
            7 => {
                _ = world
                    .spawn((Saveable::spawned(SaveId::from_u128(rng.u128(..)), "calf"), Food(0)))
            }
            _ => {}
        }
    }
    manager.tick(world);
    world
        .query_mut::<(&Saveable, &Food)>()
        .into_iter()
        .map(|(it, food)| (it.id(), food.0))
        .collect()
}

#[test]
fn a_replay_from_a_save_drifts_unless_the_order_is_kept() {
    for keeps_order in [true, false] {
        let (mut world, mut manager) = start(keeps_order);
        for day in 0..10 {
            play_day(&mut world, &mut manager, day);
        }
        let save = manager.save_game(&mut world).unwrap().to_bytes().unwrap();
        let straight = Vec::from_iter((10..30).map(|day| play_day(&mut world, &mut manager, day)));

        let (mut world, mut manager) = start(keeps_order);
        manager.load_game(&mut world, &SaveGame::from_bytes(&save).unwrap()).unwrap();
        let replay = Vec::from_iter((10..30).map(|day| play_day(&mut world, &mut manager, day)));
        assert_eq!(replay == straight, keeps_order);
    }
}

#[test]
fn a_rewind_keeps_the_order_and_every_handle() {
    let (mut world, mut manager) = start(true);
    let scenery = world.query_mut::<Entity>().with::<&Scenery>().into_iter().next().unwrap();
    let dead = world.spawn((Scenery,));
    world.despawn(dead).unwrap();
    let animals = |world: &mut World| Vec::from_iter(world.query_mut::<Entity>().with::<&Food>());
    let before = animals(&mut world);
    let checkpoint = manager.checkpoint(&mut world).unwrap();
    world.insert_one(before[0], Sick).unwrap();

    manager.rewind(&mut world, checkpoint).unwrap();
    assert_eq!(animals(&mut world), before);
    assert!(world.satisfies::<&Scenery>(scenery) && world.len() == 21);
    assert!((0..30).all(|_| world.spawn(()) != dead));
}

#[test]
fn a_build_that_keeps_no_order_drops_it_without_a_word() {
    let (mut world, mut manager) = start(true);
    let save = manager.save_game(&mut world).unwrap();
    assert!(save.payload("pulse.Order").is_some());

    let (mut world, mut manager) = start(false);
    assert_eq!(manager.load_game(&mut world, &save).unwrap().problems(), []);
    assert!(manager.save_game(&mut world).unwrap().payload("pulse.Order").is_none());
}
