//! Interactives in the saves of `PulsePlugin`.

use std::time::Duration;

use bevy_app::App;
use bevy_asset::{AssetPlugin, Assets};
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use mova_bevy::prelude::*;
use pulse_bevy::prelude::*;
use pulse_bevy::pulse_core::{Status, Task};

use crate::game::{DOOR, Game, REST, Thing};

pub(crate) fn plugins(slots: &Slots) -> impl FnOnce(&mut App) {
    |app| _ = app.add_plugins((PulsePlugin::new(slots.clone()), MovaSavePlugin))
}

pub(crate) fn game(slots: &Slots) -> Game {
    Game::with(AssetPlugin::default(), MovaPlugin::default(), plugins(slots))
}

impl Game {
    pub(crate) fn mark(&mut self, entity: Entity, saveable: Saveable) {
        self.world().entity_mut(entity).insert(saveable);
    }

    /// Saves or loads between two frames.
    pub(crate) fn at_once(
        &mut self,
        call: fn(&mut SaveManager<Bevy>, &mut World, &'static str) -> Result<Report, SaveError>,
    ) -> Report {
        let call = |world: &mut World, mut saves: Mut<Saves>| call(&mut saves, world, "Slot1");
        self.world().resource_scope(call).unwrap()
    }

    /// A door in the scope `cellar`, and the root of that.
    pub(crate) fn cellar(&mut self) -> (Entity, Thing) {
        let (root, door) = (self.world().spawn(Saveable::scope_root("cellar")).id(), self.door());
        self.mark(door.actor, Saveable::named("door").in_scope("cellar"));
        (root, door)
    }
}

#[test]
fn a_closing_door_goes_on_bit_for_bit_with_a_record_of_its_own_or_without() {
    for recorded in [true, false] {
        let slots = Slots::in_memory();
        let [(mut before, old), (mut after, new)] = [(); 2].map(|()| {
            let mut game = game(&slots);
            let door = if recorded { game.cellar().1 } else { game.door() };
            (game, door)
        });
        before.order(old.actor, |door| _ = door.press());
        before.run(50);
        before.press(old);
        assert_eq!(before.run(20), ["creak"]);
        let report = before.at_once(SaveManager::save_slot);
        assert_eq!(report.class("mova.Entry").is_some(), recorded);

        after.at_once(SaveManager::load_slot);
        for _ in 0..40 {
            assert_eq!(after.run(1), before.run(1));
            assert_eq!(after.transform(new.target), before.transform(old.target));
        }
        assert_eq!(after.transform(new.target), REST);
    }
}

#[test]
fn a_door_whose_level_was_left_before_the_save_begins_play_restored() {
    let slots = Slots::in_memory();
    let mut before = game(&slots);
    let (root, old) = before.cellar();
    before.press(old);
    before.run(50);
    let open = before.transform(old.target);
    before.world().despawn(root);
    before.run(2);
    before.at_once(SaveManager::save_slot);

    let mut after = game(&slots);
    after.at_once(SaveManager::load_slot);
    after.at_once(SaveManager::save_slot);
    after.at_once(SaveManager::load_slot);
    after.world().add_observer(|began: On<PlayBegan>| assert!(began.is_restored()));
    let (_, new) = after.cellar();
    after.run(1);
    assert_eq!(after.transform(new.target), open);
}

#[test]
fn a_load_that_is_requested_at_the_start_comes_before_play_begins() {
    let slots = Slots::in_memory();
    let mut before = game(&slots);
    let (_, old) = before.cellar();
    before.press(old);
    before.run(50);
    before.at_once(SaveManager::save_slot);

    let mut after = game(&slots);
    after.world().add_observer(|began: On<PlayBegan>| assert!(began.is_restored()));
    let (_, new) = after.cellar();
    after.world().write_message(SaveRequest::load("Slot1"));
    while after.has::<AwaitingPlay>(new.actor) {
        after.run(1);
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(after.interactives().state(new.actor, "Frame/Leaf"), Some("Open"));
}

#[test]
fn a_quickload_shuts_a_door_that_was_opened_since() {
    let mut game = game(&Slots::in_memory());
    let (_, door) = game.cellar();
    game.run(1);
    game.at_once(SaveManager::save_slot);
    game.press(door);
    game.run(20);
    game.at_once(SaveManager::load_slot);
    game.run(5);
    assert_eq!(game.transform(door.target), REST);
    assert_eq!(game.interactives().next_group(door.actor, "Use"), Some("Open"));
}

#[test]
fn a_saveable_crate_rides_on_under_its_own_parent() {
    let slots = Slots::in_memory();
    let [(mut before, lift, _), (mut after, _, cargo)] = [(); 2].map(|()| {
        let mut game = game(&slots);
        let (lift, cargo) = (game.lift(), game.cargo("cargo", -3.0));
        game.mark(lift.actor, Saveable::named("lift"));
        game.mark(cargo, Saveable::named("cargo"));
        let yard = (Saveable::named("yard"), Transform::from_xyz(3.0, 0.0, 0.0));
        game.world().spawn(yard).add_child(cargo);
        (game, lift, cargo)
    });
    before.press(lift);
    before.run(50);
    before.at_once(SaveManager::save_slot);

    after.at_once(SaveManager::load_slot);
    after.run(1);
    assert!(after.has::<CarriedBy>(cargo) && !after.has::<Simulating>(cargo));
    after.run(49);
    assert_eq!(after.transform(cargo), Transform::from_xyz(-3.0, 9.0, 0.0));
    assert!(after.has::<ChildOf>(cargo) && after.has::<Simulating>(cargo));
}

#[test]
fn what_a_patch_has_removed_is_in_the_report() {
    let slots = Slots::in_memory();
    let mut before = game(&slots);
    let door = before.door();
    before.order(door.actor, |door| _ = door.play_group("Close"));
    before.at_once(SaveManager::save_slot);

    let mut after = game(&slots);
    let patched = after.define(Definition::from_ron(&DOOR.replace("Close", "Shut")).unwrap());
    after.door_from(patched);
    after.run(1);
    let report = after.at_once(SaveManager::load_slot);
    assert!(format!("{:?}", report.problems()).contains("group `Close`"), "{report:?}");
}

#[test]
fn a_destroyed_door_that_stood_still_is_dropped() {
    let mut game = game(&Slots::in_memory());
    let (_, door) = game.cellar();
    game.run(1);
    game.order(door.actor, |door| door.destroy());
    game.run(1);
    assert_eq!(game.world().mova().snapshot(), Snapshot::default());
}

#[test]
fn a_rider_of_another_scope_that_returns_first_rides_on_only_if_it_has_not_moved() {
    let build_shaft = |game: &mut Game| {
        let lift = game.lift();
        game.mark(lift.actor, Saveable::named("lift").in_scope("shaft"));
        (game.world().spawn(Saveable::scope_root("shaft")).id(), lift)
    };
    let build_yard = |game: &mut Game| {
        let rider = game.cargo("cargo", 0.0);
        game.mark(rider, Saveable::named("cargo").in_scope("yard"));
        (game.world().spawn(Saveable::scope_root("yard")).id(), rider)
    };
    for (x, end) in [(0.0, [0.0, 9.0]), (50.0, [50.0, 5.0])] {
        let mut game = game(&Slots::in_memory());
        let (shaft, lift) = build_shaft(&mut game);
        let (yard, _) = build_yard(&mut game);
        game.press(lift);
        game.run(50);
        game.world().despawn(shaft);
        game.world().despawn(yard);
        game.run(1);

        let (_, rider) = build_yard(&mut game);
        game.run(1);
        game.world().get_mut::<Transform>(rider).unwrap().translation.x = x;
        build_shaft(&mut game);
        game.run(60);
        assert_eq!(game.transform(rider), Transform::from_xyz(end[0], end[1], 0.0));
    }
}

#[cfg(feature = "avian")]
mod with_avian {
    use avian3d::prelude::*;
    use bevy_math::vec3;

    use super::*;
    use crate::avian::{assert_height, body, crane, physical};

    fn yard(slots: &Slots) -> (Game, Thing, Entity) {
        let mut game = physical(plugins(slots));
        let (crane, cargo) = (crane(&mut game), body(&mut game, "cargo", 0.0));
        game.mark(crane.actor, Saveable::named("lift"));
        game.mark(cargo, Saveable::named("cargo"));
        game.run(60);
        (game, crane, cargo)
    }

    fn velocities(game: &mut Game, body: Entity) -> (LinearVelocity, AngularVelocity) {
        (*game.world().get(body).unwrap(), *game.world().get(body).unwrap())
    }

    #[test]
    fn a_crate_saved_in_flight_flies_on_even_where_it_was_asleep_or_riding() {
        let slots = Slots::in_memory();
        let (mut before, _, old) = yard(&slots);
        before.at_once(SaveManager::save_slot);
        let throw = (LinearVelocity(vec3(3.0, 9.0, 1.0)), AngularVelocity(vec3(0.0, 2.0, 1.0)));
        before.world().entity_mut(old).insert(throw);
        before.run(20);
        before.at_once(SaveManager::save_slot);
        let saved = velocities(&mut before, old);
        before.run(20);
        assert!(before.transform(old).translation.y > 4.0);

        for riding in [false, true] {
            let (mut after, crane, new) = yard(&slots);
            if riding {
                after.press(crane);
                after.run(20);
            }
            after.at_once(SaveManager::load_slot);
            assert_eq!(velocities(&mut after, new), saved);
            after.run(20);
            // The frames of the two games can differ by one step of physics.
            let apart = after.transform(new).translation - before.transform(old).translation;
            assert!(apart.length() < 0.07, "{apart}");
        }
    }

    /// A game with no gravity, in which nothing has run yet.
    fn space(slots: &Slots, extras: impl Bundle) -> (Game, Entity) {
        let mut game = physical(plugins(slots));
        game.world().insert_resource(Gravity::ZERO);
        let body = (RigidBody::Dynamic, Collider::sphere(0.5), Transform::from_xyz(0.0, 5.0, 0.0));
        let barrel = game.world().spawn((Saveable::named("barrel"), body, extras)).id();
        (game, barrel)
    }

    #[test]
    fn a_load_before_the_first_step_of_physics_keeps_the_saved_pose() {
        let slots = Slots::in_memory();
        let (mut before, barrel) = space(&slots, ());
        before.run(10);
        before.world().get_mut::<Transform>(barrel).unwrap().translation.x = 9.0;
        before.run(5);
        before.world().write_message(SaveRequest::save("a"));
        before.world().write_message(bevy_app::AppExit::Success);
        before.run(1);

        for budget in [None, Some(std::time::Duration::ZERO)] {
            let (mut after, barrel) = space(&slots, ());
            after.world().resource_mut::<Saves>().set_frame_budget(budget);
            after.world().write_message(SaveRequest::load("a"));
            after.run(1);
            while after.world().resource::<Saves>().status() != Status::Idle {
                after.run(1);
            }
            after.run(10);
            assert_eq!(after.transform(barrel).translation.x, 9.0);
        }
    }

    #[test]
    fn an_interpolated_body_comes_back_where_physics_had_it() {
        let slots = Slots::in_memory();
        let (mut before, old) =
            space(&slots, (TransformInterpolation, LinearVelocity(vec3(8.0, 0.0, 0.0))));
        before.run(13);
        before.at_once(SaveManager::save_slot);
        let simulated = before.world().get::<Position>(old).unwrap().0;
        assert_ne!(before.transform(old).translation, simulated);

        let (mut after, new) = space(&slots, TransformInterpolation);
        after.at_once(SaveManager::load_slot);
        assert_eq!(after.world().get::<Position>(new).unwrap().0, simulated);
    }

    #[test]
    fn a_crate_saved_mid_ride_rides_on_and_falls_when_let_go() {
        let slots = Slots::in_memory();
        let (mut before, crane, _) = yard(&slots);
        before.press(crane);
        before.run(50);
        before.at_once(SaveManager::save_slot);

        let (mut after, _, cargo) = yard(&slots);
        after.at_once(SaveManager::load_slot);
        for (frames, height) in [(0, 5.0), (50, 9.0), (170, 1.0)] {
            after.run(frames);
            assert_height(&after, cargo, height);
        }
    }
}

/// A game whose loads take many frames.
fn slow_to_load() -> Game {
    Game::with(AssetPlugin::default(), MovaPlugin::default(), |app| {
        plugins(&Slots::in_memory())(app);
        app.configure_saves(|it| it.worker(Task::run).frame_budget(Some(Duration::ZERO)));
    })
}

impl Game {
    fn run_until_loaded(&mut self) {
        self.run(3);
        assert_eq!(self.world().resource::<Saves>().status(), Status::Loading);
        while self.world().resource::<Saves>().status() == Status::Loading {
            self.run(1);
        }
    }
}

#[test]
fn a_lift_does_not_move_its_crate_while_a_merge_puts_both_back() {
    let mut game = slow_to_load();
    let (lift, cargo) = (game.lift(), game.cargo("cargo", 0.0));
    game.mark(lift.actor, Saveable::named("lift"));
    game.mark(cargo, Saveable::named("cargo"));
    game.run(1);
    game.at_once(SaveManager::save_slot);
    game.press(lift);
    game.run(10);
    game.world().write_message(SaveRequest::new(Load::slot("Slot1").merge()));
    game.run_until_loaded();
    assert_eq!([lift.target, cargo].map(|it| game.transform(it).translation.y), [0.0, 1.0]);
}

#[test]
fn a_definition_that_changes_during_a_load_is_taken_after_it() {
    let mut game = slow_to_load();
    let lift = game.lift();
    game.run(1);
    game.at_once(SaveManager::save_slot);
    game.world().write_message(SaveRequest::load("Slot1"));
    game.run(1);
    let handle = game.world().get::<Interactive>(lift.actor).unwrap().definition().clone();
    let door = presets::hinged_door("Part", 90.0, 1.0).build().unwrap();
    let mut definitions = game.world().resource_mut::<Assets<DefinitionAsset>>();
    definitions.insert(&handle, door.into()).unwrap();
    game.run_until_loaded();
    game.run(1);
    assert!(game.world().mova().play_group(lift.actor, "Open").is_ok());
}
