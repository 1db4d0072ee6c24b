//! Interactives in a Pulse manager's saves.

use std::time::Duration;

use hecs::{Entity, World};
use mova_hecs::interact::conformance::{self, Rig};
use mova_hecs::interact::{self, Stage};
use mova_hecs::prelude::*;
use pulse_hecs::prelude::*;
use pulse_hecs::pulse_core::ManagerBuilder;

use crate::conformance::HecsRig;
use crate::level::{Level, REST, at, door, id, lift, millis, spawn_actor};

pub(crate) fn builder() -> ManagerBuilder<Hecs> {
    SaveManager::builder().plugin(MovaSavePlugin)
}

pub(crate) fn manager() -> SaveManager<Hecs> {
    builder().build().unwrap()
}

/// Saves through a manager.
///
/// With `RECORDED`, every node is saveable, so the manager puts back the very poses that Mova drives.
/// Without, only the crates are.
struct Managed<const RECORDED: bool, const FOLLOWS_LEVEL: bool = false>(HecsRig, SaveManager<Hecs>);

impl<const RECORDED: bool, const FOLLOWS_LEVEL: bool> Default for Managed<RECORDED, FOLLOWS_LEVEL> {
    fn default() -> Self {
        let builder =
            if FOLLOWS_LEVEL { builder().follows_level::<ActorModel>() } else { builder() };
        Self(HecsRig::default(), builder.build().unwrap())
    }
}

impl<const RECORDED: bool, const FOLLOWS_LEVEL: bool> Rig for Managed<RECORDED, FOLLOWS_LEVEL> {
    type Node = Entity;

    const SAVES_FREE_OBJECTS: bool = true;

    fn save(&mut self, slots: &Slots) {
        slots.write("Slot1", &self.1.save_game(&mut self.0.0).unwrap()).unwrap();
    }

    fn load(&mut self, slots: &Slots) {
        self.1.load_game(&mut self.0.0, &slots.read("Slot1").unwrap().unwrap()).unwrap();
    }

    fn spawn(&mut self, parent: Option<Entity>, name: &str, pose: interact::Pose) -> Entity {
        let node = self.0.spawn(parent, name, pose);
        if RECORDED {
            let owner = parent.filter(|_| name.starts_with(char::is_uppercase));
            let inner = owner.map(|owner| self.0.0.get::<&Saveable>(owner).unwrap().inner(name));
            self.0.0.insert_one(node, inner.unwrap_or_else(|| Saveable::named(name))).unwrap();
        }
        node
    }

    fn make_carriable(&mut self, node: Entity, id: SaveId, simulating: bool) {
        self.0.make_carriable(node, id, simulating);
        self.0.0.insert_one(node, Saveable::placed(id)).unwrap();
    }

    fn make_rider(&mut self, node: Entity, id: SaveId) {
        self.0.make_rider(node, id);
        self.0.0.insert_one(node, Saveable::placed(id)).unwrap();
    }

    fn make_obstacle(&mut self, node: Entity) {
        self.0.make_obstacle(node);
    }

    fn stage(&mut self) -> impl Stage<Node = Entity> {
        self.0.stage()
    }

    fn despawn(&mut self, node: Entity) {
        self.0.despawn(node);
    }

    fn add_box(&mut self, node: Entity, half_extents: [f32; 3]) {
        self.0.add_box(node, half_extents);
    }

    fn is_simulating(&mut self, node: Entity) -> bool {
        self.0.is_simulating(node)
    }

    fn attached_to(&mut self, node: Entity) -> Option<Entity> {
        self.0.attached_to(node)
    }
}

/// Makes a checkpoint with each save, and goes back to that in place of a load where it can.
#[derive(Default)]
struct Rewinding(Managed<true>, Vec<(Vec<u8>, Checkpoint)>);

fn content(slots: &Slots) -> Vec<u8> {
    slots.read("Slot1").unwrap().unwrap().to_bytes().unwrap()
}

impl Rig for Rewinding {
    type Node = Entity;

    const SAVES_FREE_OBJECTS: bool = true;

    fn save(&mut self, slots: &Slots) {
        let Managed(rig, manager) = &mut self.0;
        let checkpoint = manager.checkpoint(&mut rig.0).unwrap();
        let game = manager.run(&mut rig.0, Save::memory().of_checkpoint(checkpoint)).into_game();
        slots.write("Slot1", &game.unwrap()).unwrap();
        self.1.push((content(slots), checkpoint));
    }

