//! Quickloading a save from before a patch that gave an object its first model.

use hecs::{Entity, World};
use pulse_hecs::prelude::*;

use crate::game::*;

fn place_chest(world: &mut World) -> Entity {
    world.spawn((Saveable::named("chest"), Pose::IDENTITY, Purse(30)))
}

/// Loads a save in which the chest is a plain actor, loots the chest, and loads that save again.
/// Gives the gold of all chests, and the problems of the second load.
fn loot_and_quickload(can_rebuild: bool) -> (Vec<u32>, Vec<ProblemKind>) {
    let disk = Disk::default();
    let builder = SaveManager::<Hecs>::builder().without_linked().slots(Slots::new(disk.clone()));
    let mut world = World::new();
    place_chest(&mut world);
    builder.build().unwrap().save_slot(&mut world, "old").unwrap();

    let mut game = Game::on(disk, |builder| {
        if !can_rebuild {
            return builder;
        }
        builder.rebuild_unscoped(|world| {
            place_chest(world);
            Ok(())
        })
    });
    let chest = place_chest(&mut game.world);
    assert_eq!(game.load("old").problems(), []);
    game.set_gold(chest, 0);
    let report = game.load("old");
    let gold = game.world.query_mut::<&Purse>().into_iter().map(|purse| purse.0).collect();
    (gold, problems(&report))
}

#[test]
fn the_state_of_a_first_model_is_as_after_a_fresh_load() {
    assert_eq!(loot_and_quickload(true), (vec![30], vec![]));
}

#[test]
fn with_no_way_to_rebuild_the_level_it_is_reported_as_not_reset() {
    assert_eq!(loot_and_quickload(false), (vec![0], vec![ProblemKind::NotReset]));
}
