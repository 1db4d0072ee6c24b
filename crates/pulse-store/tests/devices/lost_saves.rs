//! A device loses its last save after another has loaded it, and both play on. The random stories
//! do not ask for a conflict after such a loss, since it can leave no trace. These two leave one.

use crate::world::World;

/// Device 0 has made two saves, and device 1 has loaded the second, which is in `slot`.
fn after_handing_over(slot: &str) -> World {
    let mut world = World::new(0);
    world.save_to(0, "Castle", "saved");
    world.save_to(0, slot, "saved");
    world.sync_all();
    world.continue_game(1);
    world
}

fn assert_conflict_after_both_save(mut world: World) {
    let ours = world.save_to(0, "Auto1", "saved").unwrap();
    let theirs = world.save_to(1, "Auto2", "saved").unwrap();
    world.sync_all();
    world.check_conflict_between(&[ours, theirs]);
}

#[test]
fn a_game_that_goes_on_from_a_backup_is_in_conflict_with_one_from_the_lost_slot() {
    let mut world = after_handing_over("Castle");
    world.devices[0].folder.files().remove("Castle.pulse");
    world.restart(0);
    assert_conflict_after_both_save(world);
}

#[test]
fn a_running_game_whose_last_save_is_deleted_is_in_conflict_with_one_from_that_save() {
    let world = after_handing_over("Quick");
    world.devices[0].slots.delete("Quick").unwrap();
    assert_conflict_after_both_save(world);
}