    fn load(&mut self, slots: &Slots) {
        let Managed(rig, manager) = &mut self.0;
        match self.1.iter().find(|(saved, _)| *saved == content(slots)) {
            Some((_, checkpoint)) => _ = manager.rewind(&mut rig.0, *checkpoint).unwrap(),
            None => self.0.load(slots),
        }
    }

    fn spawn(&mut self, parent: Option<Entity>, name: &str, pose: interact::Pose) -> Entity {
        self.0.spawn(parent, name, pose)
    }

    fn make_carriable(&mut self, node: Entity, id: SaveId, simulating: bool) {
        self.0.make_carriable(node, id, simulating);
    }

    fn make_rider(&mut self, node: Entity, id: SaveId) {
        self.0.make_rider(node, id);
    }

    fn make_obstacle(&mut self, node: Entity) {
        self.0.make_obstacle(node);
    }

    fn stage(&mut self) -> impl Stage<Node = Entity> {
        self.0.stage()
    }

    fn despawn(&mut self, node: Entity) {
        self.0.despawn(node);
    }

    fn add_box(&mut self, node: Entity, half_extents: [f32; 3]) {
        self.0.add_box(node, half_extents);
    }

    fn is_simulating(&mut self, node: Entity) -> bool {
        self.0.is_simulating(node)
    }

    fn attached_to(&mut self, node: Entity) -> Option<Entity> {
        self.0.attached_to(node)
    }
}

#[test]
fn the_law_holds_for_a_rewind() {
    conformance::check_law::<Rewinding>(200..260);
}

#[test]
fn the_law_holds_for_actors_that_have_records() {
    conformance::run::<Managed<true>>();
    conformance::check_law::<Managed<true>>(100..130);
}

#[test]
fn the_law_holds_for_actors_that_have_none() {
    conformance::run::<Managed<false>>();
}

#[test]
fn the_law_holds_for_actors_that_follow_a_level_which_has_not_changed() {
    conformance::run::<Managed<true, true>>();
    conformance::run::<Managed<false, true>>();
}

/// Builds the scope `cell` into the level's world, with the actor in it.
pub(crate) fn build_cell(level: &mut Level, pose: Pose, definition: &Definition) {
    level.world.spawn((Saveable::scope_root("cell"),));
    [level.actor, level.part, level.lamp] = spawn_actor(&mut level.world, pose);
    level.world.insert_one(level.actor, Saveable::placed(id()).in_scope("cell")).unwrap();
    level.begin(definition);
}

pub(crate) fn cell(pose: Pose, definition: &Definition) -> Level {
    let mut level = Level::placed(pose);
    build_cell(&mut level, pose, definition);
    level
}

fn ajar() -> Level {
    let mut level = cell(REST, &door());
    level.press_and_wait(400);
    level
}

pub(crate) fn add_cargo(level: &mut Level, saveable: Saveable) -> Entity {
    let cargo = level.add_crate("cargo", at(0.0, 1.0), true);
    level.world.insert_one(cargo, saveable).unwrap();
    cargo
}

/// Saves, and loads that into an empty world with a new manager.
pub(crate) fn next_run(level: &mut Level, manager: &mut SaveManager<Hecs>) {
    let bytes = manager.save_game(&mut level.world).unwrap().to_bytes().unwrap();
    (*level, *manager) = (Level::placed(REST), self::manager());
    manager.load_game(&mut level.world, &SaveGame::from_bytes(&bytes).unwrap()).unwrap();
}

#[test]
fn a_door_in_a_scope_that_is_away_over_two_saves_is_still_ajar() {
    let (mut level, mut manager) = (ajar(), manager());
    manager.leave_scope(&mut level.world, "cell").unwrap();
    level.wait(5000);
    next_run(&mut level, &mut manager);
    next_run(&mut level, &mut manager);

    build_cell(&mut level, REST, &door());
    manager.tick(&mut level.world);
    assert_eq!(level.stage().snapshot(), ajar().stage().snapshot());
}

#[test]
fn a_scope_that_the_manager_forgets_comes_back_as_placed() {
    let (mut level, mut manager) = (ajar(), manager());
    manager.leave_scope(&mut level.world, "cell").unwrap();
    manager.reset_cached_models().unwrap();
    build_cell(&mut level, REST, &door());
    manager.enter_scope(&mut level.world, "cell");
    assert_eq!(level.stage().snapshot(), cell(REST, &door()).stage().snapshot());
}

