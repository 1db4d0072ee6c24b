//! Inner objects share their owner's fate, whether or not they hang under it.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;

use crate::game::*;

/// Gives the cart and its wheel.
fn cart(world: &mut World, saveable: Saveable) -> [Entity; 2] {
    let wheel = world.spawn((saveable.inner("wheel"), Health(1)));
    [world.spawn((saveable, Purse(0))), wheel]
}

#[test]
fn an_inner_object_that_is_no_child_goes_when_its_owner_is_destroyed() {
    for (spawned, by_manager) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut game = Game::new();
        game.cave(0);
        let saveable =
            if spawned { Saveable::spawned(id("cart"), "cart") } else { Saveable::named("cart") };
        let [cart, wheel] = cart(&mut game.world, saveable.in_scope("cave"));
        game.save("a");
        match by_manager {
            true => game.manager.destroy(&mut game.world, cart).unwrap(),
            false => game.world.despawn(cart).unwrap(),
        }
        game.save("a");
        assert!(!game.world.contains(wheel));
        let save = game.read("a");
        let record = save.objects().get(id("cart").child("wheel"));
        assert_eq!(record.map(|it| it.is_destroyed()), (!spawned).then_some(true));
    }
}

#[test]
fn a_save_and_a_load_of_one_object_take_its_inner_objects_along() {
    for only_it in [false, true] {
        let mut game = Game::with(|it| it.spawner("cart", |world, it| Ok(cart(world, it)[0])));
        let [cart, wheel] = cart(&mut game.world, Saveable::named("cart").with_kind("cart"));
        set_parent(&mut game.world, wheel, Some(cart)).unwrap();
        game.world.insert_one(wheel, Health(7)).unwrap();
        game.run(if only_it { Save::slot("a").only(id("cart")) } else { Save::slot("a") }).unwrap();
        game.manager.destroy(&mut game.world, cart).unwrap();
        game.run(Load::slot("a").only(id("cart"))).unwrap();
        game.tick();
        let wheels = game.world.query_mut::<&Health>().into_iter().map(|it| it.0);
        assert_eq!(Vec::from_iter(wheels), [7]);
    }
}