#[test]
fn an_older_save_and_a_new_game_leave_nothing_of_what_came_after() {
    for new_game in [false, true] {
        let (mut level, mut manager) = (ajar(), manager());
        manager.leave_scope(&mut level.world, "cell").unwrap();
        let older = self::manager().save_game(&mut World::new()).unwrap();
        let load = if new_game { Load::new_game() } else { Load::game(older) };
        manager.run(&mut level.world, load).into_result().unwrap();
        build_cell(&mut level, REST, &door());
        manager.enter_scope(&mut level.world, "cell");
        assert_eq!((level.pose(), level.running().len()), (REST, 0));
    }
}

fn spawn_door(world: &mut World, saveable: Saveable) -> Entity {
    let (id, [actor, ..]) = (saveable.id(), spawn_actor(world, REST));
    world.insert_one(actor, saveable).unwrap();
    HecsStage::new(world).begin_play(actor, id, &door()).unwrap();
    actor
}

#[test]
fn a_spawned_door_is_made_again_and_leaves_no_trace_once_it_is_gone() {
    let mut manager =
        builder().spawner("door", |world, it| Ok(spawn_door(world, it))).build().unwrap();
    let mut world = World::new();
    let [kept, gone] = [(); 2].map(|()| manager.spawn(&mut world, "door", None).unwrap());
    let mut stage = HecsStage::new(&mut world);
    let id = stage.runtime().id(kept).unwrap();
    stage.press(kept).unwrap();
    stage.tick(millis(400));
    despawn_recursive(&mut world, gone);
    let game = manager.save_game(&mut world).unwrap();

    let mut world = World::new();
    manager.load_game(&mut world, &game).unwrap();
    let mut stage = HecsStage::new(&mut world);
    assert!(stage.snapshot().ids().eq([id]));
    let runtime = stage.runtime();
    assert_eq!(runtime.elapsed(runtime.actor(id).unwrap(), "Open"), Some(millis(400)));
}

#[test]
fn a_load_over_many_frames_resumes_all_on_one_tick_and_moves_nothing_meanwhile() {
    let mut manager = builder().frame_budget(Some(Duration::ZERO)).build().unwrap();
    let mut level = cell(Pose::IDENTITY, &lift());
    let cargo = add_cargo(&mut level, Saveable::named("cargo"));
    let doors = ["a", "b", "c"].map(|name| spawn_door(&mut level.world, Saveable::named(name)));
    for door in doors {
        level.stage().press(door).unwrap();
    }
    manager.start(Load::game(self::manager().save_game(&mut level.world).unwrap()));
    level.press_and_wait(1000);

    let mut frames = 0;
    while manager.tick(&mut level.world).is_empty() {
        level.stage().tick(Duration::from_nanos(1));
        frames += 1;
    }
    assert!(frames > 10);
    let times = doors.map(|door| level.stage().runtime().elapsed(door, "Open").unwrap());
    assert_eq!(times, [times[0]; 3]);
    assert_eq!(level.pose_of(cargo), at(0.0, 1.0));
}

#[test]
fn an_entry_is_saved_again_while_its_object_has_yet_to_begin_play() {
    let mut game = manager().save_game(&mut ajar().world).unwrap();
    for begins in [false, true] {
        let (mut level, mut manager) = (Level::placed(REST), manager());
        level.world.spawn((Saveable::scope_root("cell"),));
        level.world.insert_one(level.actor, Saveable::placed(id()).in_scope("cell")).unwrap();
        manager.load_game(&mut level.world, &game).unwrap();
        game = manager.save_game(&mut level.world).unwrap();
        if begins {
            level.begin(&door());
            assert_eq!(level.pose(), ajar().pose());
        }
    }
}

#[test]
fn a_merge_and_a_load_of_one_object_leave_the_other_doors_alone() {
    let game = manager().save_game(&mut ajar().world).unwrap();
    for load in [Load::game(game.clone()).merge(), Load::game(game).only(id())] {
        let mut level = cell(REST, &door());
        let other = spawn_door(&mut level.world, Saveable::named("other"));
        level.stage().press(other).unwrap();
        manager().run(&mut level.world, load).into_result().unwrap();
        assert_eq!(level.pose(), ajar().pose());
        assert!(level.stage().runtime().running(other).eq(["Open"]));
    }
}

#[test]
fn a_lift_and_its_crate_leave_and_return_together() {
    let (mut level, mut manager) = (cell(Pose::IDENTITY, &lift()), manager());
    add_cargo(&mut level, Saveable::named("cargo").in_scope("cell"));
    level.press_and_wait(1000);
    manager.leave_scope(&mut level.world, "cell").unwrap();
    next_run(&mut level, &mut manager);

    build_cell(&mut level, Pose::IDENTITY, &lift());
    let cargo = add_cargo(&mut level, Saveable::named("cargo").in_scope("cell"));
    manager.enter_scope(&mut level.world, "cell");
    assert_eq!((level.pose_of(cargo), level.is_simulating(cargo)), (at(0.0, 5.0), false));
    level.wait(1000);
    assert_eq!((level.pose_of(cargo), level.is_simulating(cargo)), (at(0.0, 9.0), true));
}

#[test]
fn a_lift_that_returns_does_not_pull_back_a_rider_who_has_left() {
    for (ticks, saves) in [(false, false), (true, false), (false, true), (true, true)] {
        let (mut level, mut manager) = (cell(Pose::IDENTITY, &lift()), manager());
        let mut rider = add_cargo(&mut level, Saveable::named("cargo"));
        level.press_and_wait(1000);
        manager.leave_scope(&mut level.world, "cell").unwrap();
        if ticks {
            level.wait(1);
        }
        level.world.insert_one(rider, at(70.0, 0.0)).unwrap();
        if saves {
            next_run(&mut level, &mut manager);
            rider = add_cargo(&mut level, Saveable::named("cargo"));
        }

        build_cell(&mut level, Pose::IDENTITY, &lift());
        manager.enter_scope(&mut level.world, "cell");
        level.wait(1000);
        assert_eq!(level.pose(), at(0.0, 8.0));
        assert_eq!((level.pose_of(rider), level.is_simulating(rider)), (at(70.0, 0.0), true));
    }
}

#[test]
fn a_merge_does_not_pull_back_a_rider_who_had_left() {
    let (mut level, mut manager) = (cell(Pose::IDENTITY, &lift()), manager());
    let rider = add_cargo(&mut level, Saveable::named("cargo"));
    level.press_and_wait(1000);
    manager.leave_scope(&mut level.world, "cell").unwrap();
    level.wait(1);
    level.world.insert_one(rider, at(70.0, 0.0)).unwrap();
    let merge = Load::game(manager.save_game(&mut level.world).unwrap()).merge();

    let mut level = cell(Pose::IDENTITY, &lift());
    let rider = add_cargo(&mut level, Saveable::named("cargo"));
    self::manager().run(&mut level.world, merge).into_result().unwrap();
    assert_eq!((level.pose_of(rider), level.is_simulating(rider)), (at(70.0, 0.0), true));
}

#[test]
fn a_lift_whose_record_is_from_an_earlier_ride_does_not_pull_back_that_rider() {
    for (loads, saves) in [(false, false), (true, false), (false, true)] {
        let (mut level, mut manager) = (cell(Pose::IDENTITY, &lift()), manager());
        let mut rider = add_cargo(&mut level, Saveable::named("cargo"));
        level.press_and_wait(1000);
        let game = manager.save_game(&mut level.world).unwrap();
        if loads {
            level = cell(Pose::IDENTITY, &lift());
            rider = add_cargo(&mut level, Saveable::named("cargo"));
            manager.load_game(&mut level.world, &game).unwrap();
        }
        level.wait(1000);
        level.world.insert_one(rider, at(70.0, 0.0)).unwrap();

        // The cell vanishes uncaptured, and so keeps the record from the middle of the ride.
        let all = level.world.query_mut::<(Entity, &Saveable)>().into_iter();
        let inside = Vec::from_iter(all.filter(|(_, it)| it.scope().is_some()).map(|it| it.0));
        inside.into_iter().for_each(|it| _ = despawn_recursive(&mut level.world, it));
        manager.tick(&mut level.world);
        if saves {
            next_run(&mut level, &mut manager);
            rider = add_cargo(&mut level, Saveable::named("cargo"));
        }
        build_cell(&mut level, Pose::IDENTITY, &lift());
        manager.enter_scope(&mut level.world, "cell");
        assert_eq!((level.pose_of(rider), level.is_simulating(rider)), (at(70.0, 0.0), true));
    }
}

#[test]
fn a_crate_saved_mid_ride_keeps_its_parent_and_gets_its_physics_back() {
    let street = || {
        let mut level = cell(Pose::IDENTITY, &lift());
        let shed = level.world.spawn((Saveable::named("shed"), at(0.0, -1.0)));
        (add_cargo(&mut level, Saveable::named("cargo")), shed, level)
    };
    let (cargo, shed, mut before) = street();
    set_parent(&mut before.world, cargo, Some(shed)).unwrap();
    before.press_and_wait(1000);
    let game = manager().save_game(&mut before.world).unwrap();

    let (cargo, shed, mut level) = street();
    manager().load_game(&mut level.world, &game).unwrap();
    level.wait(1000);
    assert_eq!(level.world.get::<&Parent>(cargo).unwrap().entity(), shed);
    assert_eq!((level.pose_of(cargo), level.is_simulating(cargo)), (at(0.0, 9.0), true));
}

#[test]
fn a_quickload_mid_ride_gives_the_crate_its_saved_physics() {
    let (mut level, mut manager) = (cell(Pose::IDENTITY, &lift()), manager());
    let cargo = add_cargo(&mut level, Saveable::named("cargo"));
    let game = manager.save_game(&mut level.world).unwrap();
    level.world.get::<&mut Body>(cargo).unwrap().set_simulating(false);
    level.press_and_wait(1000);
    manager.load_game(&mut level.world, &game).unwrap();
    assert_eq!((level.pose_of(cargo), level.is_simulating(cargo)), (at(0.0, 1.0), true));
}

#[test]
fn what_a_patch_has_removed_is_in_the_report() {
    let game = manager().save_game(&mut ajar().world).unwrap();
    let mut level = cell(REST, &Definition::builder().target("Part").build().unwrap());
    let report = manager().load_game(&mut level.world, &game).unwrap();
    assert!(report.to_string().contains("skipped the saved target `Lamp`"), "{report}");
    assert_eq!(level.pose(), ajar().pose());
}

#[test]
fn a_manager_loads_what_the_two_calls_saved() {
    let mut manager = builder().slots(ajar().save()).build().unwrap();
    let mut level = cell(REST, &door());
    manager.load_slot(&mut level.world, interact::DEFAULT_SLOT).unwrap();
    assert_eq!(level.stage().snapshot(), ajar().stage().snapshot());
}

#[test]
fn without_the_plugin_a_saveable_actor_keeps_its_state_when_it_is_despawned() {
    let mut level = ajar();
    despawn_recursive(&mut level.world, level.actor);
    level.wait(1);
    build_cell(&mut level, REST, &door());
    assert_eq!(level.pose(), ajar().pose());
}

#[test]
fn destroyed_doors_that_stood_still_are_dropped() {
    let mut manager =
        builder().spawner("door", |world, it| Ok(spawn_door(world, it))).build().unwrap();
    let mut level = cell(REST, &door());
    let spawned = manager.spawn(&mut level.world, "door", None).unwrap();
    manager.tick(&mut level.world);
    manager.destroy(&mut level.world, spawned).unwrap();
    despawn_recursive(&mut level.world, level.actor);
    manager.tick(&mut level.world);
    assert_eq!(level.stage().runtime().actors().count(), 0);
    assert_eq!(level.stage().snapshot(), Snapshot::default());
}

#[test]
fn a_destroyed_lift_leaves_no_trace_of_its_ride() {
    let mut level = cell(Pose::IDENTITY, &lift());
    let mut manager = manager();
    add_cargo(&mut level, Saveable::named("cargo"));
    level.press_and_wait(1000);
    manager.save_game(&mut level.world).unwrap();
    manager.destroy(&mut level.world, level.actor).unwrap();
    let game = manager.save_game(&mut level.world).unwrap();
    assert_eq!(game.get("mova.interactives").unwrap(), Some(Snapshot::default()));
}

#[test]
fn a_door_that_gets_its_saveable_after_it_has_begun_play_goes_with_its_record() {
    let mut level = Level::new(REST, &door());
    let mut manager = manager();
    level.world.spawn((Saveable::scope_root("cell"),));
    level.world.insert_one(level.actor, Saveable::placed(id()).in_scope("cell")).unwrap();
    manager.tick(&mut level.world);
    level.press_and_wait(400);
    manager.leave_scope(&mut level.world, "cell").unwrap();
    manager.forget_scope(&level.world, "cell").unwrap();
    build_cell(&mut level, REST, &door());
    manager.enter_scope(&mut level.world, "cell");
    assert_eq!(level.pose(), REST);
}

#[test]
fn a_rewind_leaves_a_door_that_has_not_changed_as_it_is() {
    for open_for in [400, 10_000] {
        let mut level = cell(REST, &door());
        let mut manager = manager();
        level.press_and_wait(open_for);
        let checkpoint = manager.checkpoint(&mut level.world).unwrap();
        let before = (level.pose(), level.stage().snapshot());
        assert_ne!(before.0, REST);
        manager.rewind(&mut level.world, checkpoint).unwrap();
        assert_eq!((level.pose(), level.stage().snapshot()), before);
    }
}
